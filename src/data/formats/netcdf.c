#include "data/formats/netcdf.h"

#include "archive/layout.h"
#include "data/shard.h"

#include <math.h>
#include <strings.h>

static void add_marks(cb_packing *packing, hid_t dataset, const char *name) {
    const hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute);
    const size_t count = (size_t)H5Sget_simple_extent_npoints(space);
    if (count <= CB_LENGTH(packing->marks) - packing->mark_count &&
        H5Aread(attribute, H5T_NATIVE_DOUBLE, packing->marks + packing->mark_count) >= 0) {
        packing->mark_count += count;
    }
    H5Sclose(space);
    H5Aclose(attribute);
}

void cb_packing_find(cb_source *source, hid_t dataset) {
    cb_hdf5_choice *choice = source->state;
    const cb_number_type number = choice->variable.number;
    cb_packing *packing = &choice->packing;
    packing->scale = 1;
    cb_read_attribute(dataset, "scale_factor", H5T_NATIVE_DOUBLE, &packing->scale);
    cb_read_attribute(dataset, "add_offset", H5T_NATIVE_DOUBLE, &packing->offset);
    if (number.kind == CB_NUMBER_SIGNED &&
        strcasecmp(cb_hdf5_text(dataset, "_Unsigned").text, "true") == 0) {
        packing->wrap = ldexp(1, 8 * (int)number.size);
    }
    add_marks(packing, dataset, "_FillValue");
    /* Without that, NetCDF has a default for each type but bytes, and makes it HDF5's. */
    const hid_t properties = H5Dget_create_plist(dataset);
    if (packing->mark_count == 0 && number.size > 1 &&
        H5Aexists(dataset, "_Netcdf4Coordinates") > 0 &&
        H5Pget_fill_value(properties, H5T_NATIVE_DOUBLE, packing->marks) >= 0) {
        packing->mark_count = packing->marks[0] != 0;
    }
    H5Pclose(properties);
    add_marks(packing, dataset, "missing_value");
    for (size_t k = 0; k < packing->mark_count && source->type == CB_ROWS_FLOAT; k++) {
        packing->marks[k] = (float)packing->marks[k]; /* which may be of a wider type */
    }
    packing->applies = packing->mark_count > 0;
    if (packing->scale != 1 || packing->offset != 0 || packing->wrap != 0) {
        packing->applies = true;
        source->type = CB_ROWS_DOUBLE;
        cb_text_append(source->note, CB_NOTE_SIZE, ", times %g plus %g", packing->scale,
                       packing->offset);
    } else if (packing->applies && source->type == CB_ROWS_BYTE) {
        source->type = CB_ROWS_FLOAT;
    }
}

void cb_unpack(const cb_source *source, void *values, size_t count) {
    const cb_packing *packing = &((const cb_hdf5_choice *)source->state)->packing;
    for (size_t i = 0; packing->applies && i < count; i++) {
        const double stored = cb_value_at(source->type, values, i);
        double value =
            (stored < 0 ? stored + packing->wrap : stored) * packing->scale + packing->offset;
        for (size_t k = 0; k < packing->mark_count; k++) {
            value = stored == packing->marks[k] ? NAN : value;
        }
        if (source->type == CB_ROWS_FLOAT) {
            ((float *)values)[i] = (float)value;
        } else {
            ((double *)values)[i] = value;
        }
    }
}
