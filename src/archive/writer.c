/* Keeps an archive whole on disk: one writer at a time, who writes beside it, syncs and renames. */
#include "archive/archive.h"
#include "archive/layout.h"
#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct cb_archive_writer {
    char shown[PATH_MAX];  /* as the user gave it */
    char target[PATH_MAX]; /* behind any symbolic links */
    char folder[PATH_MAX];
    char stem[NAME_MAX]; /* how the names of the lock and of all temporary files start */
    char temporary[PATH_MAX + NAME_MAX];
    char lock_path[PATH_MAX + NAME_MAX];
    int lock; /* -1 until it is ours */
};

static cb_status cannot_write(cb_context *context, const char *path, int cause) {
    return cb_fail(context, cb_status_of_errno(cause), "cannot write the archive %s: %s", path,
                   cause == ENOENT ? "its directory does not exist" : strerror(cause));
}

/* Differs between nodes, processes and claims. */
static unsigned long long own_number(const cb_archive_writer *writer) {
    char identity[HOST_NAME_MAX + 128] = "";
    gethostname(identity, HOST_NAME_MAX);
    cb_text_append(identity, sizeof identity, " %d %p %a", (int)getpid(), (const void *)writer,
                   cb_clock());
    return cb_text_hash(identity);
}

static cb_status choose_paths(cb_context *context, const char *path, cb_archive_writer *writer) {
    if (strlen(path) >= PATH_MAX - 1) {
        return cannot_write(context, path, ENAMETOOLONG);
    }
    snprintf(writer->shown, sizeof writer->shown, "%s", path);
    snprintf(writer->target, sizeof writer->target, "%s", path);
    const int cause = cb_follow_links(writer->target);
    if (cause != 0) {
        return cannot_write(context, path, cause);
    }
    const int length = (int)cb_folder_length(writer->target);
    const char *name = writer->target + length;
    cb_text_append(writer->folder, sizeof writer->folder, "%.*s.", length, writer->target);
    /* The hash keeps these names clear of the user's own files, and apart where they are cut. */
    cb_text_append(writer->stem, sizeof writer->stem, ".%.200s.%08x.", name,
                   (unsigned)cb_text_hash(name));
    cb_text_append(writer->lock_path, sizeof writer->lock_path, "%.*s%slock", length,
                   writer->target, writer->stem);
    /* Where the lock does not hold, two writers must still never fill one file. */
    cb_text_append(writer->temporary, sizeof writer->temporary, "%.*s%s%016llx.tmp", length,
                   writer->target, writer->stem, own_number(writer));
    return CB_OK;
}

static bool is_still_at(int descriptor, const char *path) {
    struct stat held;
    struct stat named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

/* Returns an errno. On GPFS fcntl's locks hold across nodes, and flock's do not. This kind belongs
 * to the open file, so it also holds against another claim in the same process. */
static int lock_whole_file(int descriptor) {
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(descriptor, F_OFD_SETLK, &whole) == 0 ? 0 : errno;
}

/* The kernel drops the lock of a process that dies, so a file left behind blocks nobody. */
static cb_status take_lock(cb_context *context, cb_archive_writer *writer) {
    while (writer->lock < 0) {
        const int lock =
            open(writer->lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, DEFFILEMODE);
        if (lock < 0) {
            return cannot_write(context, writer->shown, errno);
        }
        const int cause = lock_whole_file(lock);
        if (cause == EAGAIN || cause == EACCES) {
            close(lock);
            return cb_fail(context, CB_ERROR_INPUT,
                           "the archive %s is locked: another critbatch is writing it. Wait for "
                           "that one to end, or choose another output",
                           writer->shown);
        }
        if (cause != 0) {
            cb_warn(context, "no_lock",
                    "cannot lock the archive %s (%s), so take care that no other job writes it",
                    writer->shown, strerror(cause));
        }
        /* A writer that was just leaving may have removed the file that we locked. */
        if (cause != 0 || is_still_at(lock, writer->lock_path)) {
            writer->lock = lock;
        } else {
            close(lock);
        }
    }
    return CB_OK;
}

static cb_status check_target(cb_context *context, const cb_archive_writer *writer,
                              bool may_exist) {
    struct stat facts;
    if (stat(writer->shown, &facts) != 0) {
        return errno == ENOENT ? CB_OK : cannot_write(context, writer->shown, errno);
    }
    if (!S_ISREG(facts.st_mode)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "cannot write the archive %s: it is %s. Give -o the name of a file",
                       writer->shown, S_ISDIR(facts.st_mode) ? "a directory" : "a device or pipe");
    }
    if (!may_exist) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s already exists: add --force to replace it, or --resume to go on from it",
                       writer->shown);
    }
    return CB_OK;
}

static void remove_temporaries(const cb_archive_writer *writer) {
    DIR *folder = opendir(writer->folder);
    if (folder == NULL) {
        return;
    }
    for (const struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
        if (strncmp(entry->d_name, writer->stem, strlen(writer->stem)) == 0 &&
            strcmp(strrchr(entry->d_name, '.'), ".tmp") == 0) {
            unlinkat(dirfd(folder), entry->d_name, 0);
        }
    }
    closedir(folder);
}

static cb_status claim(cb_context *context, const char *path, bool may_exist,
                       cb_archive_writer *writer) {
    CB_TRY(choose_paths(context, path, writer));
    CB_TRY(check_target(context, writer, true));
    CB_TRY(take_lock(context, writer));
    remove_temporaries(writer);
    CB_TRY(check_target(context, writer, may_exist));
    const int trial = open(writer->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (trial < 0) {
        return cannot_write(context, path, errno);
    }
    close(trial);
    unlink(writer->temporary);
    return CB_OK;
}

cb_status cb_archive_claim(cb_context *context, const char *path, bool may_exist,
                           cb_archive_writer **writer) {
    *writer = calloc(1, sizeof **writer);
    if (*writer == NULL) {
        return cannot_write(context, path, ENOMEM);
    }
    (*writer)->lock = -1;
    const cb_status status = claim(context, path, may_exist, *writer);
    if (status != CB_OK) {
        cb_archive_release(writer);
    }
    return status;
}

cb_status cb_archive_commit(cb_context *context, cb_archive_writer *writer, const cb_node *tree) {
    void *image = NULL;
    size_t size = 0;
    bool encoded = false;
    H5E_BEGIN_TRY {
        encoded = !cb_tree_failed(tree) && cb_encode_tree(tree, writer->temporary, &image, &size);
    }
    H5E_END_TRY;
    int cause = encoded ? cb_replace_file(writer->target, writer->temporary, image, size) : ENOMEM;
    if (cause == ENOENT || cause == ESTALE) {
        /* Without a lock, a new writer may have taken our temporary file for a dead writer's. */
        cause = cb_replace_file(writer->target, writer->temporary, image, size);
    }
    free(image);
    if (cause == 0) {
        return CB_OK;
    }
    return cb_fail(context, CB_ERROR_MACHINE, "cannot write the archive %s: %s%s", writer->shown,
                   strerror(cause),
                   access(writer->target, F_OK) == 0 ? ". The last good one is kept" : "");
}

void cb_archive_release(cb_archive_writer **writer) {
    if (*writer != NULL && (*writer)->lock >= 0) {
        unlink((*writer)->lock_path);
        close((*writer)->lock);
    }
    free(*writer);
    *writer = NULL;
}
