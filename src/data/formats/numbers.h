/* Binary numbers as files hold them, and their widening to the types of rows. All local. */
#ifndef CB_DATA_FORMATS_NUMBERS_H
#define CB_DATA_FORMATS_NUMBERS_H

#include "kernels/rows.h"
#include "util/text.h"

#include <stdbool.h>

typedef enum cb_number_kind {
    CB_NUMBER_BOOL,
    CB_NUMBER_UNSIGNED,
    CB_NUMBER_SIGNED,
    CB_NUMBER_FLOAT,
    CB_NUMBER_BFLOAT /* the upper half of a float */
} cb_number_kind;

typedef struct cb_number_type {
    cb_number_kind kind;
    bool is_big_endian;
    size_t size;
} cb_number_type;

/* Whether cb_numbers_decode knows the type. */
bool cb_number_is_known(cb_number_type type);

/* "uint8", "float64". */
cb_phrase cb_number_name(cb_number_type type);

/* The narrowest row type that holds every value; double for those that none does. */
cb_row_type cb_number_row_type(cb_number_type type);

/* Whether the file's bytes are already values of that row type. */
bool cb_number_is_native(cb_number_type type);

/* Turns `count` numbers into values of their row type. Overwrites `bytes`. */
void cb_numbers_decode(cb_number_type type, unsigned char *bytes, size_t count, void *values);

#endif
