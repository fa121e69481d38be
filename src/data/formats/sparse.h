/* A sparse matrix that is stored as three arrays, the way SciPy and MATLAB keep it. */
#ifndef CB_DATA_FORMATS_SPARSE_H
#define CB_DATA_FORMATS_SPARSE_H

#include "data/formats/sink.h"

typedef enum cb_sparse_layout {
    CB_CSR,
    CB_CSC,
    CB_BSR,
    CB_COO,
    CB_DIA,
    CB_SPARSE_LAYOUTS
} cb_sparse_layout;

typedef enum cb_sparse_part {
    CB_VALUES,
    CB_INNER, /* `indices`; the columns of COO; the offsets of DIA */
    CB_OUTER, /* `indptr`; the rows of COO */
    CB_SPARSE_PARTS
} cb_sparse_part;

typedef struct cb_sparse {
    cb_sparse_layout layout;
    int64_t lengths[CB_SPARSE_PARTS];
    int64_t height; /* of the values that share an inner index: a block of BSR, a diagonal of */
    int64_t width;  /* DIA, and else one value */
} cb_sparse;

/* Local. The layout whose name begins `stated`. Where none is stated, CSR or CSC if only one fits
 * the shape. Else CB_SPARSE_LAYOUTS. */
cb_sparse_layout cb_sparse_find_layout(const char *stated, const uint64_t shape[2], int64_t outer);

/* Local. Reads a stretch of a part, which has it. Indices come as doubles too. */
typedef cb_status (*cb_part_reader)(void *file, cb_sparse_part part, int64_t first, size_t count,
                                    double *values);

/* Local. Ends `open` for a source that has its shape. */
cb_status cb_sparse_open(cb_context *context, cb_source *source, const cb_sparse *matrix);

/* Collective. A cell that is given twice has the sum, as in SciPy. */
cb_status cb_sparse_read(cb_sink *sink, const cb_sparse *matrix, cb_part_reader read, void *file);

#endif
