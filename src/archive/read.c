/* Decides whether a file is an archive that we can trust, and says why not. */
#include "archive/archive.h"
#include "archive/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct file_bytes {
    const char *path;
    cb_entry_filter *wanted; /* NULL for all */
    char *bytes;
    size_t size;
} file_bytes;

static cb_status map_file(cb_context *context, int descriptor, file_bytes *file) {
    struct stat facts;
    if (descriptor < 0 || fstat(descriptor, &facts) != 0) {
        return cb_fail(context, CB_ERROR_INPUT, "cannot read the archive %s: %s", file->path,
                       strerror(errno));
    }
    if (S_ISDIR(facts.st_mode)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s is a directory: name an archive in it, such as a study's sweep.h5 or "
                       "plan.h5. `critbatch list` shows them",
                       file->path);
    }
    if (!S_ISREG(facts.st_mode) || facts.st_size == 0) {
        return cb_fail(context, CB_ERROR_INPUT, "%s is not a critbatch archive: it is %s",
                       file->path, S_ISREG(facts.st_mode) ? "empty" : "not a regular file");
    }
    file->size = (size_t)facts.st_size;
    file->bytes = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (file->bytes == MAP_FAILED) {
        return cb_fail(context, CB_ERROR_MACHINE, "cannot read the archive %s: %s", file->path,
                       strerror(errno));
    }
    return CB_OK;
}

/* A heap of strings, and each string in it, starts with 16 bytes that end in its size. */
enum {
    HEAP_HEAD = 16
};

static uint64_t size_in_head(const char *head) {
    return cb_stored_size(head + HEAP_HEAD - sizeof(uint64_t));
}

static bool heap_is_sound(const char *heap, size_t room) {
    if (room < HEAP_HEAD || size_in_head(heap) > room) {
        return false;
    }
    const uint64_t end = size_in_head(heap);
    uint64_t at = HEAP_HEAD;
    while (at + HEAP_HEAD <= end) {
        const uint64_t size = size_in_head(heap + at);
        if (heap[at] == 0 && heap[at + 1] == 0) { /* index 0 is the free space, which comes last */
            return size == end - at;
        }
        if (size > end) {
            return false;
        }
        at += HEAP_HEAD + (size + 7) / 8 * 8;
    }
    return at <= end;
}

/* HDF5 1.10 believes the sizes in its global heaps, which have no checksum: a block of zeros there
 * makes it loop for ever, and other damage makes it crash. */
static bool heaps_are_sound(const file_bytes *file) {
    static const char signature[8] = "GCOL\1";
    const char *end = file->bytes + file->size;
    const char *heap = file->bytes;
    while ((heap = memmem(heap, (size_t)(end - heap), signature, sizeof signature)) != NULL) {
        if (!heap_is_sound(heap, (size_t)(end - heap))) {
            return false;
        }
        heap += sizeof signature;
    }
    return true;
}

static cb_status refuse_damaged(cb_context *context, const file_bytes *file, const char *cause) {
    return cb_fail(context, CB_ERROR_INPUT, "the archive %s is damaged: %s", file->path, cause);
}

static cb_status refuse_foreign(cb_context *context, const file_bytes *file) {
    return cb_fail(context, CB_ERROR_INPUT,
                   "%s is an HDF5 file, but not a critbatch archive: it has no attribute "
                   "format = \"critbatch\"",
                   file->path);
}

static cb_status check_format(cb_context *context, const file_bytes *file, hid_t archive) {
    const htri_t labelled = H5Aexists(archive, CB_FORMAT_KEY);
    if (labelled == 0 || H5Aexists(archive, CB_VERSION_KEY) == 0) {
        return refuse_foreign(context, file);
    }
    if (labelled < 0 || !heaps_are_sound(file)) {
        return refuse_damaged(context, file, "its attributes cannot be read");
    }
    cb_value_types types = cb_value_types_open();
    char *format = NULL;
    const bool read = cb_read_attribute(archive, CB_FORMAT_KEY, types.text, &format);
    const bool ours = format != NULL && strcmp(format, CB_FORMAT_NAME) == 0;
    H5free_memory(format);
    cb_value_types_close(&types);
    if (!ours && (read || H5Lexists(archive, CB_OUTLINE_KEY, H5P_DEFAULT) == 0)) {
        return refuse_foreign(context, file);
    }
    int64_t version = 0;
    if (!ours || !cb_read_attribute(archive, CB_VERSION_KEY, H5T_NATIVE_INT64, &version) ||
        version < 1) {
        return refuse_damaged(context, file, "its format or format_version cannot be read");
    }
    if (version > CB_ARCHIVE_FORMAT_VERSION) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "the archive %s has format_version %" PRId64 ", and critbatch " CB_VERSION
                       " reads up to %d: use a newer critbatch",
                       file->path, version, CB_ARCHIVE_FORMAT_VERSION);
    }
    return CB_OK;
}

static cb_status read_tree(cb_context *context, const file_bytes *file, hid_t archive,
                           cb_node *tree) {
    CB_TRY(check_format(context, file, archive));
    uint64_t found = 0;
    char place[128];
    const bool read = cb_decode_tree(archive, file->wanted, tree, &found, place, sizeof place);
    if (cb_tree_failed(tree)) {
        return cb_fail(context, CB_ERROR_MACHINE, "not enough memory to read the archive %s",
                       file->path);
    }
    if (!read) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "the archive %s is damaged: its entry '%s' is missing or cannot be read",
                       file->path, place);
    }
    uint64_t recorded = 0;
    if (file->wanted == NULL &&
        cb_read_attribute(archive, CB_TEXT_SUM_KEY, H5T_NATIVE_UINT64, &recorded) &&
        recorded != found) {
        return refuse_damaged(context, file,
                              "a text in it has changed (if you edited one on purpose, delete the "
                              "root attribute " CB_TEXT_SUM_KEY ")");
    }
    return CB_OK;
}

bool cb_starts_as_hdf5(const char *path) {
    char head[4] = "";
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return false;
    }
    const bool read = pread(descriptor, head, sizeof head, 0) == sizeof head;
    close(descriptor);
    return read && memcmp(head, "\x89HDF", sizeof head) == 0;
}

static cb_status read_hdf5(cb_context *context, const file_bytes *file, cb_node *tree) {
    const hid_t archive = cb_open_unlocked(file->path);
    if (archive >= 0) {
        const cb_status status = read_tree(context, file, archive, tree);
        H5Fclose(archive);
        return status;
    }
    if (cb_starts_as_hdf5(file->path)) {
        return refuse_damaged(context, file, "HDF5 cannot open it, so it may have been cut short");
    }
    return cb_fail(context, CB_ERROR_INPUT,
                   "%s is not a critbatch archive, or is damaged: it is not an HDF5 file",
                   file->path);
}

cb_status cb_archive_read(cb_context *context, const char *path, cb_node **tree) {
    return cb_archive_read_part(context, path, NULL, tree);
}

cb_status cb_archive_read_part(cb_context *context, const char *path, cb_entry_filter *wanted,
                               cb_node **tree) {
    *tree = NULL;
    file_bytes file = {.path = path, .wanted = wanted};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    cb_status status = map_file(context, descriptor, &file);
    if (descriptor >= 0) {
        close(descriptor);
    }
    CB_TRY(status);
    *tree = cb_tree_new(CB_OBJECT);
    H5E_BEGIN_TRY {
        status = read_hdf5(context, &file, *tree);
    }
    H5E_END_TRY;
    munmap(file.bytes, file.size);
    if (status != CB_OK) {
        cb_tree_free(tree);
    }
    return status;
}
