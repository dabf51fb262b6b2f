#include "commands.h"

void run_svd(job *j, int argc, const char **argv)
{
    (void)argc;
    refuse(j, "%s is not built yet", argv[0]);
}
