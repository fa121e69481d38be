/* What an experiment works with: the system and its stats in each group of ranks, and the engine
 * and the predictor once they are asked for. */
#ifndef CB_STUDY_LAB_H
#define CB_STUDY_LAB_H

#include "sgd/block.h"
#include "study/session.h"
#include "theory/formulas.h"
#include "theory/predictor.h"

typedef struct cb_lab {
    cb_context *context; /* all ranks; "collective" in this folder means over these */
    cb_session *session; /* NULL under the C API */
    cb_sampling sampling;
    const cb_kernel *kernel;

    cb_context group; /* the ranks that hold one copy of the system */
    int groups;
    int group_index;

    cb_system system;
    cb_stats stats;
    cb_moments moments; /* under `sampling` */
    cb_engine *engine;
    cb_predictor *predictor; /* in group 0 alone */
    bool has_predictor;
    struct cb_known_best *known_best;

    cb_pool pool; /* lives as long as the lab */
} cb_lab;

/* Collective. Loads the session's data, computes and records its stats, and calls `experiment`,
 * unless the resumed archive is already complete. */
cb_status cb_lab_conduct(cb_session *session, cb_status (*experiment)(cb_lab *lab));

/* Collective. A lab with no system yet. Close it whatever happens next. */
void cb_lab_open(cb_lab *lab, cb_context *context, int groups);

/* Collective. Computes the stats of the lab's system. */
cb_status cb_lab_study_system(cb_lab *lab);

/* Collective. */
cb_status cb_lab_start_engine(cb_lab *lab);

/* Collective. */
void cb_lab_close(cb_lab *lab);

#endif
