/* What the readers of HDF5 and of MATLAB v7.3 share. Only what says so is collective. */
#ifndef CB_DATA_FORMATS_HDF5_FILE_H
#define CB_DATA_FORMATS_HDF5_FILE_H

#include "data/formats/hdf5_object.h"

/* Whether the head has HDF5's signature, at the start or behind a user block. */
bool cb_hdf5_has_signature(const char *head, size_t size);

/* A format's `open`: picks the variable that the user named, or the only one that can be meant. */
cb_status cb_hdf5_open(cb_context *context, cb_source *source, const cb_hdf5_dialect *dialect);

/* A format's `read`. Collective. */
cb_status cb_hdf5_read(cb_context *context, cb_source *source, cb_sink *sink);

#endif
