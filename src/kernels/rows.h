/* Rows as they lie in memory, in the type that the file gave them. */
#ifndef CB_KERNELS_ROWS_H
#define CB_KERNELS_ROWS_H

#include <stddef.h>
#include <stdint.h>

typedef enum cb_row_type {
    CB_ROWS_BYTE, /* uint8_t */
    CB_ROWS_FLOAT,
    CB_ROWS_DOUBLE,
    CB_ROWS_SPARSE /* doubles in CSR form */
} cb_row_type;

typedef struct cb_rows {
    cb_row_type type;
    size_t count;
    size_t columns;
    void *values;      /* dense: count × columns, row after row with no padding */
    size_t *starts;    /* sparse: row i has the entries from starts[i] up to starts[i + 1] */
    uint32_t *indices; /* sparse: each entry's column, rising within a row */
} cb_rows;

/* The bytes of one stored value. */
static inline size_t cb_row_value_size(cb_row_type type) {
    return type == CB_ROWS_BYTE ? 1 : type == CB_ROWS_FLOAT ? sizeof(float) : sizeof(double);
}

#endif
