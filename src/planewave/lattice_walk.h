/* Vectors of three, and the points of a lattice that may lie within a ball. */
#ifndef PLANEWAVE_LATTICE_WALK_H
#define PLANEWAVE_LATTICE_WALK_H

#include <math.h>
#include <stdbool.h>

static inline double dot3(const double u[3], const double v[3])
{
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
}

static inline double length3(const double v[3])
{
    return sqrt(dot3(v, v));
}

/* x - y, moved by whole cells to within half a cell of zero. */
static inline void separation(const double x[3], const double y[3], double difference[3])
{
    for (int i = 0; i < 3; i++) difference[i] = x[i] - y[i] - rint(x[i] - y[i]);
}

typedef struct ball {
    double reach[3]; /* the largest coordinates in it */
} ball;

/* dual has the reciprocal vectors for a ball among the lattice vectors, and the other way round. */
static inline ball ball_in_lattice(const double dual[3][3], double radius)
{
    ball b;
    for (int i = 0; i < 3; i++) b.reach[i] = radius * length3(dual[i]) / (2 * M_PI);
    return b;
}

/* Visits every point = offset + n, with whole n, in the box around a ball. */
typedef struct lattice_walk {
    double point[3], offset[3];
    int n[3], first[3], last[3];
    bool empty;
} lattice_walk;

static inline lattice_walk walk_around(ball b, const double offset[3])
{
    lattice_walk w = {.empty = false};
    for (int i = 0; i < 3; i++) {
        w.offset[i] = offset[i];
        w.n[i] = w.first[i] = (int)ceil(-b.reach[i] - offset[i]);
        w.last[i] = (int)floor(b.reach[i] - offset[i]);
        if (w.last[i] < w.first[i]) w.empty = true;
    }
    w.n[2]--;
    return w;
}

/* Moves to the next point, or at first to the first. False once there is none. */
static inline bool step_walk(lattice_walk *w)
{
    if (w->empty) return false;
    for (int i = 2; ++w->n[i] > w->last[i]; i--) {
        if (i == 0) return false;
        w->n[i] = w->first[i];
    }
    for (int i = 0; i < 3; i++) w->point[i] = w->offset[i] + w->n[i];
    return true;
}

#endif
