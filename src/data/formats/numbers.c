#include "data/formats/numbers.h"

#include <math.h>
#include <string.h>

static const bool HOST_IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

bool cb_number_is_known(cb_number_type type) {
    const size_t size = type.size;
    const bool is_word = size == 2 || size == 4 || size == 8;
    return type.kind == CB_NUMBER_BOOL     ? size == 1
           : type.kind == CB_NUMBER_BFLOAT ? size == 2
           : type.kind == CB_NUMBER_FLOAT  ? is_word || size == sizeof(long double)
                                           : is_word || size == 1;
}

cb_phrase cb_number_name(cb_number_type type) {
    static const char *const kinds[] = {"bool", "uint", "int", "float", "bfloat"};
    cb_phrase name = {""};
    cb_text_append(name.text, sizeof name.text, "%s", kinds[type.kind]);
    if (type.kind != CB_NUMBER_BOOL) {
        cb_text_append(name.text, sizeof name.text, "%zu", 8 * type.size);
    }
    return name;
}

cb_row_type cb_number_row_type(cb_number_type type) {
    if (type.size == 1 && type.kind != CB_NUMBER_SIGNED) {
        return CB_ROWS_BYTE;
    }
    return type.size <= (type.kind == CB_NUMBER_FLOAT ? 4 : 2) ? CB_ROWS_FLOAT : CB_ROWS_DOUBLE;
}

bool cb_number_is_native(cb_number_type type) {
    if (type.kind == CB_NUMBER_FLOAT) {
        return type.is_big_endian == HOST_IS_BIG_ENDIAN &&
               (type.size == sizeof(float) || type.size == sizeof(double));
    }
    return type.kind == CB_NUMBER_UNSIGNED && type.size == 1;
}

static void reverse_each(unsigned char *bytes, size_t count, size_t size) {
    for (unsigned char *number = bytes; number < bytes + count * size; number += size) {
        for (size_t i = 0; i < size / 2; i++) {
            const unsigned char low = number[i];
            number[i] = number[size - 1 - i];
            number[size - 1 - i] = low;
        }
    }
}

/* IEEE 754 binary16: a sign, 5 bits of exponent with a bias of 15, and 10 of fraction. */
static double half_value(uint16_t bits) {
    const unsigned exponent = bits >> 10 & 31U;
    const unsigned fraction = bits & 1023U;
    const double magnitude = exponent == 0   ? fraction * 0x1p-24
                             : exponent < 31 ? (1024 + fraction) * 0x1p-25 * (1U << exponent)
                             : fraction == 0 ? INFINITY
                                             : NAN;
    return bits >> 15 ? -magnitude : magnitude;
}

static double float_at(const void *numbers, size_t size, size_t i) {
    return size == 2   ? half_value(((const uint16_t *)numbers)[i])
           : size == 4 ? ((const float *)numbers)[i]
           : size == 8 ? ((const double *)numbers)[i]
                       : (double)((const long double *)numbers)[i];
}

static double bfloat_at(const void *numbers, size_t i) {
    const union {
        uint32_t bits;
        float value;
    } wide = {(uint32_t)((const uint16_t *)numbers)[i] << 16};
    return wide.value;
}

static double signed_at(const void *numbers, size_t size, size_t i) {
    return size == 1   ? ((const int8_t *)numbers)[i]
           : size == 2 ? ((const int16_t *)numbers)[i]
           : size == 4 ? ((const int32_t *)numbers)[i]
                       : (double)((const int64_t *)numbers)[i];
}

static double unsigned_at(const void *numbers, size_t size, size_t i) {
    return size == 2   ? ((const uint16_t *)numbers)[i]
           : size == 4 ? ((const uint32_t *)numbers)[i]
                       : (double)((const uint64_t *)numbers)[i];
}

void cb_numbers_decode(cb_number_type type, unsigned char *bytes, size_t count, void *values) {
    const cb_row_type row_type = cb_number_row_type(type);
    if (row_type == CB_ROWS_BYTE) {
        for (size_t i = 0; i < count; i++) {
            ((uint8_t *)values)[i] = type.kind == CB_NUMBER_BOOL ? bytes[i] != 0 : bytes[i];
        }
        return;
    }
    if (type.is_big_endian != HOST_IS_BIG_ENDIAN) {
        reverse_each(bytes, count, type.size);
    }
    for (size_t i = 0; i < count; i++) {
        const double value = type.kind == CB_NUMBER_FLOAT    ? float_at(bytes, type.size, i)
                             : type.kind == CB_NUMBER_BFLOAT ? bfloat_at(bytes, i)
                             : type.kind == CB_NUMBER_SIGNED ? signed_at(bytes, type.size, i)
                                                             : unsigned_at(bytes, type.size, i);
        if (row_type == CB_ROWS_FLOAT) {
            ((float *)values)[i] = (float)value;
        } else {
            ((double *)values)[i] = value;
        }
    }
}
