/* Whether a command may go on from an archive. Local. */
#ifndef CB_STUDY_RESUME_H
#define CB_STUDY_RESUME_H

#include "base/context.h"
#include "study/options.h"

/* Raise this when the meaning of anything under /resume changes. */
enum {
    CB_RESUME_VERSION = 1
};

/* Fills a new result's `options`, with `defaults` naming the settings that the data will decide. */
void cb_record_options(const cb_options *options, cb_node *recorded);

/* Refuses another command, other settings, and state that this version did not write. */
cb_status cb_check_resumed_options(cb_context *context, const cb_options *options,
                                   const cb_node *archived);

cb_status cb_check_resumed_data(cb_context *context, const cb_options *options,
                                const cb_node *archived, const cb_node *data);

#endif
