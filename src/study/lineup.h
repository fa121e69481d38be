/* The `runs` of `run` and of `predict --alpha`: one for each batch and alpha. All collective. */
#ifndef CB_STUDY_LINEUP_H
#define CB_STUDY_LINEUP_H

#include "study/lab.h"

/* Local. The one target of the options, or NAN. */
double cb_only_target(const cb_lab *lab);

/* Refuses alphas that cannot be worked out, begins the session, and writes `batches` and `runs`
 * unless a resumed result has them. With `predict`, each run gets its predicted steps, and a
 * warning if its alpha is unstable or will stall. */
cb_status cb_line_up_runs(cb_lab *lab, bool predict);

/* Gives `count` runs from `first` on their expected curves at their logged steps. */
cb_status cb_predict_runs(cb_lab *lab, size_t first, size_t count);

#endif
