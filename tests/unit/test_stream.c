#include "suite.h"

#include "base/random.h"
#include "data/formats/stream.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MEMBER = 3000,
    MEMBERS = 3,
    LENGTH = MEMBER * MEMBERS
};

static const int FILTERS[] = {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ,
                              ARCHIVE_FILTER_ZSTD, ARCHIVE_FILTER_NONE};

typedef struct sample {
    unsigned char content[LENGTH];
    unsigned char packed[2 * LENGTH];
    size_t ends[MEMBERS];
} sample;

/* Several streams, joined as `cat` joins them. */
static void make_sample(int filter, sample *made) {
    for (size_t i = 0; i < LENGTH; i++) {
        made->content[i] = (unsigned char)('0' + cb_philox(1, i, 0).low % 10);
    }
    for (size_t member = 0, end = 0; member < MEMBERS; member++) {
        struct archive *writer = archive_write_new();
        struct archive_entry *entry = archive_entry_new();
        size_t used = 0;
        archive_write_add_filter(writer, filter);
        archive_write_set_filter_option(writer, NULL, "compression-level", "1");
        archive_write_set_format_raw(writer);
        archive_write_set_bytes_in_last_block(writer, 1);
        archive_write_open_memory(writer, made->packed + end, sizeof made->packed - end, &used);
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_write_header(writer, entry);
        archive_write_data(writer, made->content + member * MEMBER, MEMBER);
        archive_write_free(writer);
        archive_entry_free(entry);
        made->ends[member] = end += used;
    }
}

typedef struct temporary {
    int file;
    char path[32];
} temporary;

static temporary file_with(const void *bytes, size_t size) {
    temporary made = {.file = memfd_create("sample", 0)};
    ck_assert(write(made.file, bytes, size) == (ssize_t)size);
    snprintf(made.path, sizeof made.path, "/proc/self/fd/%d", made.file);
    return made;
}

START_TEST(any_seek_finds_its_bytes) {
    sample made;
    make_sample(FILTERS[_i], &made);
    const temporary file = file_with(made.packed, made.ends[MEMBERS - 1]);
    cb_stream *stream = NULL;
    ASSERT_OK(cb_stream_open(world, file.path, &stream));
    for (uint64_t trial = 0; trial < 40; trial++) {
        const size_t offset = cb_philox(2, trial, 0).low % LENGTH;
        unsigned char bytes[MEMBER];
        size_t got = 0;
        ASSERT_OK(cb_stream_seek(stream, (int64_t)offset));
        ASSERT_OK(cb_stream_read(stream, bytes, sizeof bytes, &got));
        ck_assert_uint_eq(got, LENGTH - offset < MEMBER ? LENGTH - offset : MEMBER);
        ck_assert_mem_eq(bytes, made.content + offset, got);
    }
    ASSERT_OK(cb_stream_seek(stream, INT64_MAX));
    ck_assert_int_eq(cb_stream_tell(stream), LENGTH);
    cb_stream_close(&stream);
    close(file.file);
}
END_TEST

static bool is_refused_or_intact(const sample *made, size_t size) {
    const temporary file = file_with(made->packed, size);
    cb_stream *stream = NULL;
    unsigned char bytes[LENGTH + 1];
    size_t got = 0;
    const bool is_read = cb_stream_open(world, file.path, &stream) == CB_OK &&
                         cb_stream_read(stream, bytes, sizeof bytes, &got) == CB_OK &&
                         cb_stream_seek(stream, INT64_MAX) == CB_OK;
    cb_stream_close(&stream);
    close(file.file);
    return is_read ? got == LENGTH && memcmp(bytes, made->content, LENGTH) == 0
                   : strstr(world->journal->message, "damaged") != NULL;
}

/* Where two streams meet, damage most easily passes for the end of the file. */
START_TEST(damage_never_goes_unnoticed) {
    sample made;
    make_sample(FILTERS[_i], &made);
    const size_t size = made.ends[MEMBERS - 1];
    const size_t joint = made.ends[1];
    for (size_t at = 16; at < size; at += at + 128 < joint || at > joint + 20 ? 101 : 1) {
        made.packed[at] ^= 4;
        ck_assert_msg(is_refused_or_intact(&made, size), "a bit of byte %zu was flipped", at);
        made.packed[at] ^= 4;
        if (at != made.ends[0] && at != joint) {
            ck_assert_msg(is_refused_or_intact(&made, at), "cut after %zu bytes", at);
        }
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, any_seek_finds_its_bytes, 0, CB_LENGTH(FILTERS));
    /* libarchive writes zstd without a checksum. */
    tcase_add_loop_test(tests, damage_never_goes_unnoticed, 0, CB_LENGTH(FILTERS) - 2);
}
