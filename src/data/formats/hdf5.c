/* HDF5: any numeric dataset, with one row for each first index. */
#include "data/formats/hdf5_file.h"

static bool recognise(const cb_source *source, const char *head, size_t size) {
    (void)source;
    return cb_hdf5_has_signature(head, size);
}

static cb_status read_dataset(cb_context *context, cb_source *source, hid_t dataset,
                              cb_sink *sink) {
    return cb_hdf5_read_dense(context, source, dataset, false, sink);
}

static cb_status open_hdf5(cb_context *context, cb_source *source) {
    static const cb_hdf5_dialect dialect = {.noun = "dataset",
                                            .inspect = cb_hdf5_inspect,
                                            .check = cb_hdf5_check,
                                            .read = read_dataset};
    return cb_hdf5_open(context, source, &dialect);
}

const cb_format cb_format_hdf5 = {.name = "HDF5",
                                  .has_datasets = true,
                                  .recognise = recognise,
                                  .open = open_hdf5,
                                  .read = cb_hdf5_read};
