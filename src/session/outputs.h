/* Checks that keep a command's outputs from destroying its inputs, or each other. Local. */
#ifndef CB_SESSION_OUTPUTS_H
#define CB_SESSION_OUTPUTS_H

#include "options/options.h"

/* Refuses an archive or a job script that is also an input. */
cb_status cb_protect_inputs(cb_context *context, const cb_options *options);

/* Refuses a --sbatch that cannot be written, that exists without --force, or that is one of the
 * `archives` to be written. It leaves no file behind. */
cb_status cb_check_job_path(cb_context *context, const cb_options *options, cb_names archives);

/* Removes the regular file that `path` leads to, through any links. */
void cb_remove_file(const char *path);

#endif
