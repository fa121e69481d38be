/* The names of a dataset's columns or classes, as the Python package and critbatch-convert give
 * them: an attribute with a string of fixed length for each. */
#ifndef CB_DATA_FORMATS_HDF5_NAMES_H
#define CB_DATA_FORMATS_HDF5_NAMES_H

#include "data/formats/hdf5_object.h"

/* Local. Gives the source the names that its dataset or sparse group has, if any. */
cb_status cb_hdf5_find_names(cb_context *context, cb_source *source, hid_t object);

#endif
