/* Replacing a file so that it is always whole. Local. Those that return an int give an errno. */
#ifndef CB_BASE_FILES_H
#define CB_BASE_FILES_H

#include <critbatch/status.h>

#include <limits.h>
#include <stddef.h>

/* Whose fault it is that a path cannot be written: the machine's, or the user's who chose it. */
cb_status cb_status_of_errno(int cause);

/* Of the part of `path` up to and with its last slash. */
size_t cb_folder_length(const char *path);

/* Makes `target` the file behind any symbolic links, which need not exist yet. */
int cb_follow_links(char target[PATH_MAX]);

/* Writes a `draft` that must not exist, syncs it, and renames it to `target`, whose permissions it
 * takes. A failure leaves the old target and no draft. A link would be replaced, not followed. */
int cb_replace_file(const char *target, const char *draft, const void *bytes, size_t size);

#endif
