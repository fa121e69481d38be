/* What writing and reading an archive agree on. Private to this folder.
 *
 * HDF5 has no null, no order among attributes and datasets, and cannot tell an empty list from an
 * empty object. So that the groups can stay plain, one dataset, the outline, names every node in
 * order as "DEPTH KIND KEY", with a * after the kind of a node that JSON leaves out. */
#ifndef CB_ARCHIVE_LAYOUT_H
#define CB_ARCHIVE_LAYOUT_H

#include "archive/archive.h"

#include <hdf5.h>

#define CB_FORMAT_KEY "format"
#define CB_FORMAT_NAME "critbatch"
#define CB_VERSION_KEY "format_version"
#define CB_OUTLINE_KEY "outline"
#define CB_DESCRIPTION_KEY "description"

/* HDF5 checksums its headers, and with them our numbers, but not the heap that holds strings. This
 * attribute is the sum of cb_text_hash over the tree's texts and the outline's. */
#define CB_TEXT_SUM_KEY "text_checksum"

/* How values lie in memory, and in the file. */
typedef struct cb_value_types {
    hid_t text;
    hid_t boolean; /* the enumeration that h5py reads as a bool */
} cb_value_types;

cb_value_types cb_value_types_open(void);
void cb_value_types_close(cb_value_types *types);

/* The type of a scalar of `kind`, or of an array's elements. */
hid_t cb_value_type(const cb_value_types *types, cb_kind kind);

const char *cb_kind_word(cb_kind kind);

uint64_t cb_text_hash(const char *text);

/* An address or a size as an HDF5 file holds it. */
uint64_t cb_stored_size(const char *bytes);

/* Builds the whole file in memory, where no write can fail half way. HDF5 tries to open `name`,
 * which should therefore not exist. The caller frees `*image`. */
bool cb_encode_tree(const cb_node *tree, const char *name, void **image, size_t *size);

/* Fills `tree` from an open archive; `wanted` may be NULL for all. False, with `place` set to the
 * key, where a part of it cannot be read. */
bool cb_decode_tree(hid_t file, cb_entry_filter *wanted, cb_node *tree, uint64_t *text_sum,
                    char *place, size_t place_size);

/* Opens a file to read without a lock, since some cluster file systems have none. A failure's cause
 * is left on HDF5's error stack. */
hid_t cb_open_unlocked(const char *path);

/* Reads a scalar attribute, converting it to `type`. */
bool cb_read_attribute(hid_t owner, const char *name, hid_t type, void *value);

#endif
