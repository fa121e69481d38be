/* From what the user set to the options that take effect. Local. */
#ifndef CB_OPTIONS_SETTLE_H
#define CB_OPTIONS_SETTLE_H

#include "options/options.h"

/* Makes `record` anew from `given` and the defaults, and fills every member from it. */
cb_status cb_settle_options(cb_context *context, cb_options *options);

/* Options of which none is given. They must be settled before use, and released. */
void cb_start_options(cb_options *options, cb_command command);
void cb_release_options(cb_options *options);

#endif
