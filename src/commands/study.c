/* `study`: a sweep, a scale and their plan in one launch, each with its own archive. */
#include "options/study.h"
#include "base/collective.h"
#include "base/files.h"
#include "commands/commands.h"
#include "commands/in_session.h"
#include "data/generator_spec.h"
#include "scaling/job_script.h"
#include "scaling/timing_grid.h"
#include "session/outputs.h"
#include "session/workers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As `mkdir -p`. */
static cb_status make_folder(cb_context *context, const char *folder) {
    char *path = strdup(folder);
    for (char *slash = path; slash != NULL && (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = '\0';
        mkdir(path, ACCESSPERMS);
        *slash = '/';
    }
    free(path);
    struct stat facts;
    const int cause = mkdir(folder, ACCESSPERMS) == 0 ? 0 : errno;
    if (cause == 0 || (stat(folder, &facts) == 0 && S_ISDIR(facts.st_mode))) {
        return CB_OK;
    }
    return cb_fail(context, cb_status_of_errno(cause), "cannot make the folder %s: %s", folder,
                   cause == EEXIST ? "a file has that name" : strerror(cause));
}

static bool goes_on(const cb_options *part) {
    return part->resume && access(part->output, F_OK) == 0;
}

/* A plan pairs a local method only with rank counts that divide its workers. */
static cb_status check_considered_ranks(cb_context *context, const cb_study *study) {
    const cb_options *sweep = &study->parts[CB_STUDY_SWEEP];
    const cb_plan_options *plan = &study->parts[CB_STUDY_PLAN].plan;
    const cb_integers counts = plan->considered_ranks;
    const int64_t most = plan->max_ranks > 0 ? plan->max_ranks : INT64_MAX;
    bool some_fit = counts.count == 0;
    for (size_t m = 0; m < sweep->methods.count; m++) {
        const cb_method *method = &sweep->methods.items[m];
        const bool follows_ranks = method->local > 0 && method->workers == 0 && !goes_on(sweep);
        const int64_t workers =
            follows_ranks ? cb_default_workers(context->ranks, sweep->groups) : method->workers;
        for (size_t i = 0; i < counts.count; i++) {
            some_fit |= counts.items[i] <= most && workers % counts.items[i] == 0;
        }
    }
    return some_fit ? CB_OK
                    : cb_fail(context, CB_ERROR_INPUT,
                              "a rank holds whole workers, but no count of --consider-ranks "
                              "divides those of any --method");
}

static cb_status check_job_spectrum(cb_context *context, const cb_options *sweep) {
    const cb_names sources = sweep->data.sources;
    if (sources.count != 1 || !cb_is_generator(sources.items[0])) {
        return CB_OK;
    }
    cb_generator_spec spec;
    cb_pool pool = {0};
    cb_status status = cb_generator_spec_parse(context, sources.items[0], &pool, &spec);
    if (status == CB_OK && spec.spectrum != NULL) {
        status = cb_check_job_spectrum(context, sweep->given, spec.spectrum);
    }
    cb_pool_release(&pool);
    return status;
}

/* Rank 0's part of refusing now what a later command would refuse only when its turn came. */
static cb_status check_ahead(cb_context *context, const cb_options *options,
                             const cb_study *study) {
    const cb_options *scale = &study->parts[CB_STUDY_SCALE];
    CB_TRY(goes_on(scale) ? CB_OK : cb_check_timed_grid(context, scale));
    CB_TRY(check_considered_ranks(context, study));
    if (options->plan.sbatch_path != NULL) {
        CB_TRY(check_job_spectrum(context, &study->parts[CB_STUDY_SWEEP]));
    }
    CB_TRY(make_folder(context, options->output));
    for (cb_study_part i = 0; i < CB_STUDY_PARTS; i++) {
        cb_options part = study->parts[i];
        part.data = options->data; /* which the plan must not replace either */
        CB_TRY(cb_try_output(context, &part));
    }
    /* --resume makes the job anew, but replaces no other file. */
    cb_options plan = study->parts[CB_STUDY_PLAN];
    plan.force = options->force || (options->resume && plan.plan.sbatch_path != NULL &&
                                    cb_is_job_script(plan.plan.sbatch_path));
    return cb_check_job_path(context, &plan, (cb_names){study->archives, CB_STUDY_PARTS});
}

/* On rank 0 alone, since another node may not see the new archives yet. */
static cb_status make_plan(cb_context *context, const cb_options *plan, cb_node **result) {
    cb_context alone;
    cb_context_open(&alone, MPI_COMM_NULL, context->journal);
    return cb_agree(context, context->rank == 0
                                 ? cb_run_in_session(&alone, plan, (cb_names){0}, result)
                                 : CB_OK);
}

static cb_status run_parts(cb_context *context, const cb_options *options, cb_study *study,
                           cb_node **result) {
    const double stop_at = cb_clock() + options->time_limit;
    for (cb_study_part i = 0; i < CB_STUDY_PARTS; i++) {
        cb_options *part = &study->parts[i];
        cb_tree_free(result);
        cb_start_next_result(context->journal);
        cb_notice(context, "%s, %d of %d: %s", cb_command_name(part->command), (int)i + 1,
                  CB_STUDY_PARTS, part->output);
        part->time_limit = stop_at - cb_clock();
        /* Or a --resume after a stop would take the earlier study's for its own. */
        const cb_names outdated = {study->archives + i + 1,
                                   options->force ? CB_STUDY_PARTS - 1 - i : 0};
        CB_TRY(i == CB_STUDY_PLAN ? make_plan(context, part, result)
                                  : cb_run_in_session(context, part, outdated, result));
    }
    return CB_OK;
}

cb_status cb_command_study(cb_context *context, const cb_options *options, cb_node **result) {
    const bool makes_folder = context->rank == 0 && access(options->output, F_OK) != 0;
    const cb_kernel *kernel = NULL;
    CB_TRY(cb_choose_kernel(context, options->kernel, &kernel));
    cb_study study;
    cb_status status = cb_split_study(context, options, &study);
    if (status == CB_OK && context->rank == 0) {
        status = check_ahead(context, options, &study);
    }
    status = cb_agree(context, status);
    if (status == CB_OK) {
        status = run_parts(context, options, &study, result);
    }
    if (makes_folder) {
        rmdir(options->output); /* if it is empty, so that bad input leaves nothing behind */
    }
    cb_release_study(&study);
    return status;
}
