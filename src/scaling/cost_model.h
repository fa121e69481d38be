/* What a step costs, as a function of the method, the batch and where the ranks are. Nothing here
 * is collective.
 *
 *     step = fixed + (row + fresh · (fetch + crowding · (k − 1))) · largest share + sampler · batch
 *          + update + allreduce / K
 *
 * The k ranks of a node share its memory, and its one link to the network. A row that a batch draws
 * again is still in cache, so only the share `fresh` of its draws go to memory. docs/scaling.md has
 * the forms of the allreduce, and how a delayed step hides it. */
#ifndef CB_SCALING_COST_MODEL_H
#define CB_SCALING_COST_MODEL_H

#include "options/methods.h"
#include "scaling/step_work.h"
#include "theory/terms.h"

typedef struct cb_placement {
    int64_t ranks;
    int64_t nodes;
    int64_t ranks_per_node; /* on the fullest */
} cb_placement;

typedef enum cb_cost_term {
    CB_COST_ROW,
    CB_COST_FIXED,
    CB_COST_NODE_LATENCY,
    CB_COST_NETWORK_LATENCY,
    CB_COST_NODE_BYTE,
    CB_COST_NETWORK_BYTE,
    CB_COST_CROWDING,
    CB_COST_FETCH,
    CB_COST_TERMS
} cb_cost_term;

typedef enum cb_allreduce_form {
    CB_ALLREDUCE_DOUBLING,
    CB_ALLREDUCE_RING,
    CB_ALLREDUCE_HIERARCHICAL,
    CB_ALLREDUCE_FORMS
} cb_allreduce_form;

extern const char *const cb_allreduce_names[CB_ALLREDUCE_FORMS];

/* CB_ALLREDUCE_FORMS for NULL. */
cb_allreduce_form cb_allreduce_named(const char *name);

/* What the timings show of a method other than plain SGD, and of all that are like it. */
typedef struct cb_timed_update {
    const char *label; /* in the result */
    cb_step_work work;
    double seconds; /* a step, for each worker of a rank */
} cb_timed_update;

typedef struct cb_cost_model {
    cb_sampling sampling;
    cb_allreduce_form allreduce;
    double rows;
    double columns;
    double density; /* the share of a row's columns that are stored */
    double message_bytes;
    double sampler_seconds;        /* that every rank spends for each row of the whole batch */
    double seconds[CB_COST_TERMS]; /* for one unit of each term */
    double unhidden; /* the allreduces' worth of time that a delayed step adds to its compute */
    cb_timed_update updates[CB_MOST_METHODS];
    size_t update_count;
    bool plain_measured;   /* whether any timing was of plain SGD */
    bool node_measured;    /* whether any had two ranks on a node */
    bool network_measured; /* whether any had two nodes */
    bool is_simulated;
} cb_cost_model;

/* A step to be priced. */
typedef struct cb_step_case {
    cb_step_work work;
    cb_placement placement;
    int64_t batch;
} cb_step_case;

typedef struct cb_step_cost {
    double compute_seconds;
    double wait_seconds;
    double allreduce_seconds; /* what a step bears of it */
} cb_step_cost;

static inline double cb_step_seconds(cb_step_cost cost) {
    return cost.compute_seconds + cost.wait_seconds + cost.allreduce_seconds;
}

/* The keys ranks, nodes and ranks_per_node of an object. */
cb_placement cb_get_placement(const cb_node *object);
void cb_put_placement(cb_node *object, cb_placement placement);

/* Sets step_seconds and its three parts. */
void cb_put_step_cost(cb_node *object, cb_step_cost cost);

/* The expected rows of the rank that gets most of a batch. */
double cb_largest_share(cb_sampling sampling, int64_t batch, int64_t ranks);

/* The step that an item of `points` timed. */
cb_step_case cb_case_of(const cb_node *point);

/* The model of a result's data, with every term at zero. */
cb_cost_model cb_blank_cost_model(const cb_node *result);

/* How many units of each term a step takes, if it hides nothing. */
void cb_cost_units(const cb_cost_model *model, cb_step_case step, double units[CB_COST_TERMS]);

/* The same for an allreduce alone. */
void cb_allreduce_units(cb_allreduce_form form, cb_placement placement, double bytes,
                        double units[CB_COST_TERMS]);

/* NULL unless a method like this one, and not plain SGD, was timed. */
const cb_timed_update *cb_find_update(const cb_cost_model *model, cb_step_work work);

double cb_sampler_seconds(const cb_cost_model *model, cb_step_case step);

double cb_row_seconds(const cb_cost_model *model, cb_placement placement, int64_t batch);

double cb_allreduce_seconds(const cb_cost_model *model, cb_placement placement);

cb_step_cost cb_model_step(const cb_cost_model *model, cb_step_case step);

/* Every step sends the same bytes from every rank, so these allreduces are timed beside them. */
typedef enum cb_probe {
    CB_PROBE_NUMBER,  /* of one number: tells latency from bandwidth */
    CB_PROBE_LEADERS, /* among the nodes' first ranks: tells whether the others share their link */
    CB_PROBE_LONGER,  /* of a longer message: tells a ring's many rounds from a slow link */
    CB_PROBES
} cb_probe;

enum {
    CB_LONGER = 4 /* times a step's message */
};

/* Of their seconds in a layout. */
extern const char *const cb_probe_keys[CB_PROBES];

/* The model with no negative term that is closest, in relative error, to the timings in a result's
 * `scale`, which must outlive it. With CB_ALLREDUCE_FORMS it has the form that fits them best. */
cb_cost_model cb_fit_cost_model(const cb_node *result, cb_allreduce_form form);

#endif
