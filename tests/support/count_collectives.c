/* Preloaded into the program, this counts the collective calls of rank 0 through MPI's profiling
 * interface, and prints them as it ends. */
#include <mpi.h>
#include <stdio.h>

static long allreduces;
static long others;
static long begun; /* allreduces that do not block */
static long tests;

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
    allreduces++;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request) {
    begun++;
    return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
    tests++;
    return PMPI_Test(request, flag, status);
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
        fprintf(stderr, "collectives: %ld %ld %ld %ld\n", allreduces, others, begun, tests);
    }
    return PMPI_Finalize();
}
