/* One run while it is under way: its trace, its time, and the verdict on it. */
#ifndef CB_STUDY_LANE_H
#define CB_STUDY_LANE_H

#include "sgd/block.h"
#include "study/logging.h"
#include "study/run_entry.h"
#include "study/trace.h"

/* When a run is over. */
typedef struct cb_rules {
    cb_schedule schedule;
    cb_goal goal;       /* with a target of NAN where there is none */
    size_t hold;        /* the further logged points at which the target must stay met to count */
    bool with_interval; /* go on past the target until its interval is known too */
} cb_rules;

typedef struct cb_lane {
    cb_node *run;
    cb_trace trace;
    cb_outcome outcome;
    int64_t reached_at; /* the logged step at which the target counted as met, or 0 */
    double margin;      /* cb_trace_margin there, or 0 until it is needed */
    double seconds;
    cb_step_times times;
} cb_lane;

/* Local. Takes up an item of `runs` with what it has logged so far. */
cb_status cb_lane_open(cb_context *context, cb_lane *lane, cb_node *run, size_t repeats,
                       const cb_rules *rules);

/* Collective. Sets the outcome if the newest point ends the run. It decides by exactly rounded
 * arithmetic on values that all ranks share, so unlike nodes cannot disagree. */
void cb_lane_judge(const cb_context *context, cb_lane *lane, const cb_rules *rules);

/* Local. Writes the lane back to its item. */
void cb_lane_save(const cb_lane *lane, const cb_rules *rules);

#endif
