/* NumPy's .npy, versions 1 to 3: a magic string, the length of a header, a Python dictionary such
 * as {'descr': '<f8', 'fortran_order': False, 'shape': (12, 3)}, and the values. */
#include "data/formats/array.h"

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
    if (code == '[') {
        content = "records with named fields";
        remedy = "convert it with numpy.lib.recfunctions.structured_to_unstructured";
    } else if (code == 'c') {
        content = "complex numbers";
        remedy = "save the real and imaginary parts as columns of their own";
    } else if (code == 'O') {
        content = "pickled Python objects";
    } else if (code == 'U' || code == 'S') {
        content = "text strings";
    } else if (code == 'M' || code == 'm') {
        content = "dates or times";
    }
    return cb_fail(context, CB_ERROR_INPUT, "%s holds %s, not an array of real numbers; %s",
                   source->path, content, remedy);
}

/* `text` is such as '<f8': a byte order, a kind and a size. */
static cb_status parse_type(cb_context *context, const cb_source *source, const char *text,
                            cb_number_type *number) {
    if (!is_quote(*text)) {
        return refuse_type(context, source, *text);
    }
    text++;
    number->is_big_endian = *text == '>';
    text += *text != '\0' && strchr("<>|=", *text) != NULL;
    static const char kinds[] = {[CB_NUMBER_BOOL] = 'b',
                                 [CB_NUMBER_UNSIGNED] = 'u',
                                 [CB_NUMBER_SIGNED] = 'i',
                                 [CB_NUMBER_FLOAT] = 'f'};
    const char *kind = memchr(kinds, *text, sizeof kinds);
    if (kind == NULL) {
        return refuse_type(context, source, *text);
    }
    char *end = NULL;
    number->kind = (cb_number_kind)(kind - kinds);
    number->size = strtoul(text + 1, &end, 10);
    return is_quote(*end) && cb_number_is_known(*number) ? CB_OK
                                                         : refuse_type(context, source, *text);
}

static cb_status damaged(cb_context *context, const cb_source *source, const char *part) {
    return cb_fail(context, CB_ERROR_INPUT, "%s: the .npy header is damaged: its %s is not valid",
                   source->path, part);
}

static cb_status read_header(cb_context *context, cb_source *source, char **header) {
    unsigned char start[MAGIC_SIZE + 2];
    CB_TRY(cb_array_read_header(context, source, start, sizeof start));
    const int version = start[MAGIC_SIZE];
    if (version < 1 || version > 3) {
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
    *header = CB_TAKE(&source->pool, char, length + 1);
    CB_TRY(cb_pool_check(context, &source->pool, "a .npy header"));
    return cb_array_read_header(context, source, *header, length);
}

static cb_status open_npy(cb_context *context, cb_source *source) {
    char *header = NULL;
    CB_TRY(read_header(context, source, &header));
    const char *type = value_of(header, "descr");
    if (*type == '\0') {
        return damaged(context, source, "descr");
    }
    cb_array array = {0};
    CB_TRY(parse_type(context, source, type, &array.number));
    const char *order = value_of(header, "fortran_order");
    array.is_column_major = strncmp(order, "True", strlen("True")) == 0;
    if (!array.is_column_major && strncmp(order, "False", strlen("False")) != 0) {
        return damaged(context, source, "fortran_order");
    }
    if (!parse_shape(value_of(header, "shape"), &array.extents)) {
        return damaged(context, source, "shape");
    }
    return cb_array_open(context, source, &array);
}

const cb_format cb_format_npy = {
    .name = "NumPy .npy", .recognise = recognise, .open = open_npy, .read = cb_array_read};
