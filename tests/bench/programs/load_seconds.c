/* load_seconds FILE: prints the seconds from a file's name to finished shards on all ranks. */
#include "data/system.h"

#include <stdio.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    cb_journal journal = {0};
    cb_context context;
    cb_context_open(&context, MPI_COMM_WORLD, &journal);
    const cb_data_options options = {.sources = {(const char *const *)argv + 1, (size_t)argc - 1}};
    cb_system system = {0};

    MPI_Barrier(context.comm);
    const double start = cb_clock();
    const cb_status status = cb_system_load(&context, &options, &system);
    MPI_Barrier(context.comm);
    if (context.rank == 0 && status == CB_OK) {
        printf("%g\n", cb_clock() - start);
    } else if (context.rank == 0) {
        fprintf(stderr, "%s\n", journal.message);
    }

    cb_system_free(&system);
    cb_context_close(&context);
    cb_journal_clear(&journal);
    MPI_Finalize();
    return (int)status;
}
