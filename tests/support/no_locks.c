/* Preloaded into the program, this stands for a file system that has no locks. */
#define _GNU_SOURCE 1 /* NOLINT */

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

int flock(int fd, int operation) {
    (void)fd;
    (void)operation;
    errno = ENOLCK;
    return -1;
}

int fcntl(int fd, int cmd, ...) {
    if (cmd == F_OFD_SETLK) {
        errno = ENOLCK;
        return -1;
    }
    va_list rest;
    va_start(rest, cmd);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    return (int)syscall(SYS_fcntl, fd, cmd, argument);
}
