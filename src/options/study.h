/* The options of a study, shared out among the commands that it runs. Local. */
#ifndef CB_OPTIONS_STUDY_H
#define CB_OPTIONS_STUDY_H

#include "options/options.h"

typedef enum cb_study_part {
    CB_STUDY_SWEEP, /* or the prediction in its place */
    CB_STUDY_SCALE,
    CB_STUDY_PLAN,
    CB_STUDY_PARTS
} cb_study_part;

typedef struct cb_study {
    cb_options parts[CB_STUDY_PARTS];
    const char *archives[CB_STUDY_PARTS]; /* the parts' outputs */
} cb_study;

/* `options` must have an output. Release the study whatever the status. */
cb_status cb_split_study(cb_context *context, const cb_options *options, cb_study *study);
void cb_release_study(cb_study *study);

#endif
