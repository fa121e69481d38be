/* The header of NumPy's .npy, which also begins each member of an .npz archive. All local. */
#ifndef CB_DATA_FORMATS_NPY_H
#define CB_DATA_FORMATS_NPY_H

#include "data/formats/array.h"

typedef struct cb_npy_header {
    cb_array array;
    char code;    /* NumPy's letter for the kind of value: 'f', or 'O' for a pickle */
    bool is_real; /* if not, the array's `number` means nothing */
} cb_npy_header;

/* Reads from the start of the source's stream up to the first value. */
cb_status cb_npy_read_header(cb_context *context, cb_source *source, cb_npy_header *header);

/* Reads the header and opens the array, which must be of real numbers. */
cb_status cb_npy_open(cb_context *context, cb_source *source);

#endif
