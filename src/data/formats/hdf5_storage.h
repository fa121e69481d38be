/* Whether an HDF5 dataset's values are all there. For those that are not, HDF5 gives the fill value
 * and reports nothing. */
#ifndef CB_DATA_FORMATS_HDF5_STORAGE_H
#define CB_DATA_FORMATS_HDF5_STORAGE_H

#include "data/formats/hdf5_object.h"

/* Local. Refuses a dataset with a missing filter or a missing virtual source, and warns of parts
 * that were never written. */
cb_status cb_hdf5_check(cb_context *context, const cb_source *source, hid_t dataset);

#endif
