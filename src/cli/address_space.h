/* `ulimit -v` and `ulimit -d`, for libraries that hang or crash when they run into them.
 * These functions may be called before any library's constructor has run. */
#ifndef CB_CLI_ADDRESS_SPACE_H
#define CB_CLI_ADDRESS_SPACE_H

#include <stdbool.h>
#include <stddef.h>

bool cb_is_address_space_limited(void);

/* Exits with a message unless there is room for `mebibytes` more, and for the stacks of `threads`
 * new threads. */
void cb_require_address_space(size_t mebibytes, size_t threads, const char *purpose);

#endif
