/* IDX, the format of MNIST: two zero bytes, a type code, the number of dimensions, their sizes in
 * 32 bits, and the values. Everything is big-endian. */
#include "data/formats/array.h"

/* Of size 0 for a code that IDX does not have. */
static cb_number_type number_type(unsigned char code) {
    static const cb_number_type types[] = {
        [0x08] = {CB_NUMBER_UNSIGNED, true, 1}, [0x09] = {CB_NUMBER_SIGNED, true, 1},
        [0x0B] = {CB_NUMBER_SIGNED, true, 2},   [0x0C] = {CB_NUMBER_SIGNED, true, 4},
        [0x0D] = {CB_NUMBER_FLOAT, true, 4},    [0x0E] = {CB_NUMBER_FLOAT, true, 8}};
    return types[code < CB_LENGTH(types) ? code : 0];
}

static bool is_magic(const unsigned char *magic) {
    return magic[0] == 0 && magic[1] == 0 && number_type(magic[2]).size > 0 && magic[3] > 0 &&
           magic[3] <= CB_MAX_DIMENSIONS;
}

static bool recognise(const cb_source *source, const char *head, size_t size) {
    (void)source;
    return size >= 4 && is_magic((const unsigned char *)head);
}

static cb_status open_idx(cb_context *context, cb_source *source) {
    unsigned char word[4];
    CB_TRY(cb_array_read_header(context, source, word, sizeof word));
    if (!is_magic(word)) {
        return cb_fail(context, CB_ERROR_INPUT, "%s changed while it was read", source->path);
    }
    cb_array array = {.number = number_type(word[2]), .extents.count = word[3]};
    for (size_t d = 0; d < array.extents.count; d++) {
        CB_TRY(cb_array_read_header(context, source, word, sizeof word));
        for (size_t i = 0; i < sizeof word; i++) {
            array.extents.sizes[d] = array.extents.sizes[d] << 8 | word[i];
        }
    }
    return cb_array_open(context, source, &array);
}

const cb_format cb_format_idx = {
    .name = "IDX", .recognise = recognise, .open = open_idx, .read = cb_array_read};
