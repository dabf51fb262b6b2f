#include "commands.h"

void run_expv(job *j, int argc, const char **argv)
{
    (void)argc;
    refuse(j, "%s is not built yet", argv[0]);
}
