/* peak_memory COMMAND...: runs the command and prints its peak resident memory in bytes, in place
 * of its output. Under mpirun, each rank prints a line. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: peak_memory COMMAND...\n", stderr);
        return EXIT_FAILURE;
    }
    const pid_t child = fork();
    if (child == 0) {
        if (freopen("/dev/null", "w", stdout) != NULL) {
            execv(argv[1], argv + 1);
        }
        perror(argv[1]);
        _exit(EXIT_FAILURE);
    }
    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status != 0) {
        return EXIT_FAILURE;
    }
    printf("%ld\n", usage.ru_maxrss * 1024);
    return EXIT_SUCCESS;
}
