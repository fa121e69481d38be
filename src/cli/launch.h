/* How this process was started, as far as that shows before MPI_Init. */
#ifndef CB_CLI_LAUNCH_H
#define CB_CLI_LAUNCH_H

#include <stdbool.h>

/* True without a launcher too. */
bool cb_is_first_task(void);

/* Whether a launcher is waiting for this process to call MPI_Init. */
bool cb_has_mpi_launcher(void);

/* Collective. Sets up BLAS and calls MPI_Init, after a hint if that is likely to go wrong.
 * Exits if a limit on the address space leaves no room for them. */
void cb_start_mpi(int *argc, char ***argv);

#endif
