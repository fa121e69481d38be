/* The shell line that repeats the work of a result. Local. */
#ifndef CB_OPTIONS_REPEAT_H
#define CB_OPTIONS_REPEAT_H

#include "base/context.h"

#include <stdio.h>

/* The line has the settings, the data and the tags, with whole paths. It ends with options, so that
 * more can be added. A refusal gives only its cause. */
cb_status cb_write_repeat(cb_context *context, FILE *stream, const cb_node *result);

#endif
