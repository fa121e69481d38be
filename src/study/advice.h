/* Warnings on an experiment, each with what to do about it. Local unless it says otherwise. */
#ifndef CB_STUDY_ADVICE_H
#define CB_STUDY_ADVICE_H

#include "study/lab.h"

/* Refuses a system whose start is already its solution. All ranks decide alike. */
cb_status cb_check_start(cb_lab *lab);

/* Collective. cb_check_start, and warnings on targets that say little. */
cb_status cb_check_experiment(cb_lab *lab);

/* The excess loss at w = 0 of a system with y. Collective. */
double cb_first_loss(cb_lab *lab);

/* Warns if the runs that reached `target` still fit worse than the mean of y. Under the loss metric
 * cb_check_experiment has said so beforehand. */
void cb_review_fit(cb_lab *lab, double target);

/* Whether a batch is predicted to need so many more steps than allowed that it is not run. */
bool cb_is_hopeless(const cb_lab *lab, double predicted_steps);

/* One warning for all the items of `list` (runs, or a sweep's points) that were skipped, and one
 * for those that did not reach the target. */
void cb_warn_of_skipped(cb_lab *lab, const cb_node *list, double target);
void cb_warn_of_unreached(cb_lab *lab, const cb_node *list, double target);

void cb_warn_if_diverged(cb_lab *lab, const cb_node *run);

#endif
