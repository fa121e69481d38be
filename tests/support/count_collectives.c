/* Preloaded into the program, this counts the collective calls of rank 0 through MPI's profiling
 * interface, and prints them as it ends. */
#include <mpi.h>
#include <stdio.h>

static long allreduces;
static long others;

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
    allreduces++;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
    others++;
    return PMPI_Bcast(buffer, count, datatype, root, comm);
}

int MPI_Barrier(MPI_Comm comm) {
    others++;
    return PMPI_Barrier(comm);
}

int MPI_Finalize(void) {
    int rank = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        fprintf(stderr, "collectives: %ld %ld\n", allreduces, others);
    }
    return PMPI_Finalize();
}
