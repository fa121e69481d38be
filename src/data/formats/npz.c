/* NumPy's .npz: a zip archive of .npy files. These are arrays by name, or the parts of one of
 * SciPy's sparse matrices. */
#include "data/formats/catalog.h"
#include "data/formats/npy.h"
#include "data/formats/sparse.h"
#include "data/shard.h"

#include <math.h>
#include <string.h>

typedef struct npz_file {
    size_t members[CB_SPARSE_PARTS]; /* a dense array is the values alone */
    void *array;                     /* its state */
    cb_sparse matrix;
    cb_number_type numbers[CB_SPARSE_PARTS];
    int64_t starts[CB_SPARSE_PARTS];
} npz_file;

typedef struct part_reader {
    cb_context *context;
    const cb_source *source;
    cb_stream *streams[CB_SPARSE_PARTS]; /* since a stream only goes forward */
} part_reader;

static bool recognise(const cb_source *source, const char *head, size_t size) {
    return source->stream != NULL && cb_stream_members(source->stream).count > 0 &&
           cb_format_npy.recognise(source, head, size);
}

/* The member NAME.npy, or SIZE_MAX. */
static size_t find(const cb_source *source, const char *name) {
    const cb_names members = cb_stream_members(source->stream);
    const size_t length = strlen(name);
    for (size_t i = 0; i < members.count; i++) {
        const char *member = members.items[i];
        if (strncmp(member, name, length) == 0 &&
            (member[length] == '\0' || strcmp(member + length, ".npy") == 0)) {
            return i;
        }
    }
    return SIZE_MAX;
}

static cb_status enter(cb_context *context, cb_source *source, size_t member,
                       cb_npy_header *header) {
    CB_TRY(cb_stream_enter(source->stream, member));
    return cb_npy_read_header(context, source, header);
}

static cb_status open_dense(cb_context *context, cb_source *source, npz_file *file) {
    cb_catalog catalog = {.source = source, .noun = "array"};
    const cb_names members = cb_stream_members(source->stream);
    for (size_t i = 0; i < members.count; i++) {
        const char *suffix = strrchr(members.items[i], '.');
        if (suffix != NULL && strcmp(suffix, ".npy") == 0) {
            char name[CB_NOTE_SIZE] = "";
            cb_text_append(name, sizeof name, "%.*s", (int)(suffix - members.items[i]),
                           members.items[i]);
            cb_npy_header header;
            CB_TRY(enter(context, source, i, &header));
            /* A pickle of no shape is what numpy.savez makes of a sparse matrix. */
            const bool is_pickle = header.code == 'O' && header.array.extents.count == 0;
            cb_catalog_add(&catalog, name, is_pickle ? NULL : &header.array.extents);
        }
    }
    const char *name = NULL;
    CB_TRY(cb_catalog_choose(context, &catalog, &name));
    file->members[CB_VALUES] = find(source, name);
    if (file->members[CB_VALUES] == SIZE_MAX) {
        return cb_catalog_refuse(context, &catalog, name, "not there");
    }
    CB_TRY(cb_stream_enter(source->stream, file->members[CB_VALUES]));
    CB_TRY(cb_npy_open(context, source));
    cb_catalog_note_guess(&catalog);
    file->array = source->state;
    return CB_OK;
}

static cb_status refuse_sparse(cb_context *context, const cb_source *source, const char *member) {
    return cb_fail(context, CB_ERROR_INPUT,
                   "%s holds a sparse matrix whose '%s' is missing, damaged or not of real numbers "
                   "in two dimensions; save it with scipy.sparse.save_npz(FILE, X.tocsr())",
                   source->path, member);
}

/* Goes to the values of a part, which must fill their member. */
static cb_status enter_part(cb_context *context, cb_source *source, const char *name,
                            cb_array *array, int64_t *length) {
    cb_npy_header header = {0};
    const size_t member = find(source, name);
    CB_TRY(member == SIZE_MAX ? CB_OK : enter(context, source, member, &header));
    *array = header.array;
    double values = 1;
    for (size_t d = 0; d < array->extents.count; d++) {
        values *= fmin((double)array->extents.sizes[d], 0x1p31 * 0x1p31);
    }
    const int64_t bytes = cb_stream_length(source->stream) - cb_stream_tell(source->stream);
    if (!header.is_real || array->is_column_major ||
        values * (double)array->number.size != (double)bytes) {
        return refuse_sparse(context, source, name);
    }
    *length = (int64_t)values;
    return CB_OK;
}

static cb_status read_numbers(cb_stream *stream, cb_number_type number, size_t count,
                              double *values) {
    _Alignas(long double) unsigned char raw[1 << 14];
    double decoded[sizeof raw / 2];
    for (size_t done = 0, got = 1; done < count && got > 0; done += got / number.size) {
        CB_TRY(cb_stream_read(stream, raw, cb_smaller(sizeof raw, (count - done) * number.size),
                              &got));
        cb_numbers_decode(number, raw, got / number.size, decoded);
        for (size_t i = 0; i < got / number.size; i++) {
            values[done + i] = cb_value_at(cb_number_row_type(number), decoded, i);
        }
    }
    /* Reading on at the end has the checksum verified. */
    return cb_stream_tell(stream) == cb_stream_length(stream) ? cb_stream_seek(stream, INT64_MAX)
                                                              : CB_OK;
}

static cb_status read_shape(cb_context *context, cb_source *source, cb_extents *extents) {
    cb_array array;
    int64_t length = 0;
    double shape[2] = {0};
    CB_TRY(enter_part(context, source, "shape", &array, &length));
    CB_TRY(length == 2 ? read_numbers(source->stream, array.number, 2, shape) : CB_OK);
    if (length != 2 || !(shape[0] >= 0 && shape[1] >= 0 && shape[0] + shape[1] < 0x1p63)) {
        return refuse_sparse(context, source, "shape");
    }
    *extents = (cb_extents){2, {(uint64_t)shape[0], (uint64_t)shape[1]}};
    cb_text_append(source->note, CB_NOTE_SIZE, "sparse, ");
    cb_extents_append(source->note, CB_NOTE_SIZE, extents);
    return cb_extents_apply(context, extents, source);
}

/* The format is in bytes, or in characters of four bytes. */
static cb_status read_format(cb_context *context, cb_source *source, char format[static 4]) {
    const size_t member = find(source, "format");
    if (member == SIZE_MAX) {
        return CB_OK;
    }
    cb_npy_header header;
    char text[12] = "";
    size_t got = 0;
    CB_TRY(enter(context, source, member, &header));
    CB_TRY(cb_stream_read(source->stream, text, sizeof text, &got));
    for (size_t i = 0; i < 3; i++) {
        format[i] = text[header.code == 'U' ? 4 * i : i];
    }
    return CB_OK;
}

static cb_status open_sparse(cb_context *context, cb_source *source, npz_file *file) {
    cb_extents shape;
    char format[4] = "";
    CB_TRY(read_shape(context, source, &shape));
    CB_TRY(read_format(context, source, format));
    const bool is_coo = find(source, "row") != SIZE_MAX;
    const bool is_dia = strcmp(format, "dia") == 0;
    const char *const names[] = {"data",
                                 is_coo   ? "col"
                                 : is_dia ? "offsets"
                                          : "indices",
                                 is_coo ? "row" : "indptr"};
    cb_sparse *matrix = &file->matrix;
    cb_array parts[CB_SPARSE_PARTS];
    for (size_t part = 0; part < (is_dia ? CB_OUTER : CB_SPARSE_PARTS); part++) {
        CB_TRY(enter_part(context, source, names[part], &parts[part], &matrix->lengths[part]));
        file->members[part] = find(source, names[part]);
        file->numbers[part] = parts[part].number;
        file->starts[part] = cb_stream_tell(source->stream);
    }
    matrix->layout =
        is_coo ? CB_COO : cb_sparse_find_layout(format, shape.sizes, matrix->lengths[CB_OUTER]);
    const cb_extents *values = &parts[CB_VALUES].extents;
    if (matrix->layout == CB_SPARSE_LAYOUTS || values->count != (matrix->layout == CB_BSR ? 3U
                                                                 : is_dia                 ? 2U
                                                                                          : 1U)) {
        return refuse_sparse(context, source, "format");
    }
    const bool has_values = matrix->lengths[CB_VALUES] > 0;
    matrix->height = has_values && values->count == 3 ? (int64_t)values->sizes[1] : 1;
    matrix->width = has_values && values->count > 1 ? (int64_t)values->sizes[values->count - 1] : 1;
    return cb_sparse_open(context, source, matrix);
}

static cb_status open_npz(cb_context *context, cb_source *source) {
    npz_file *file = CB_TAKE(&source->pool, npz_file, 1);
    CB_TRY(cb_pool_check(context, &source->pool, "an .npz archive"));
    const bool is_sparse =
        find(source, "indptr") != SIZE_MAX ||
        (find(source, "shape") != SIZE_MAX && find(source, "data") != SIZE_MAX &&
         (find(source, "format") != SIZE_MAX || find(source, "row") != SIZE_MAX));
    const cb_status status = is_sparse && source->dataset == NULL
                                 ? open_sparse(context, source, file)
                                 : open_dense(context, source, file);
    source->state = file;
    return status;
}

static cb_status read_part(void *state, cb_sparse_part part, int64_t first, size_t count,
                           double *values) {
    part_reader *reader = state;
    const npz_file *file = reader->source->state;
    cb_stream **stream = &reader->streams[part];
    if (*stream == NULL) {
        CB_TRY(cb_stream_open(reader->context, reader->source->path, stream));
        CB_TRY(cb_stream_enter(*stream, file->members[part]));
    }
    const cb_number_type number = file->numbers[part];
    CB_TRY(cb_stream_seek(*stream, file->starts[part] + first * (int64_t)number.size));
    return read_numbers(*stream, number, count, values);
}

static cb_status read_npz(cb_context *context, cb_source *source, cb_sink *sink) {
    const npz_file *file = source->state;
    if (source->type != CB_ROWS_SPARSE) {
        cb_source array = *source;
        array.state = file->array;
        CB_TRY(cb_stream_enter(source->stream, file->members[CB_VALUES]));
        return cb_array_read(context, &array, sink);
    }
    part_reader reader = {.context = context, .source = source};
    const cb_status status = cb_sparse_read(sink, &file->matrix, read_part, &reader);
    for (size_t part = 0; part < CB_SPARSE_PARTS; part++) {
        cb_stream_close(&reader.streams[part]);
    }
    return status;
}

const cb_format cb_format_npz = {.name = "NumPy .npz",
                                 .has_datasets = true,
                                 .recognise = recognise,
                                 .open = open_npz,
                                 .read = read_npz};
