#include "study/advice.h"
#include "study/commands.h"
#include "study/lineup.h"
#include "study/trial.h"

#include <inttypes.h>
#include <math.h>

/* A step's fixed cost, in rows. It only weights the progress line. */
static const double STEP_OVERHEAD = 2;

static double work_of(const cb_lab *lab, const cb_node *run) {
    const double steps =
        fmin(cb_get_real(run, "predicted_steps"), (double)lab->session->options->steps);
    const bool is_open = cb_has_outcome(run, CB_OUTCOME_STOPPED);
    return is_open ? steps * (cb_get_real(run, "batch") + STEP_OVERHEAD) : 0;
}

static double work_of_runs(const cb_lab *lab, const cb_node *runs, size_t first, size_t count) {
    double work = 0;
    for (size_t i = first; i < first + count; i++) {
        work += work_of(lab, cb_item(runs, i));
    }
    return work;
}

/* Says what lies ahead, and takes the hopeless runs out. */
static void look_ahead(cb_lab *lab, cb_node *runs) {
    for (size_t i = 0; i < cb_count(runs); i++) {
        cb_node *run = cb_item(runs, i);
        const double steps = cb_get_real(run, "predicted_steps");
        if (cb_has_text(run, "alpha_rule", "best") && cb_is_hopeless(lab, steps)) {
            cb_put_outcome(run, CB_OUTCOME_SKIPPED);
        } else if (isfinite(steps) && cb_has_outcome(run, CB_OUTCOME_STOPPED)) {
            cb_notice(lab->context, "batch %" PRId64 ", alpha %.4g: %s steps expected",
                      cb_get_int(run, "batch"), cb_get_real(run, "alpha"),
                      cb_phrase_count(ceil(steps)).text);
        }
    }
    cb_warn_of_skipped(lab, runs, cb_only_target(lab));
}

static void look_back(cb_lab *lab, const cb_node *runs) {
    for (size_t i = 0; i < cb_count(runs); i++) {
        cb_warn_if_diverged(lab, cb_item(runs, i));
    }
    cb_warn_of_unreached(lab, runs, cb_only_target(lab));
    cb_review_fit(lab, cb_only_target(lab));
}

static cb_status run_batches(cb_lab *lab, cb_node *runs) {
    cb_trial trial = cb_trial_from_options(lab, cb_only_target(lab));
    trial.runs = runs;
    trial.count = cb_count(runs) / cb_count(cb_get(lab->session->result, "batches"));
    trial.progress.task = "running";
    const double work = work_of_runs(lab, runs, 0, cb_count(runs));
    for (; trial.first < cb_count(runs); trial.first += trial.count) {
        const bool follows_work = trial.progress.before > 0;
        trial.progress.share = work_of_runs(lab, runs, trial.first, trial.count) / work;
        if (follows_work && trial.progress.share > 0) {
            CB_TRY(cb_session_checkpoint(lab->session));
        }
        CB_TRY(cb_trial_conduct(lab, &trial));
        trial.progress.before += trial.progress.share;
    }
    return CB_OK;
}

static cb_status run(cb_lab *lab) {
    const bool predict = lab->session->options->predict;
    CB_TRY(cb_line_up_runs(lab, predict));
    cb_node *runs = cb_get(lab->session->result, "runs");
    look_ahead(lab, runs);
    CB_TRY(cb_lab_start_engine(lab));
    CB_TRY(run_batches(lab, runs));
    look_back(lab, runs);
    return predict ? cb_predict_runs(lab, 0, cb_count(runs)) : CB_OK;
}

cb_status cb_command_run(cb_session *session) {
    return cb_lab_conduct(session, run);
}
