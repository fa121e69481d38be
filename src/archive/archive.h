/* The result tree to and from HDF5. Nothing here is collective: one rank reads and writes. */
#ifndef CB_ARCHIVE_ARCHIVE_H
#define CB_ARCHIVE_ARCHIVE_H

#include "base/context.h"

enum {
    CB_ARCHIVE_FORMAT_VERSION = 1
};

/* The sole right to write one archive. */
typedef struct cb_archive_writer cb_archive_writer;

/* Takes the lock, proves that the folder can be written and clears what a dead writer left. An
 * existing file is refused unless `may_exist`; it is not touched until the first commit. */
cb_status cb_archive_claim(cb_context *context, const char *path, bool may_exist,
                           cb_archive_writer **writer);

/* Replaces the archive with `tree`, whole or not at all. */
cb_status cb_archive_commit(cb_context *context, cb_archive_writer *writer, const cb_node *tree);

/* Gives up the lock. Harmless on NULL. */
void cb_archive_release(cb_archive_writer **writer);

/* The tree that was committed, with its nulls, order and marks. Refuses a damaged or foreign file
 * and a newer format, and changes nothing. */
cb_status cb_archive_read(cb_context *context, const char *path, cb_node **tree);

/* Whether the path is a regular file that has HDF5's signature where an archive has it. */
bool cb_starts_as_hdf5(const char *path);

/* Whether to read the entry `key` of `parent`, which holds what has been read of it so far. */
typedef bool cb_entry_filter(const cb_node *parent, const char *key);

/* The same, but only the `wanted` entries, which is far quicker. The checksum of the texts is for
 * all of them together, and so is not checked. */
cb_status cb_archive_read_part(cb_context *context, const char *path, cb_entry_filter *wanted,
                               cb_node **tree);

#endif
