#include "data/formats/stream.h"

#include "base/memory.h"
#include "data/limits.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
    BUFFER_SIZE = 1 << 17,
    LOOK_AHEAD = 1 << 26,
    LARGEST_READ = 1 << 22, /* between two looks for a signal */
    GZIP_WRAPPER = 16       /* added to zlib's window bits */
};

typedef enum packing {
    PLAIN,
    GZIP,
    BZIP2,
    XZ,
    ZSTD,
    ZIP
} packing;

struct cb_stream {
    cb_context *context;
    const char *path;
    int file;
    int64_t file_size;
    packing packing;
    int64_t position;

    z_stream inflater;
    bool between_members;
    struct archive *archive;
    bool at_end;
    bool is_damaged;

    const char **members;
    size_t member_count;
    size_t member;
    struct archive_entry *entry; /* of that member */
    cb_pool pool;

    unsigned char packed[BUFFER_SIZE];
    unsigned char skipped[BUFFER_SIZE];
};

static cb_status unreadable(cb_stream *stream) {
    const cb_status status = errno == EIO || errno == EMFILE || errno == ENFILE || errno == ENOMEM
                                 ? CB_ERROR_MACHINE
                                 : CB_ERROR_INPUT;
    return cb_fail(stream->context, status, "cannot read %s: %s", stream->path, strerror(errno));
}

static cb_status damaged(cb_stream *stream, const char *cause) {
    stream->is_damaged = true;
    cause = cause != NULL ? cause : "corrupt data";
    return cb_fail(stream->context, CB_ERROR_INPUT,
                   "%s: the %s stream is damaged or truncated (%.*s); fetch or copy the file again",
                   stream->path, cb_stream_compression(stream), (int)strcspn(cause, "\n"), cause);
}

static cb_status read_plain(cb_stream *stream, void *bytes, size_t size, size_t *got) {
    ssize_t count = 0;
    do {
        count = pread(stream->file, bytes, size, stream->position);
    } while (count < 0 && errno == EINTR);
    *got = count < 0 ? 0 : (size_t)count;
    return count < 0 ? unreadable(stream) : CB_OK;
}

/* gzread would do, but that it takes a member with a damaged start for the end of the file. */
static cb_status read_gzip(cb_stream *stream, void *bytes, size_t size, size_t *got) {
    z_stream *inflater = &stream->inflater;
    inflater->next_out = bytes;
    inflater->avail_out = (uInt)size;
    while (inflater->avail_out == size) {
        if (inflater->avail_in == 0) {
            const ssize_t count = read(stream->file, stream->packed, BUFFER_SIZE);
            if (count <= 0) {
                return count < 0                 ? unreadable(stream)
                       : stream->between_members ? CB_OK
                                                 : damaged(stream, "it ends too soon");
            }
            inflater->next_in = stream->packed;
            inflater->avail_in = (uInt)count;
        }
        if (stream->between_members && *inflater->next_in == 0) { /* padding to a block's size */
            inflater->next_in++;
            inflater->avail_in--;
            continue;
        }
        const int outcome = inflate(inflater, Z_NO_FLUSH);
        stream->between_members = outcome == Z_STREAM_END;
        if (stream->between_members) {
            inflateReset(inflater);
        } else if (outcome != Z_OK) {
            return damaged(stream, inflater->msg);
        }
    }
    *got = size - inflater->avail_out;
    return CB_OK;
}

static cb_status read_archive(cb_stream *stream, void *bytes, size_t size, size_t *got) {
    const la_ssize_t count = stream->at_end ? 0 : archive_read_data(stream->archive, bytes, size);
    if (count < 0) {
        return damaged(stream, archive_error_string(stream->archive));
    }
    *got = (size_t)count;
    stream->at_end = count == 0;
    if (stream->packing == ZIP) {
        const bool overruns = stream->position + count > cb_stream_length(stream);
        return overruns ? damaged(stream, "a member is longer than it declares") : CB_OK;
    }
    if (stream->at_end && archive_filter_bytes(stream->archive, -1) < stream->file_size) {
        return damaged(stream, "what follows its end is not another stream");
    }
    return CB_OK;
}

static void stop_unpacking(cb_stream *stream) {
    inflateEnd(&stream->inflater);
    archive_read_free(stream->archive);
    stream->archive = NULL;
    stream->entry = NULL;
}

/* Passes over folders, and over hidden files such as macOS adds. */
static cb_status next_member(cb_stream *stream) {
    for (;;) {
        const int outcome = archive_read_next_header(stream->archive, &stream->entry);
        stream->at_end = outcome == ARCHIVE_EOF;
        if (stream->at_end || outcome < ARCHIVE_WARN) {
            return stream->at_end ? CB_OK : damaged(stream, archive_error_string(stream->archive));
        }
        const char *name = archive_entry_pathname(stream->entry);
        if (archive_entry_filetype(stream->entry) == AE_IFREG &&
            (name == NULL || basename(name)[0] != '.')) {
            return CB_OK;
        }
    }
}

/* libarchive gives no name that the locale cannot spell. */
static cb_status advance(cb_stream *stream, size_t members) {
    const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    const locale_t before = uselocale(utf8);
    cb_status status = CB_OK;
    for (size_t i = 0; i < members && status == CB_OK; i++) {
        status = next_member(stream);
    }
    uselocale(before);
    if (utf8 != NULL) {
        freelocale(utf8);
    }
    return status;
}

static cb_status start_archive(cb_stream *stream) {
    if (stream->packing == ZIP) {
        archive_read_support_format_zip_seekable(stream->archive);
        return archive_read_open_fd(stream->archive, stream->file, BUFFER_SIZE) == ARCHIVE_OK
                   ? advance(stream, stream->member + 1)
                   : damaged(stream, "it has no table of contents");
    }
    (stream->packing == BZIP2 ? archive_read_support_filter_bzip2
     : stream->packing == XZ  ? archive_read_support_filter_xz
                              : archive_read_support_filter_zstd)(stream->archive);
    archive_read_support_format_raw(stream->archive);
    archive_read_support_format_empty(stream->archive);
    struct archive_entry *entry = NULL;
    int outcome = archive_read_open_fd(stream->archive, stream->file, BUFFER_SIZE);
    if (outcome == ARCHIVE_OK) {
        outcome = archive_read_next_header(stream->archive, &entry);
    }
    stream->at_end = outcome == ARCHIVE_EOF;
    if (outcome != ARCHIVE_OK && outcome != ARCHIVE_EOF) {
        return damaged(stream, archive_error_string(stream->archive));
    }
    /* Without a filter at work, libarchive would hand over the packed bytes. */
    return archive_filter_count(stream->archive) > 1 ? CB_OK : damaged(stream, "a bad header");
}

static cb_status start_unpacking(cb_stream *stream) {
    stop_unpacking(stream);
    stream->position = 0;
    stream->between_members = false;
    stream->inflater = (z_stream){0};
    if (lseek(stream->file, 0, SEEK_SET) != 0) {
        return unreadable(stream);
    }
    if (stream->packing == GZIP) {
        if (inflateInit2(&stream->inflater, MAX_WBITS + GZIP_WRAPPER) == Z_OK) {
            return CB_OK;
        }
    } else {
        stream->archive = archive_read_new();
        if (stream->archive != NULL) {
            return start_archive(stream);
        }
    }
    return cb_fail(stream->context, CB_ERROR_MACHINE, "out of memory to unpack %s", stream->path);
}

static cb_status list_members(cb_stream *stream) {
    double bytes = 0;
    while (!stream->at_end) {
        if (archive_entry_is_encrypted(stream->entry)) {
            return cb_fail(stream->context, CB_ERROR_INPUT,
                           "%s is a zip archive with a password; unzip it first", stream->path);
        }
        bytes += (double)(uint64_t)archive_entry_size(stream->entry);
        stream->member_count++;
        CB_TRY(advance(stream, 1));
    }
    if (bytes > CB_MAX_ZIP_BYTES && bytes > CB_MAX_ZIP_RATIO * (double)stream->file_size) {
        return cb_fail(
            stream->context, CB_ERROR_INPUT,
            "%s unpacks to %s, and the limit for a zip archive of over 1 GiB is %d times "
            "its packed size; if you trust it, unzip it first",
            stream->path, cb_phrase_bytes(bytes).text, CB_MAX_ZIP_RATIO);
    }
    stream->members = CB_TAKE(&stream->pool, const char *, stream->member_count);
    for (size_t i = 0; stream->members != NULL && i < stream->member_count; i++) {
        CB_TRY(cb_stream_enter(stream, i));
        const char *name = stream->at_end ? NULL : archive_entry_pathname(stream->entry);
        stream->members[i] = cb_pool_text(&stream->pool, name != NULL ? name : "?");
    }
    CB_TRY(cb_pool_check(stream->context, &stream->pool, "the names in a zip archive"));
    return cb_stream_enter(stream, 0);
}

static packing packing_of(const unsigned char *magic) {
    if (memcmp(magic, "PK\3\4", 4) == 0) {
        return ZIP;
    }
    /* The second is a frame to be skipped, with which pzstd begins. */
    if (memcmp(magic, "\x28\xb5\x2f\xfd", 4) == 0 || memcmp(magic, "P*M\x18", 4) == 0) {
        return ZSTD;
    }
    if (memcmp(magic, "\x1f\x8b", 2) == 0) {
        return GZIP;
    }
    if (memcmp(magic, "\xfd\x37zXZ", 5) == 0) {
        return XZ;
    }
    /* "BZh" alone could be the name of a column. A block or the stream's end must follow. */
    const bool has_block =
        memcmp(magic + 4, "1AY&", 4) == 0 || memcmp(magic + 4, "\x17rE8", 4) == 0;
    return memcmp(magic, "BZh", 3) == 0 && has_block ? BZIP2 : PLAIN;
}

static cb_status open_file(cb_stream *stream) {
    /* The kind comes first, since opening a pipe waits for its writer. "-" means one too. */
    struct stat about = {0};
    if (stat(stream->path, &about) != 0 && strcmp(stream->path, "-") != 0) {
        return unreadable(stream);
    }
    if (S_ISDIR(about.st_mode)) {
        return cb_fail(stream->context, CB_ERROR_INPUT, "%s is a directory; name the files in it",
                       stream->path);
    }
    if (!S_ISREG(about.st_mode)) {
        return cb_fail(stream->context, CB_ERROR_INPUT,
                       "%s is a pipe or a device, but every rank must seek in the data; save it "
                       "to a regular file first (a compressed one needs no unpacking)",
                       stream->path);
    }
    stream->file_size = about.st_size;
    stream->file = open(stream->path, O_RDONLY | O_CLOEXEC);
    unsigned char magic[8] = {0};
    if (stream->file < 0 || pread(stream->file, magic, sizeof magic, 0) < 0) {
        return unreadable(stream);
    }
    stream->packing = packing_of(magic);
    CB_TRY(stream->packing == PLAIN ? CB_OK : start_unpacking(stream));
    return stream->packing == ZIP ? list_members(stream) : CB_OK;
}

cb_status cb_stream_open(cb_context *context, const char *path, cb_stream **stream) {
    *stream = calloc(1, sizeof **stream);
    if (*stream == NULL) {
        return cb_fail(context, CB_ERROR_MACHINE, "out of memory to read %s", path);
    }
    (*stream)->context = context;
    (*stream)->path = path;
    (*stream)->file = -1;
    const cb_status status = open_file(*stream);
    if (status != CB_OK) {
        cb_stream_close(stream);
    }
    return status;
}

void cb_stream_close(cb_stream **stream) {
    if (*stream != NULL) {
        stop_unpacking(*stream);
        if ((*stream)->file >= 0) {
            close((*stream)->file);
        }
        cb_pool_release(&(*stream)->pool);
        free(*stream);
        *stream = NULL;
    }
}

cb_names cb_stream_members(const cb_stream *stream) {
    return (cb_names){stream->members, stream->member_count};
}

cb_status cb_stream_enter(cb_stream *stream, size_t member) {
    const size_t present = stream->member;
    stream->member = member;
    stream->position = 0;
    return member > present ? advance(stream, member - present) : start_unpacking(stream);
}

const char *cb_stream_compression(const cb_stream *stream) {
    static const char *const names[] = {
        [GZIP] = "gzip", [BZIP2] = "bzip2", [XZ] = "xz", [ZSTD] = "zstd", [ZIP] = "zip"};
    return names[stream->packing];
}

int64_t cb_stream_size(const cb_stream *stream) {
    return stream->packing == PLAIN ? stream->file_size : -1;
}

int64_t cb_stream_length(const cb_stream *stream) {
    return stream->entry != NULL ? archive_entry_size(stream->entry) : cb_stream_size(stream);
}

int64_t cb_stream_tell(const cb_stream *stream) {
    return stream->position;
}

double cb_stream_share_unpacked(const cb_stream *stream) {
    return (double)lseek(stream->file, 0, SEEK_CUR) / (double)stream->file_size;
}

cb_status cb_stream_read(cb_stream *stream, void *bytes, size_t size, size_t *got) {
    *got = 0;
    while (*got < size) {
        if (cb_is_signalled(stream->context)) {
            return cb_fail_as_signalled(stream->context);
        }
        char *rest = (char *)bytes + *got;
        const size_t wanted = cb_smaller(size - *got, LARGEST_READ);
        size_t count = 0;
        CB_TRY(stream->packing == PLAIN  ? read_plain(stream, rest, wanted, &count)
               : stream->packing == GZIP ? read_gzip(stream, rest, wanted, &count)
                                         : read_archive(stream, rest, wanted, &count));
        if (count == 0) {
            break;
        }
        *got += count;
        stream->position += (int64_t)count;
    }
    return CB_OK;
}

cb_status cb_stream_seek(cb_stream *stream, int64_t offset) {
    if (stream->packing == PLAIN) {
        stream->position = offset < stream->file_size ? offset : stream->file_size;
        return CB_OK;
    }
    if (offset < stream->position) {
        CB_TRY(start_unpacking(stream));
    }
    for (size_t got = 1; got > 0 && stream->position < offset;) {
        const int64_t left = offset - stream->position;
        CB_TRY(cb_stream_read(stream, stream->skipped,
                              left < BUFFER_SIZE ? (size_t)left : BUFFER_SIZE, &got));
    }
    return CB_OK;
}

cb_status cb_stream_look_for_damage(cb_stream *stream) {
    return stream->is_damaged ? CB_OK : cb_stream_seek(stream, stream->position + LOOK_AHEAD);
}
