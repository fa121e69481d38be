#include "data/formats/text/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

__extension__ typedef unsigned __int128 uint128;

enum {
    WORD_DIGITS = 19,         /* that always fit 64 bits */
    EXACT_POWER_OF_TEN = 22,  /* the last that a double holds */
    EXACT_POWER_OF_FIVE = 27, /* the last that 63 bits hold */
    /* A point halfway between two doubles has at most 767 significant digits. */
    DECISIVE_DIGITS = 780
};

static const double powers_of_ten[EXACT_POWER_OF_TEN + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static const uint64_t powers_of_five[EXACT_POWER_OF_FIVE + 1] = {1,
                                                                 5,
                                                                 25,
                                                                 125,
                                                                 625,
                                                                 3125,
                                                                 15625,
                                                                 78125,
                                                                 390625,
                                                                 1953125,
                                                                 9765625,
                                                                 48828125,
                                                                 244140625,
                                                                 1220703125,
                                                                 6103515625,
                                                                 30517578125,
                                                                 152587890625,
                                                                 762939453125,
                                                                 3814697265625,
                                                                 19073486328125,
                                                                 95367431640625,
                                                                 476837158203125,
                                                                 2384185791015625,
                                                                 11920928955078125,
                                                                 59604644775390625,
                                                                 298023223876953125,
                                                                 1490116119384765625,
                                                                 7450580596923828125};

static double power_of_two(int exponent) {
    const uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* digits / 10^places by one exact division. The quotient has 62 or 63 bits, and its last bit also
 * stands for the remainder, so the conversion to 53 bits is the only rounding. */
static double divide_exactly(uint64_t digits, int places) {
    const uint64_t divisor = powers_of_five[places];
    const int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(divisor);
    const uint128 dividend = (uint128)digits << shift;
    const uint64_t quotient = (uint64_t)(dividend / divisor);
    const bool inexact = (uint128)quotient * divisor != dividend;
    return (double)(int64_t)(quotient | inexact) * power_of_two(-shift - places);
}

/* digits · 10^exponent, where that takes a single rounding. */
static inline bool scale_exactly(uint64_t digits, int64_t exponent, double *value) {
    const int64_t places = exponent < 0 ? -exponent : exponent;
    if (digits <= UINT64_C(1) << 53 && places <= EXACT_POWER_OF_TEN) {
        /* Both operands are exact (Clinger, "How to read floating point numbers accurately"). */
        const double exact = (double)(int64_t)digits;
        *value = exponent < 0 ? exact / powers_of_ten[places] : exact * powers_of_ten[places];
    } else if (digits == 0) {
        *value = 0;
    } else if (places > EXACT_POWER_OF_FIVE) {
        return false;
    } else if (exponent < 0) {
        *value = divide_exactly(digits, (int)places);
    } else {
        *value = (double)((uint128)digits * powers_of_five[places]) * power_of_two((int)places);
    }
    return true;
}

/* The rare rest. strtod gets the digits without their mark, so the locale has no say. */
static double scale_slowly(cb_span digits, int64_t exponent) {
    char text[DECISIVE_DIGITS + 32] = "0";
    size_t used = 1;
    bool cut_non_zero = false;
    for (const char *at = digits.at; at < digits.end; at++) {
        if (!cb_is_digit(*at) || (used == 1 && *at == '0')) {
            continue;
        }
        if (used < DECISIVE_DIGITS) {
            text[used++] = *at;
        } else {
            cut_non_zero |= *at != '0';
            exponent++;
        }
    }
    snprintf(text + used, sizeof text - used, "%de%lld", cut_non_zero, (long long)exponent - 1);
    return strtod(text, NULL);
}

/* The value of eight bytes, if all are digits: pairs, then fours, are joined side by side. */
static inline bool read_eight_digits(const char *at, uint64_t *value) {
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    uint64_t word;
    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    word ^= '0' * each_byte;
    if (((word | (word + 6 * each_byte)) & 0xF0 * each_byte) != 0) {
        return false;
    }
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    *value = (word * 10000 + (word >> 32)) & UINT32_MAX;
    return true;
}

/* Appends a run of digits to `digits`, which wraps round if there are too many. */
static inline const char *append_digits(const char *at, const char *end, uint64_t *digits) {
    for (; at < end && cb_is_digit(*at); at++) {
        *digits = *digits * 10 + (uint64_t)(*at - '0');
    }
    return at;
}

static inline const char *scan_exponent(const char *at, const char *end, int64_t *exponent) {
    if (at == end || (*at != 'e' && *at != 'E' && *at != 'd' && *at != 'D')) {
        return at;
    }
    const char *digits = at + 1;
    const bool negative = digits < end && *digits == '-';
    digits += negative || (digits < end && *digits == '+');
    int64_t size = 0;
    const char *after = cb_scan_count(digits, end, &size);
    if (after == NULL) {
        return at;
    }
    size = size < INT64_MAX / 2 ? size : INT64_MAX / 2;
    *exponent += negative ? -size : size;
    return after;
}

static size_t significant_digits(cb_span digits) {
    size_t count = 0;
    for (const char *at = digits.at; at < digits.end; at++) {
        count += cb_is_digit(*at) && (count > 0 || *at != '0');
    }
    return count;
}

__attribute__((always_inline)) static inline const char *
scan_number(const char *at, const char *end, char mark, double *value) {
    if (at == end) {
        return NULL;
    }
    const bool negative = *at == '-';
    at += negative | (*at == '+');

    uint64_t digits = 0;
    int64_t exponent = 0;
    cb_span written = {at, append_digits(at, end, &digits)};
    size_t count = cb_span_size(written);
    /* "5." is a number, but "5," is one and a comma. */
    if (written.end < end && *written.end == mark &&
        (mark == '.' || (end - written.end > 1 && cb_is_digit(written.end[1])))) {
        const char *fraction = written.end + 1;
        uint64_t eight = 0;
        for (at = fraction; end - at >= 8 && read_eight_digits(at, &eight); at += 8) {
            digits = digits * 100000000 + eight;
        }
        written.end = append_digits(at, end, &digits);
        exponent = fraction - written.end;
        count += (size_t)-exponent;
    }
    if (count == 0) {
        return NULL;
    }
    at = scan_exponent(written.end, end, &exponent);

    const bool fits = count <= WORD_DIGITS || significant_digits(written) <= WORD_DIGITS;
    double size = 0;
    if (!fits || !scale_exactly(digits, exponent, &size)) {
        size = scale_slowly(written, exponent);
    }
    /* A product, since a branch on the sign of random data is mispredicted half the time. */
    *value = size * (1 - 2 * negative);
    return at;
}

const char *cb_scan_number(const char *at, const char *end, char mark, double *value) {
    return scan_number(at, end, mark, value);
}

size_t cb_scan_numbers(cb_span *text, char mark, char delimiter, double *values, size_t most) {
    const char *at = text->at;
    const char *end = text->end;
    size_t count = 0;
    for (; count < most; count++) {
        while (at < end && *at == ' ') {
            at++;
        }
        double value = 0;
        const char *after = scan_number(at, end, mark, &value);
        if (after == NULL || after == end || *after != delimiter || isinf(value)) {
            break;
        }
        values[count] = value;
        at = after + 1;
    }
    text->at = at;
    return count;
}

const char *cb_scan_count(const char *at, const char *end, int64_t *count) {
    uint64_t digits = 0;
    const cb_span written = {at, append_digits(at, end, &digits)};
    const bool fits =
        cb_span_size(written) <= WORD_DIGITS || significant_digits(written) <= WORD_DIGITS;
    *count = fits && digits < INT64_MAX ? (int64_t)digits : INT64_MAX;
    return written.end > at ? written.end : NULL;
}
