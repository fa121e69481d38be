/* Run by the build: writes the man page and the bash completion. */
#include "cli/manual/manual.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool write_file(const char *path, void (*print)(void)) {
    if (freopen(path, "w", stdout) != NULL) {
        print();
        if (fflush(stdout) == 0) {
            return true;
        }
    }
    perror(path);
    return false;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s MAN_PAGE COMPLETION\n", argv[0]);
        return EXIT_FAILURE;
    }
    return write_file(argv[1], cb_print_man_page) && write_file(argv[2], cb_print_completion)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
