/* The rows of one dense HDF5 dataset, by hyperslab. */
#ifndef CB_DATA_FORMATS_HDF5_DATASET_H
#define CB_DATA_FORMATS_HDF5_DATASET_H

#include "data/formats/hdf5_object.h"

/* Local. Reads the sink's rows. */
cb_status cb_hdf5_read_dense(cb_context *context, const cb_source *source, hid_t dataset,
                             cb_sink *sink);

#endif
