/* A sparse matrix as an HDF5 group of three vectors. */
#ifndef CB_DATA_FORMATS_HDF5_SPARSE_H
#define CB_DATA_FORMATS_HDF5_SPARSE_H

#include "data/formats/hdf5_object.h"

/* Local. Sets the type and the lengths of a variable that has its `parts`. Returns as `inspect`
 * does. */
const char *cb_hdf5_inspect_parts(hid_t group, cb_variable *variable);

/* Local. */
cb_status cb_hdf5_open_sparse(cb_context *context, cb_source *source, hid_t group);

/* Collective. */
cb_status cb_hdf5_read_sparse(hid_t group, cb_sink *sink);

#endif
