/* What the user asked for. Each option is a row of table.c, and a member here. */
#ifndef CB_OPTIONS_OPTIONS_H
#define CB_OPTIONS_OPTIONS_H

#include <critbatch/options.h>

#include "base/memory.h"
#include "data/options.h"
#include "methods/method.h"
#include "options/command.h"
#include "theory/terms.h"

typedef struct cb_alpha_choice {
    cb_alpha_rule rule;
    double number;
} cb_alpha_choice;

typedef struct cb_alpha_choices {
    const cb_alpha_choice *items;
    size_t count;
} cb_alpha_choices;

/* For `plan`; 0 or NULL where not given. Its one target, if any, is in cb_options. */
typedef struct cb_plan_options {
    const char *metric;
    int64_t max_ranks;
    cb_integers considered_ranks;
    int64_t ranks_per_node;
    double min_efficiency;
    double deadline;
    double latency; /* NAN where not given, since 0 is a value */
    double bandwidth;
    const char *allreduce;
    double row_seconds;
    double message_bytes;
    const char *sbatch_path;
} cb_plan_options;

/* Every default that does not depend on the data is filled in. */
struct cb_options {
    cb_command command;
    cb_data_options data; /* where it takes no data, the sources are the archives */

    cb_methods methods;      /* for `plan`, none unless some were named */
    cb_integers batches;     /* in the order given, without repeats; none for the default */
    cb_alpha_choices alphas; /* none for the default */
    cb_numbers targets;      /* shares or values, by the metric */
    cb_metric metric;
    cb_sampling sampling;
    int64_t steps;
    double epochs; /* 0 unless it stands in place of `steps` */
    int64_t repeats;
    int64_t seed;
    int64_t log_every;       /* 0 for the default */
    int64_t groups;          /* 0: for the sweep to choose */
    cb_integers rank_counts; /* none for the default */
    const char *kernel;      /* NULL for the best */
    cb_plan_options plan;

    const char *output; /* NULL for no archive */
    cb_node *tags;
    double time_limit; /* seconds; INFINITY for none */
    double checkpoint_every;
    bool predict;
    bool predicted;
    bool race;
    bool weights;
    bool noise_scale;
    bool json;
    bool brief;
    bool shows_command;
    bool force;
    bool resume;

    /* The members above point into `record`, so that what a result records is what took effect.
     * Its keys are the options' names, with _ for -. */
    cb_node *record;
    cb_node *given;   /* the part of it that the user set */
    cb_node *ignored; /* what the user set that means nothing to this command */
    cb_pool pool;

    cb_status status; /* the first failure */
    cb_journal journal;
};

static inline bool cb_asks_for_alpha(cb_alpha_choices alphas, cb_alpha_rule rule) {
    bool asks = false;
    for (size_t i = 0; i < alphas.count; i++) {
        asks |= alphas.items[i].rule == rule;
    }
    return asks;
}

static inline bool cb_asks_for_best_beta(cb_methods methods) {
    bool asks = false;
    for (size_t i = 0; i < methods.count; i++) {
        asks |= methods.items[i].wants_best_beta;
    }
    return asks;
}

#endif
