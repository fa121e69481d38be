/* safetensors: the length of a header in 64 bits, the header, and the values. The header is JSON:
 * {"x": {"dtype": "F32", "shape": [12, 3], "data_offsets": [0, 144]}}. All is little-endian. */
#include "archive/layout.h"
#include "data/formats/catalog.h"

#include <jansson.h>
#include <string.h>

static const uint64_t LONGEST_HEADER = 100000000; /* the format's own limit */

typedef struct tensor {
    cb_array array;
    const char *type;
    json_int_t start;
    json_int_t end;
} tensor;

static bool recognise(const cb_source *source, const char *head, size_t size) {
    (void)source;
    return size > sizeof(uint64_t) && cb_stored_size(head) <= LONGEST_HEADER &&
           head[sizeof(uint64_t)] == '{';
}

static bool parse_tensor(json_t *entry, tensor *found) {
    *found = (tensor){0};
    json_t *shape = NULL;
    bool is_valid = json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &found->type, "shape",
                                &shape, "data_offsets", &found->start, &found->end) == 0 &&
                    json_is_array(shape) && json_array_size(shape) <= CB_MAX_DIMENSIONS;
    cb_extents *extents = &found->array.extents;
    while (is_valid && extents->count < json_array_size(shape)) {
        const json_t *size = json_array_get(shape, extents->count);
        extents->sizes[extents->count++] = (uint64_t)json_integer_value(size);
        is_valid = json_is_integer(size);
    }
    return is_valid && found->start >= 0 && found->start <= found->end &&
           found->end < INT64_MAX / 4;
}

/* `name` is such as "U8" or "BF16". */
static bool parse_type(const char *name, cb_number_type *number) {
    static const char *const kinds[] = {"BOOL", "U", "I", "F", "BF"};
    for (number->kind = 0; number->kind < CB_LENGTH(kinds); number->kind++) {
        for (number->size = 1; number->size <= sizeof(double); number->size *= 2) {
            const cb_phrase spelt = cb_phrase_of(number->kind == CB_NUMBER_BOOL ? "%s" : "%s%zu",
                                                 kinds[number->kind], 8 * number->size);
            if (strcmp(name, spelt.text) == 0) {
                return cb_number_is_known(*number);
            }
        }
    }
    return false;
}

static cb_status damaged(cb_context *context, const cb_source *source, const char *part) {
    return cb_fail(context, CB_ERROR_INPUT, "%s: the safetensors header is damaged at: %s",
                   source->path, part);
}

static cb_status open_tensor(cb_context *context, cb_source *source, json_t *header) {
    cb_catalog catalog = {.source = source, .noun = "tensor"};
    tensor found;
    json_int_t end = 0;
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_del(header, "__metadata__");
    json_object_foreach(header, name, entry) {
        CB_TRY(parse_tensor(entry, &found) ? CB_OK : damaged(context, source, name));
        cb_catalog_add(&catalog, name, &found.array.extents);
        end = found.end > end ? found.end : end;
    }
    CB_TRY(cb_catalog_choose(context, &catalog, &name));
    if (!parse_tensor(json_object_get(header, name), &found)) {
        return cb_catalog_refuse(context, &catalog, name, "not there");
    }
    if (!parse_type(found.type, &found.array.number)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s: '%s' is of the type %s, which critbatch does not read; save it as F32",
                       source->path, name, found.type);
    }
    found.array.bytes_before = found.start;
    found.array.bytes_after = end - found.end;
    CB_TRY(cb_extents_apply(context, &found.array.extents, source));
    if ((double)source->rows * (double)source->columns * (double)found.array.number.size !=
        (double)(found.end - found.start)) {
        return damaged(context, source, name);
    }
    CB_TRY(cb_array_open(context, source, &found.array));
    cb_catalog_note_guess(&catalog);
    return CB_OK;
}

static cb_status open_safetensors(cb_context *context, cb_source *source) {
    char word[sizeof(uint64_t)];
    CB_TRY(cb_array_read_header(context, source, word, sizeof word));
    const size_t length = cb_stored_size(word);
    char *text = CB_TAKE(&source->pool, char, length);
    CB_TRY(cb_pool_check(context, &source->pool, "a safetensors header"));
    CB_TRY(cb_array_read_header(context, source, text, length));
    json_error_t error;
    json_t *header = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);
    const cb_status status = header == NULL ? damaged(context, source, error.text)
                                            : open_tensor(context, source, header);
    json_decref(header);
    return status;
}

const cb_format cb_format_safetensors = {.name = "safetensors",
                                         .has_datasets = true,
                                         .recognise = recognise,
                                         .open = open_safetensors,
                                         .read = cb_array_read};
