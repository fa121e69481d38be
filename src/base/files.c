#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40
};

cb_status cb_status_of_errno(int cause) {
    const bool machine = cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EIO ||
                         cause == ENOMEM || cause == EMFILE || cause == ENFILE;
    return machine ? CB_ERROR_MACHINE : CB_ERROR_INPUT;
}

size_t cb_folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash == NULL ? 0 : (size_t)(slash + 1 - path);
}

int cb_follow_links(char target[PATH_MAX]) {
    for (int hops = 0; hops < MOST_LINKS; hops++) {
        char next[PATH_MAX];
        const ssize_t length = readlink(target, next, sizeof next);
        if (length <= 0) {
            return 0;
        }
        const size_t kept = next[0] == '/' ? 0 : cb_folder_length(target);
        if (kept + (size_t)length >= PATH_MAX) {
            return ENAMETOOLONG;
        }
        *(char *)mempcpy(target + kept, next, (size_t)length) = '\0';
    }
    return ELOOP;
}

static int write_and_sync(int descriptor, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(descriptor, bytes + done, size - done);
        if (written < 0 && errno != EINTR) {
            return errno;
        }
        done += written < 0 ? 0 : (size_t)written;
    }
    return fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
}

/* Makes the rename outlast a power cut. The file is whole either way, so failure is no error. */
static void sync_folder(const char *target) {
    char path[PATH_MAX + 1];
    snprintf(path, sizeof path, "%.*s.", (int)cb_folder_length(target), target);
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

int cb_replace_file(const char *target, const char *draft, const void *bytes, size_t size) {
    const int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (descriptor < 0) {
        return errno;
    }
    struct stat old;
    if (stat(target, &old) == 0) {
        fchmod(descriptor, old.st_mode & ACCESSPERMS);
    }
    int cause = write_and_sync(descriptor, bytes, size);
    if (close(descriptor) != 0 && cause == 0) {
        cause = errno;
    }
    if (cause == 0 && rename(draft, target) != 0) {
        cause = errno;
    }
    if (cause == 0) {
        sync_folder(target);
    } else {
        unlink(draft);
    }
    return cause;
}
