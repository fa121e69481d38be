/* The `sweeps` of `sweep` and of `predict`: one for each target, with a point for each batch. */
#ifndef CB_STUDY_SWEEP_TABLE_H
#define CB_STUDY_SWEEP_TABLE_H

#include "study/lab.h"

/* Collective. Begins the session, and writes `batches` and empty `sweeps` unless a resumed result
 * has them. */
cb_status cb_begin_sweeps(cb_lab *lab, bool measured, bool predict);

/* Collective. Gives each point that lacks them the predicted best alpha and its steps, a few points
 * at a time with checkpoints between. */
cb_status cb_predict_sweeps(cb_lab *lab);

/* Local. */
cb_goal cb_goal_of(const cb_lab *lab, const cb_node *sweep);

#endif
