/* The attributes by which NetCDF-4, and other HDF5 files after it, pack values and mark gaps. */
#ifndef CB_DATA_FORMATS_NETCDF_H
#define CB_DATA_FORMATS_NETCDF_H

#include "data/formats/hdf5_object.h"

/* Local. Finds the chosen dataset's packing, and widens the source's type for it. */
void cb_packing_find(cb_source *source, hid_t dataset);

/* Local. In place, on values of the source's type. */
void cb_unpack(const cb_source *source, void *values, size_t count);

#endif
