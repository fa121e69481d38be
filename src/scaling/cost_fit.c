/* Fits the cost model by non-negative least squares. */
#include "scaling/cost_model.h"

#include "methods/label.h"

#include <lapacke.h>
#include <math.h>

enum {
    TERMS = CB_COST_TERMS
};

/* Another form must lower the squared errors to this share before it is preferred. */
static const double CLEARLY_BETTER = 0.8;

/* The normal equations of the relative errors. */
typedef struct equations {
    double gram[TERMS][TERMS];
    double right[TERMS];
    bool is_unseen[TERMS]; /* the timings cannot show this term, so noise would decide it */
} equations;

/* The same for the update of one method, which is eliminated from the others. */
typedef struct update_equation {
    double gram;
    double cross[TERMS];
    double right;
} update_equation;

/* One timing, of which `known` seconds are not the terms' to explain. */
typedef struct observation {
    double units[TERMS];
    double seconds;
    double known;
} observation;

/* The strong points, then the weak ones, and then NULL. */
static const cb_node *point_at(const cb_node *scale, size_t index) {
    const cb_node *strong = cb_get(scale, "points");
    return index < cb_count(strong)
               ? cb_item(strong, index)
               : cb_item(cb_get(scale, "weak_points"), index - cb_count(strong));
}

static void observe(equations *system, const observation *seen) {
    const double weight = 1 / (seen->seconds * seen->seconds);
    for (int i = 0; i < TERMS; i++) {
        system->right[i] += weight * seen->units[i] * (seen->seconds - seen->known);
        for (int j = 0; j < TERMS; j++) {
            system->gram[i][j] += weight * seen->units[i] * seen->units[j];
        }
    }
}

/* An update counts for each worker of a rank. */
static void observe_update(update_equation *update, const observation *seen, double workers) {
    const double weight = workers / (seen->seconds * seen->seconds);
    update->gram += weight * workers;
    update->right += weight * (seen->seconds - seen->known);
    for (int i = 0; i < TERMS; i++) {
        update->cross[i] += weight * seen->units[i];
    }
}

static void eliminate(equations *system, const update_equation *update) {
    for (int i = 0; i < TERMS && update->gram > 0; i++) {
        system->right[i] -= update->cross[i] * update->right / update->gram;
        for (int j = 0; j < TERMS; j++) {
            system->gram[i][j] -= update->cross[i] * update->cross[j] / update->gram;
        }
    }
}

/* False where the layout has no such timing. */
static bool observe_probe(const cb_cost_model *model, const cb_node *layout, cb_probe probe,
                          observation *seen) {
    const cb_placement all = cb_get_placement(layout);
    *seen = (observation){.seconds = cb_get_real(layout, cb_probe_keys[probe])};
    if (probe == CB_PROBE_LEADERS) {
        cb_allreduce_units(model->allreduce, (cb_placement){all.nodes, all.nodes, 1},
                           model->message_bytes, seen->units);
    } else if (probe == CB_PROBE_LONGER) {
        cb_allreduce_units(model->allreduce, all, CB_LONGER * model->message_bytes, seen->units);
    } else {
        /* One number cannot be cut up for a ring, and MPI sends it some other way. Within a node
         * doubling comes close enough, but across nodes it would skew the latency. */
        const bool is_ring = model->allreduce == CB_ALLREDUCE_RING;
        if (is_ring && all.nodes > 1) {
            return false;
        }
        cb_allreduce_units(is_ring ? CB_ALLREDUCE_DOUBLING : model->allreduce, all, sizeof(double),
                           seen->units);
    }
    return seen->seconds > 0;
}

/* Steps `index`, from 0, through the probes that were timed on any layout. */
static bool next_probe(const cb_cost_model *model, const cb_node *layouts, size_t *index,
                       observation *seen) {
    bool found = false;
    for (; !found && *index < CB_PROBES * cb_count(layouts); ++*index) {
        found = observe_probe(model, cb_item(layouts, *index / CB_PROBES),
                              (cb_probe)(*index % CB_PROBES), seen);
    }
    return found;
}

/* Solves for the terms in the bit set `chosen`, with the others at zero. Returns by how much that
 * lowers the sum of squares, or 0 if they are not independent or one comes out negative. */
static double solve_subset(const equations *system, unsigned chosen, double terms[TERMS]) {
    double matrix[TERMS][TERMS] = {{0}};
    double scales[TERMS];
    for (int i = 0; i < TERMS; i++) {
        const bool is_free =
            (chosen >> i & 1U) != 0 && system->gram[i][i] > 0 && !system->is_unseen[i];
        scales[i] = is_free ? 1 / sqrt(system->gram[i][i]) : 0;
        terms[i] = system->right[i] * scales[i];
        for (int j = 0; j < i; j++) {
            matrix[i][j] = system->gram[i][j] * scales[i] * scales[j];
        }
        matrix[i][i] = 1;
    }
    if (LAPACKE_dposv(LAPACK_COL_MAJOR, 'U', TERMS, 1, &matrix[0][0], TERMS, terms, TERMS) != 0) {
        return 0;
    }
    double gain = 0;
    for (int i = 0; i < TERMS; i++) {
        if (matrix[i][i] < 1e-5 || terms[i] < 0) {
            return 0;
        }
        terms[i] *= scales[i];
        gain += terms[i] * system->right[i];
    }
    return gain;
}

/* With so few terms, trying every subset is exact and needs no iteration. Where the timings cannot
 * tell two terms apart, the earlier one takes the cost. */
static void solve_nonnegative(const equations *system, double best[TERMS]) {
    double best_gain = 0;
    for (unsigned chosen = 1; chosen < 1U << TERMS; chosen++) {
        double terms[TERMS];
        const double gain = solve_subset(system, chosen, terms);
        if (gain > best_gain * (1 + 1e-11)) {
            best_gain = gain;
            for (int i = 0; i < TERMS; i++) {
                best[i] = terms[i];
            }
        }
    }
}

/* Notes what was timed. Returns whether any of it is a step that hides nothing. */
static bool survey(cb_cost_model *model, const cb_node *scale, equations *system) {
    bool rows_repeat = false;
    bool blocks = false;
    const cb_node *point = NULL;
    for (size_t i = 0; (point = point_at(scale, i)) != NULL; i++) {
        const cb_step_case step = cb_case_of(point);
        rows_repeat |= (double)step.batch >= 2 * model->rows;
        blocks |= !step.work.delays;
        model->node_measured |= step.placement.ranks_per_node > 1;
        model->network_measured |= step.placement.nodes > 1;
        if (cb_is_plain_work(step.work)) {
            model->plain_measured = true;
        } else if (cb_find_update(model, step.work) == NULL &&
                   model->update_count < CB_MOST_METHODS) {
            model->updates[model->update_count++] =
                (cb_timed_update){.label = cb_label_in(point), .work = step.work};
        }
    }
    system->is_unseen[CB_COST_FETCH] = !rows_repeat;
    system->is_unseen[CB_COST_FIXED] = !model->plain_measured;
    system->is_unseen[CB_COST_CROWDING] = model->is_simulated;
    return blocks;
}

/* The terms and the updates. A delayed step on several ranks is not linear in them, so it takes
 * part only where there is nothing else. */
static void fit_terms(cb_cost_model *model, const cb_node *scale) {
    equations system = {0};
    update_equation updates[CB_MOST_METHODS] = {0};
    const bool blocks = survey(model, scale, &system);
    observation seen;
    const cb_node *point = NULL;
    for (size_t i = 0; (point = point_at(scale, i)) != NULL; i++) {
        const cb_step_case step = cb_case_of(point);
        if (blocks && step.work.delays && step.placement.ranks > 1) {
            continue;
        }
        cb_cost_units(model, step, seen.units);
        seen.seconds = cb_get_real(point, "step_seconds");
        seen.known = cb_sampler_seconds(model, step);
        observe(&system, &seen);
        const cb_timed_update *update = cb_find_update(model, step.work);
        if (update != NULL) {
            observe_update(&updates[update - model->updates], &seen,
                           (double)cb_workers_per_rank(step.work, step.placement.ranks));
        }
    }
    for (size_t i = 0; next_probe(model, cb_get(scale, "layouts"), &i, &seen);) {
        observe(&system, &seen);
    }
    for (size_t k = 0; k < model->update_count; k++) {
        eliminate(&system, &updates[k]);
    }
    solve_nonnegative(&system, model->seconds);
    for (size_t k = 0; k < model->update_count; k++) {
        double rest = updates[k].right;
        for (int i = 0; i < TERMS; i++) {
            rest -= updates[k].cross[i] * model->seconds[i];
        }
        /* A step may have less overhead than a plain one, but not less than none. */
        model->updates[k].seconds =
            updates[k].gram > 0 ? fmax(-model->seconds[CB_COST_FIXED], rest / updates[k].gram) : 0;
    }
}

static double squared_error(double modelled, double timed) {
    return (modelled / timed - 1) * (modelled / timed - 1);
}

static bool is_delayed(cb_step_case step) {
    return step.work.delays;
}

static bool crosses_nodes(cb_step_case step) {
    return step.placement.nodes > 1;
}

static double step_errors(const cb_cost_model *model, const cb_node *scale,
                          bool (*counts)(cb_step_case)) {
    double squares = 0;
    const cb_node *point = NULL;
    for (size_t i = 0; (point = point_at(scale, i)) != NULL; i++) {
        const cb_step_case step = cb_case_of(point);
        if (counts(step)) {
            squares += squared_error(cb_step_seconds(cb_model_step(model, step)),
                                     cb_get_real(point, "step_seconds"));
        }
    }
    return squares;
}

static double probe_errors(const cb_cost_model *model, const cb_node *layouts) {
    double squares = 0;
    observation seen;
    for (size_t i = 0; next_probe(model, layouts, &i, &seen);) {
        double seconds = 0;
        for (int term = 0; term < TERMS; term++) {
            seconds += seen.units[term] * model->seconds[term];
        }
        squares += squared_error(seconds, seen.seconds);
    }
    return squares;
}

/* By ever finer steps from the best value so far. Without delayed timings it stays 0. */
static void fit_overlap(cb_cost_model *model, const cb_node *scale) {
    bool delays = false;
    for (size_t k = 0; k < model->update_count; k++) {
        delays |= model->updates[k].work.delays;
    }
    double best = 0;
    double least = delays ? step_errors(model, scale, is_delayed) : 0;
    for (int power = 3; delays && power >= -10; power--) {
        const double centre = best;
        for (int side = -1; side <= 1; side += 2) {
            model->unhidden = fmax(0, centre + ldexp(side, power));
            const double squares = step_errors(model, scale, is_delayed);
            if (squares < least) {
                least = squares;
                best = model->unhidden;
            }
        }
    }
    model->unhidden = best;
}

/* `squares` leaves out the steps within a node, whose noise would drown what tells the forms apart.
 */
static cb_cost_model fit_form(const cb_node *result, cb_allreduce_form form, double *squares) {
    const cb_node *scale = cb_get(result, "scale");
    cb_cost_model model = cb_blank_cost_model(result);
    model.allreduce = form;
    model.sampler_seconds = fmax(0, cb_get_real(scale, "sampler_seconds"));
    model.is_simulated = cb_has_text(scale, "timings", "simulated");
    fit_terms(&model, scale);
    fit_overlap(&model, scale);
    *squares =
        step_errors(&model, scale, crosses_nodes) + probe_errors(&model, cb_get(scale, "layouts"));
    return model;
}

cb_cost_model cb_fit_cost_model(const cb_node *result, cb_allreduce_form form) {
    double least = 0;
    if (form != CB_ALLREDUCE_FORMS) {
        return fit_form(result, form, &least);
    }
    /* Timings within one node say nothing of how MPI crosses a network. */
    cb_cost_model best = fit_form(result, CB_ALLREDUCE_DOUBLING, &least);
    for (form = CB_ALLREDUCE_RING; best.network_measured && form < CB_ALLREDUCE_FORMS; form++) {
        double squares = 0;
        const cb_cost_model other = fit_form(result, form, &squares);
        if (squares + 1e-12 < CLEARLY_BETTER * least) {
            best = other;
            least = squares;
        }
    }
    return best;
}
