#include "data/formats/source.h"

#include "base/collective.h"
#include "data/formats/unsupported.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

/* In the order in which they are tried. */
static const cb_format *const FORMATS[] = {
    &cb_format_npz,           &cb_format_npy,    &cb_format_safetensors,
    &cb_format_idx,           &cb_format_matlab, &cb_format_hdf5,
    &cb_format_matrix_market, &cb_format_libsvm, &cb_format_delimited,
};

static cb_status recognise(cb_context *context, cb_source *source, const char *head, size_t size) {
    const bool has_many_files = cb_stream_members(source->stream).count > 1;
    if (size == 0 && !has_many_files) {
        source->is_empty = true;
        return cb_fail(context, CB_ERROR_INPUT, "%s is empty", source->path);
    }
    const cb_status as_text = cb_refuse_unsupported(context, source, head, size);
    for (size_t i = 0; i < CB_LENGTH(FORMATS); i++) {
        if ((!FORMATS[i]->is_text || as_text == CB_OK) &&
            (!has_many_files || FORMATS[i] == &cb_format_npz) &&
            FORMATS[i]->recognise(source, head, size)) {
            source->format = FORMATS[i];
            return CB_OK;
        }
    }
    CB_TRY(as_text);
    return cb_fail(context, CB_ERROR_INPUT, "%s is in no format that critbatch reads",
                   source->path);
}

/* Local. `fingerprint` tells unlike files apart. */
static cb_status look_at_head(cb_context *context, cb_source *source, cb_pool *pool,
                              uint64_t *fingerprint, int64_t *octave_rows) {
    char *head = CB_TAKE(pool, char, CB_HEAD_SIZE + 1);
    CB_TRY(cb_pool_check(context, pool, "the start of a file"));
    size_t size = 0;
    CB_TRY(cb_stream_open(context, source->path, &source->stream));
    CB_TRY(cb_stream_read(source->stream, head, CB_HEAD_SIZE, &size));
    *fingerprint = XXH3_64bits_withSeed(head, size, (uint64_t)cb_stream_size(source->stream));
    *octave_rows = cb_octave_rows(source, head);
    CB_TRY(recognise(context, source, head, size));
    return cb_stream_seek(source->stream, 0);
}

static cb_status check_shape(cb_context *context, cb_source *source) {
    if (source->rows == 0) {
        source->is_empty = true;
        return cb_fail(context, CB_ERROR_INPUT, "%s has no rows of data", source->path);
    }
    if (source->columns == 0 && !source->is_open_ended) {
        return cb_fail(context, CB_ERROR_INPUT, "%s has no columns", source->path);
    }
    if (source->rows > CB_MAX_ROWS || source->columns > CB_MAX_COLUMNS) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s is too large: its shape is %" PRId64 " rows by %" PRId64
                       " columns, and the limits are %" PRId64 " and %" PRId64,
                       source->path, source->rows, source->columns, CB_MAX_ROWS, CB_MAX_COLUMNS);
    }
    return CB_OK;
}

static cb_status open_source(cb_context *context, cb_source *source) {
    cb_pool pool = {0};
    uint64_t mine = 0;
    int64_t octave_rows = 0;
    cb_status status = look_at_head(context, source, &pool, &mine, &octave_rows);
    cb_pool_release(&pool);
    CB_TRY(cb_agree(context, status));

    uint64_t first = mine;
    cb_broadcast(context, &first, sizeof first);
    if (cb_any(context, first != mine)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s is not the same file on every rank; put it on a shared file system, "
                       "and let whatever writes it finish",
                       source->path);
    }
    status =
        octave_rows < 0 ? CB_ERROR_INPUT : cb_agree(context, source->format->open(context, source));
    if (octave_rows != 0 &&
        (status == CB_OK ? source->rows != octave_rows : status == CB_ERROR_INPUT)) {
        return cb_refuse_octave(context, source);
    }
    CB_TRY(status);
    char details[CB_NOTE_SIZE];
    memcpy(details, source->note, sizeof details);
    source->note[0] = '\0';
    cb_text_append(source->note, sizeof source->note, "%s, %s", source->format->name, details);
    return check_shape(context, source);
}

/* Closes the stream after work that ended alike on all ranks. Where the content was refused, damage
 * is the better explanation if there is any. */
static cb_status close_stream(cb_context *context, cb_source *source, cb_status status) {
    cb_status damage = CB_OK;
    if (status == CB_ERROR_INPUT) {
        damage = cb_agree(
            context, source->stream == NULL ? CB_OK : cb_stream_look_for_damage(source->stream));
    }
    cb_stream_close(&source->stream);
    return damage != CB_OK ? damage : status;
}

cb_status cb_source_open(cb_context *context, cb_source *source) {
    return close_stream(context, source, open_source(context, source));
}

cb_status cb_source_read(cb_context *context, cb_source *source, cb_sink *sink) {
    cb_status status = cb_agree(context, cb_stream_open(context, source->path, &source->stream));
    if (status == CB_OK) {
        status = cb_agree(context, source->format->read(context, source, sink));
    }
    if (status == CB_OK && cb_stream_compression(source->stream) != NULL) {
        cb_text_append(source->note, sizeof source->note, "; %s",
                       cb_stream_compression(source->stream));
    }
    return close_stream(context, source, status);
}

void cb_source_close(cb_source *source) {
    if (source->format != NULL && source->format->close != NULL) {
        source->format->close(source);
    }
    cb_pool_release(&source->pool);
}
