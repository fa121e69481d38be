/* NumPy's .npy, versions 1 to 3: a magic string, the length of a header, a Python dictionary such
 * as {'descr': '<f8', 'fortran_order': False, 'shape': (12, 3)}, and the values. */
#include "data/formats/npy.h"

#include "data/formats/convert_advice.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char MAGIC[] = "\x93NUMPY";

enum {
    MAGIC_SIZE = sizeof MAGIC - 1,
    LONGEST_HEADER = 1 << 20
};

static bool recognise(const cb_source *source, const char *head, size_t size) {
    (void)source;
    return size >= MAGIC_SIZE && memcmp(head, MAGIC, MAGIC_SIZE) == 0;
}

static const char *after_blanks(const char *text) {
    return text + strspn(text, " \t\r\n");
}

static bool is_quote(char letter) {
    return letter == '\'' || letter == '"';
}

/* Where the value of `key` begins, or "" if the dictionary has none. */
static const char *value_of(const char *header, const char *key) {
    for (const char *at = strstr(header, key); at != NULL; at = strstr(at + 1, key)) {
        const char *end = at + strlen(key);
        if (at > header && is_quote(at[-1]) && is_quote(*end) && *after_blanks(end + 1) == ':') {
            return after_blanks(after_blanks(end + 1) + 1);
        }
    }
    return "";
}

static bool parse_shape(const char *text, cb_extents *extents) {
    if (*text != '(') {
        return false;
    }
    for (text = after_blanks(text + 1); *text != ')'; text = after_blanks(text)) {
        if (!isdigit((unsigned char)*text) || extents->count == CB_MAX_DIMENSIONS) {
            return false;
        }
        char *end = NULL;
        extents->sizes[extents->count++] = strtoull(text, &end, 10); /* which saturates */
        text = after_blanks(end + (*end == 'L'));                    /* as Python 2 wrote it */
        if (*text != ',' && *text != ')') {
            return false;
        }
        text += *text == ',';
    }
    return true;
}

static cb_status refuse_type(cb_context *context, const cb_source *source, char code) {
    const char *content = "values of an unknown type";
    const char *remedy = "convert it with astype(float)";
    if (source->is_y && source->has_categories && (code == 'U' || code == 'S')) {
        cb_explain(context, "%s holds names of classes", source->path);
        return cb_advise_convert(context, source);
    }
    if (code == '[') {
        content = "records with named fields";
        remedy = "convert it with numpy.lib.recfunctions.structured_to_unstructured";
    } else if (code == 'c') {
        content = "complex numbers";
        remedy = "save the real and imaginary parts as columns of their own";
    } else if (code == 'O') {
        content = "pickled Python objects";
        remedy = "convert it with astype(float), or names of classes with astype(str), or save a "
                 "sparse one with scipy.sparse.save_npz";
    } else if (code == 'U' || code == 'S') {
        content = "text strings";
    } else if (code == 'M' || code == 'm') {
        content = "dates or times";
    }
    return cb_fail(context, CB_ERROR_INPUT, "%s holds %s, not an array of real numbers; %s",
                   source->path, content, remedy);
}

/* `text` is such as '<f8': a byte order, a kind and a size. */
static void parse_type(const char *text, cb_npy_header *header) {
    cb_number_type *number = &header->array.number;
    if (is_quote(*text)) {
        number->is_big_endian = *++text == '>';
        text += *text != '\0' && strchr("<>|=", *text) != NULL;
    }
    /* NumPy lacks bfloat16, and saves that of JAX and ml_dtypes as two bytes of void. */
    static const char kinds[] = {[CB_NUMBER_BOOL] = 'b',
                                 [CB_NUMBER_UNSIGNED] = 'u',
                                 [CB_NUMBER_SIGNED] = 'i',
                                 [CB_NUMBER_FLOAT] = 'f',
                                 [CB_NUMBER_BFLOAT] = 'V'};
    const char *kind = memchr(kinds, header->code = *text, sizeof kinds);
    if (kind != NULL) {
        char *end = NULL;
        number->kind = (cb_number_kind)(kind - kinds);
        number->size = strtoul(text + 1, &end, 10);
        header->is_real = is_quote(*end) && cb_number_is_known(*number);
    }
}

static cb_status damaged(cb_context *context, const cb_source *source, const char *part) {
    return cb_fail(context, CB_ERROR_INPUT, "%s: the .npy header is damaged: its %s is not valid",
                   source->path, part);
}

static cb_status read_text(cb_context *context, cb_source *source, cb_pool *pool, char **text) {
    unsigned char start[MAGIC_SIZE + 2];
    CB_TRY(cb_array_read_header(context, source, start, sizeof start));
    const int version = start[MAGIC_SIZE];
    if (memcmp(start, MAGIC, MAGIC_SIZE) != 0 || version < 1 || version > 3) {
        return damaged(context, source, "version");
    }
    unsigned char word[4] = {0};
    CB_TRY(cb_array_read_header(context, source, word, version == 1 ? 2 : 4));
    size_t length = 0;
    for (size_t i = sizeof word; i-- > 0;) {
        length = length << 8 | word[i];
    }
    if (length > LONGEST_HEADER) {
        return damaged(context, source, "length");
    }
    *text = CB_TAKE(pool, char, length + 1);
    CB_TRY(cb_pool_check(context, pool, "a .npy header"));
    return cb_array_read_header(context, source, *text, length);
}

static cb_status parse(cb_context *context, const cb_source *source, const char *text,
                       cb_npy_header *header) {
    const char *type = value_of(text, "descr");
    if (*type == '\0') {
        return damaged(context, source, "descr");
    }
    parse_type(type, header);
    cb_array *array = &header->array;
    const char *order = value_of(text, "fortran_order");
    array->is_column_major = strncmp(order, "True", strlen("True")) == 0;
    if (!array->is_column_major && strncmp(order, "False", strlen("False")) != 0) {
        return damaged(context, source, "fortran_order");
    }
    return parse_shape(value_of(text, "shape"), &array->extents)
               ? CB_OK
               : damaged(context, source, "shape");
}

cb_status cb_npy_read_header(cb_context *context, cb_source *source, cb_npy_header *header) {
    *header = (cb_npy_header){0};
    cb_pool pool = {0};
    char *text = NULL;
    cb_status status = read_text(context, source, &pool, &text);
    status = status == CB_OK ? parse(context, source, text, header) : status;
    cb_pool_release(&pool);
    return status;
}

cb_status cb_npy_open(cb_context *context, cb_source *source) {
    cb_npy_header header;
    CB_TRY(cb_npy_read_header(context, source, &header));
    return header.is_real ? cb_array_open(context, source, &header.array)
                          : refuse_type(context, source, header.code);
}

const cb_format cb_format_npy = {
    .name = "NumPy .npy", .recognise = recognise, .open = cb_npy_open, .read = cb_array_read};
