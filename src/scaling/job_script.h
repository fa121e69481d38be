/* The Slurm job that runs a plan. Local. */
#ifndef CB_SCALING_JOB_SCRIPT_H
#define CB_SCALING_JOB_SCRIPT_H

#include "base/context.h"

/* Copies, between two `options` objects, what it takes to load and sample the same data again. */
void cb_copy_data_options(cb_node *options, const cb_node *source);

/* Whether `run` can do what a result's sweeps describe: they are critbatch's own, of stored rows.
 */
bool cb_has_job(const cb_node *result);

/* Refuses a generator's `spectrum` file that a job could not name. It is empty for none. */
cb_status cb_check_job_spectrum(cb_context *context, const cb_node *options, const char *spectrum);

/* Writes the job of a result that has one, and a `plan`, to a path that cb_check_job_path allowed.
 */
cb_status cb_write_job_script(cb_context *context, const char *path, const cb_node *result);

/* Whether the file starts as those jobs do. */
bool cb_is_job_script(const char *path);

#endif
