/* What the readers of HDF5 and of MATLAB v7.3 share. Every rank opens the file for itself with the
 * serial library, so nothing here is collective. */
#ifndef CB_DATA_FORMATS_HDF5_FILE_H
#define CB_DATA_FORMATS_HDF5_FILE_H

#include "data/formats/array.h"

#include <hdf5.h>

/* A numeric array in a file, as its format sees it. */
typedef struct cb_variable {
    cb_extents extents; /* rows first */
    cb_number_type number;
    bool is_sparse;
} cb_variable;

/* Where the formats differ. */
typedef struct cb_hdf5_dialect {
    const char *noun; /* "dataset" */

    /* Fills `variable` and returns NULL, or else says what the object is: "text". */
    const char *(*inspect)(hid_t object, cb_variable *variable);

    /* Whether a path belongs to the format's own bookkeeping; may be NULL. */
    bool (*is_hidden)(const char *path);

    /* Ends `open` for the chosen object: refuses what cannot be read faithfully. */
    cb_status (*check)(cb_context *context, cb_source *source, hid_t object);

    /* May communicate. */
    cb_status (*read)(cb_context *context, cb_source *source, hid_t object, cb_sink *sink);
} cb_hdf5_dialect;

/* A source's state. */
typedef struct cb_hdf5_choice {
    const cb_hdf5_dialect *dialect;
    const char *name;
    cb_variable variable;
} cb_hdf5_choice;

/* Whether the head has HDF5's signature, at the start or behind a user block. */
bool cb_hdf5_has_signature(const char *head, size_t size);

/* A format's `open`: picks the variable that the user named, or the only one that can be meant. */
cb_status cb_hdf5_open(cb_context *context, cb_source *source, const cb_hdf5_dialect *dialect);

/* A format's `read`. Collective. */
cb_status cb_hdf5_read(cb_context *context, cb_source *source, cb_sink *sink);

/* Fails with the innermost cause on HDF5's error stack, so call it straight after the failure. */
cb_status cb_hdf5_fail(cb_context *context, const cb_source *source);

/* In hdf5_dataset.c. */

/* A dialect's `inspect` for plain datasets. */
const char *cb_hdf5_inspect(hid_t object, cb_variable *variable);

/* A dialect's `check` for plain datasets: refuses a missing filter or a missing virtual source. */
cb_status cb_hdf5_check(cb_context *context, cb_source *source, hid_t dataset);

/* Reads the sink's rows, which lie along the dataset's first dimension or else along its last. */
cb_status cb_hdf5_read_dense(cb_context *context, const cb_source *source, hid_t dataset,
                             bool is_transposed, cb_sink *sink);

#endif
