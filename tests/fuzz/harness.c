#include "harness.h"

#include "data/system.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool is_recognised(const cb_format *format, const uint8_t *bytes, size_t size) {
    const size_t head_size = size < CB_HEAD_SIZE ? size : CB_HEAD_SIZE;
    char *head = calloc(head_size + 1, 1);
    if (head == NULL) {
        abort();
    }
    memcpy(head, bytes, head_size);
    const cb_source source = {.path = "input"};
    const bool answer = format->recognise(&source, head, head_size);
    free(head);
    return answer;
}

static cb_data_options options_for(const cb_format *format, size_t size) {
    static const char *const first_column[] = {"1"};
    static const char *const some_columns[] = {"2", "-2"};
    static const char *const y_columns[] = {NULL, "-1", NULL, NULL, "-1", "-1,1"};
    const bool is_table = format == &cb_format_delimited;
    return (cb_data_options){.drop_missing_rows = size % 2 == 1,
                             .y_column = y_columns[size % CB_LENGTH(y_columns)],
                             .drop_columns = {first_column, size % 5 == 1},
                             .skip_lines = is_table && size % 7 == 1,
                             .encode = {some_columns, size % 11 < 6 ? size % 11 % 3 : 0},
                             .one_hot = size % 13 < 4,
                             .test.share = size % 17 < 3 ? 0.3 : 0};
}

/* The file may also be its own y, its own held-out rows, or a stack of two. */
static void name_files(const char *const paths[2], size_t size, cb_data_options *options) {
    options->sources = (cb_names){paths, size % 19 == 1 ? 2 : 1};
    if (options->y_column == NULL && options->one_hot) {
        options->y_files = options->sources;
    }
    if (size % 17 == 3) {
        options->test.files = options->sources;
        options->test.y_files = options->y_files;
    }
}

static void check_norms(const cb_system *system) {
    for (size_t i = 0; i < system->stored.count; i++) {
        if (!isfinite(system->norms2[i])) {
            abort();
        }
    }
}

int fuzz_format(const cb_format *format, const uint8_t *bytes, size_t size) {
    if (size == 0 || (format != NULL && !is_recognised(format, bytes, size))) {
        return 0;
    }
    const int file = memfd_create("input", 0);
    if (file < 0 || write(file, bytes, size) != (ssize_t)size) {
        abort();
    }
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    const char *const paths[] = {path, path};
    cb_data_options options = options_for(format, size);
    name_files(paths, size, &options);

    cb_journal journal = {0};
    cb_context context;
    cb_context_open(&context, MPI_COMM_NULL, &journal);
    cb_system system = {0};
    if (cb_system_load(&context, &options, &system) == CB_OK) {
        check_norms(&system);
    } else if (journal.message[0] == '\0') {
        abort();
    }
    cb_system_free(&system);
    cb_context_close(&context);
    cb_journal_clear(&journal);
    close(file);
    return 0;
}
