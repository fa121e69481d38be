#include "experiment/batches.h"

#include "base/collective.h"
#include "experiment/predictions.h"

#include <math.h>
#include <string.h>

enum {
    FEWEST_DOUBLINGS = 6,
    MOST_DOUBLINGS = 21,
    DOUBLINGS_AT_A_TIME = 2
};

/* By the model S(1 + b_knee/b), the last doubling saves this little once it passes 8·b_knee. */
static const double LEVEL_RATIO = 1.11;

/* And no batch saves more than this once the last has passed 4·b_knee. */
static const double LIMIT_RATIO = 1.25;

static size_t doublings_past_b_c(const cb_problem *problem, int64_t unit) {
    /* b_c is a power of two for some designed systems, and rounding must not add a batch. */
    const double count =
        ceil(log2(8 * cb_critical_batch(&problem->moments) / (double)unit) - 1e-6) + 1;
    return (size_t)fmin(fmax(count, FEWEST_DOUBLINGS), MOST_DOUBLINGS);
}

static cb_status extend_past_knee(cb_experiment *experiment, const cb_method *method,
                                  const int64_t *doublings, int64_t most, size_t *count) {
    const cb_options *options = experiment->options;
    cb_goal goal = {options->metric, options->targets.items[0]};
    for (size_t i = 1; i < options->targets.count; i++) {
        goal.target = fmin(goal.target, options->targets.items[i]);
    }
    if (!cb_is_predictable(goal.metric)) {
        goal = (cb_goal){CB_METRIC_LOSS, CB_USUAL_SHARE};
    }
    const int64_t largest =
        most < doublings[MOST_DOUBLINGS - 1] ? most : doublings[MOST_DOUBLINGS - 1];
    for (; *count + DOUBLINGS_AT_A_TIME <= MOST_DOUBLINGS && doublings[*count - 1] < most;
         *count += DOUBLINGS_AT_A_TIME) {
        const int64_t last = doublings[*count - 1];
        /* Under other methods the steps may level off and then fall again. */
        const bool is_plain = cb_is_plain_sgd(method);
        cb_prediction pair[] = {cb_best_wanted(method, is_plain ? last / 2 : last, goal),
                                cb_best_wanted(method, is_plain ? last : largest, goal)};
        CB_TRY(cb_ask_predictor(experiment->problem, method, CB_ASK_BEST, pair, CB_LENGTH(pair)));
        /* A round is the least that a run can take, whatever interpolation says. */
        if (!(pair[0].steps > (is_plain ? LEVEL_RATIO : LIMIT_RATIO) *
                                  fmax(pair[1].steps, (double)cb_round_steps(method)))) {
            break;
        }
    }
    return CB_OK;
}

/* Keeps the `count` batches rising, and without repeats. */
static void insert_batch(int64_t *batches, size_t *count, int64_t batch) {
    size_t at = 0;
    while (at < *count && batches[at] < batch) {
        at++;
    }
    if (at == *count || batches[at] != batch) {
        memmove(batches + at + 1, batches + at, (*count - at) * sizeof *batches);
        batches[at] = batch;
        ++*count;
    }
}

/* For all methods whose batches are multiples of `unit`. */
static cb_status add_doublings(cb_experiment *experiment, bool predict, int64_t unit,
                               int64_t *batches, size_t *total) {
    const cb_options *options = experiment->options;
    const int64_t drawn = cb_most_batch(experiment->problem);
    const int64_t most = (drawn < CB_MOST_BATCH ? drawn : CB_MOST_BATCH) / unit * unit;
    int64_t doublings[MOST_DOUBLINGS];
    for (int i = 0; i < MOST_DOUBLINGS; i++) {
        doublings[i] = unit << i;
    }
    size_t count = doublings_past_b_c(experiment->problem, unit);
    for (size_t i = 0; predict && options->targets.count > 0 && i < options->methods.count; i++) {
        const cb_method *method = &options->methods.items[i];
        if (cb_has_best_alpha(method) && cb_batch_unit(method) == unit) {
            CB_TRY(extend_past_knee(experiment, method, doublings, most, &count));
        }
    }
    /* Where the doublings pass the most that can be drawn, they end on it. */
    for (size_t i = 0; i < count; i++) {
        insert_batch(batches, total, doublings[i] < most ? doublings[i] : most);
    }
    return CB_OK;
}

static cb_status choose_batches(cb_experiment *experiment, bool predict, cb_integers *batches) {
    const cb_methods given = experiment->options->methods; /* `stats` has none */
    const cb_methods methods = given.count > 0 ? given : (cb_methods){&cb_plain_sgd, 1};
    *batches = experiment->options->batches;
    if (batches->count > 0) {
        return CB_OK;
    }
    int64_t *chosen = CB_TAKE(&experiment->pool, int64_t, (MOST_DOUBLINGS * methods.count));
    CB_TRY(cb_pool_agree(experiment->context, &experiment->pool, "the batch sizes"));
    batches->items = chosen;
    for (size_t i = 0; i < methods.count; i++) { /* the predictor's answers are remembered */
        CB_TRY(add_doublings(experiment, predict, cb_batch_unit(&methods.items[i]), chosen,
                             &batches->count));
    }
    cb_put_ints(cb_get(experiment->session->result, "options"), "batch", chosen, batches->count,
                "the batch sizes");
    return CB_OK;
}

static cb_status write_batches(cb_experiment *experiment, bool predict) {
    cb_problem *problem = experiment->problem;
    cb_integers batches;
    CB_TRY(choose_batches(experiment, predict, &batches));
    cb_prediction *limits = CB_TAKE(&experiment->pool, cb_prediction, batches.count);
    CB_TRY(cb_pool_agree(experiment->context, &experiment->pool, "the step sizes"));
    for (size_t i = 0; i < batches.count; i++) {
        limits[i] = (cb_prediction){.batch = batches.items[i], .alpha_max = NAN};
    }
    CB_TRY(cb_ask_predictor(problem, &cb_plain_sgd, CB_ASK_ALPHA_MAX, limits,
                            predict ? batches.count : 0));
    const bool has_own_formulas = problem->sampling == CB_SAMPLING_ROW_NORM;
    cb_node *list = cb_put_list(experiment->session->result, "batches");
    for (size_t i = 0; i < batches.count; i++) {
        const double batch = (double)batches.items[i];
        cb_step_sizes sizes = {.batch = batches.items[i],
                               .alpha_article = cb_alpha_article(&problem->moments, batch),
                               .gain = cb_gain(&problem->moments, batch),
                               .alpha_safe = cb_alpha_safe(&problem->moments, batch),
                               .alpha_max = limits[i].alpha_max,
                               .sampling = has_own_formulas ? problem->sampling : CB_SAMPLING_IID};
        cb_save_step_sizes(&sizes, cb_append(list));
    }
    return cb_session_check_result(experiment->session);
}

static cb_status load_batches(cb_experiment *experiment) {
    const cb_node *result = experiment->session->result;
    const cb_node *list = cb_get(result, "batches");
    const size_t count = cb_count(list);
    const int64_t *recorded = cb_get_ints(cb_get(result, "options"), "batch", count);
    int64_t *batches = CB_TAKE(&experiment->pool, int64_t, count);
    experiment->step_sizes = CB_TAKE(&experiment->pool, cb_step_sizes, count);
    experiment->batches = (cb_integers){batches, count};
    CB_TRY(cb_pool_check(experiment->context, &experiment->pool, "the step sizes"));
    bool matches = count > 0 && (recorded != NULL || !experiment->session->resumed);
    for (size_t i = 0; i < count; i++) {
        cb_step_sizes *sizes = &experiment->step_sizes[i];
        CB_TRY(cb_load_step_sizes(experiment->context, cb_item(list, i), sizes));
        batches[i] = sizes->batch;
        matches &= recorded == NULL || recorded[i] == sizes->batch;
    }
    return matches ? CB_OK
                   : cb_refuse_record(experiment->context, result, "batches",
                                      "are not those of the options");
}

static cb_status share_out_batches(cb_experiment *experiment) {
    const cb_methods methods = experiment->options->methods;
    const cb_integers all = experiment->batches;
    int64_t *own = CB_TAKE(&experiment->pool, int64_t, (methods.count * all.count));
    experiment->own_batches = CB_TAKE(&experiment->pool, cb_integers, methods.count);
    CB_TRY(cb_pool_check(experiment->context, &experiment->pool, "the batch sizes"));
    for (size_t k = 0; k < methods.count; k++, own += all.count) {
        size_t count = 0;
        for (size_t i = 0; i < all.count; i++) {
            own[count] = all.items[i];
            count += all.items[i] % cb_batch_unit(&methods.items[k]) == 0;
        }
        experiment->own_batches[k] = (cb_integers){own, count};
    }
    return CB_OK;
}

cb_status cb_list_batches(cb_experiment *experiment, bool predict) {
    if (cb_get(experiment->session->result, "batches") == NULL) {
        CB_TRY(write_batches(experiment, predict));
    }
    CB_TRY(cb_session_check_state(experiment->session, load_batches(experiment)));
    return cb_agree(experiment->context, share_out_batches(experiment));
}

const cb_step_sizes *cb_step_sizes_at(const cb_experiment *experiment, int64_t batch) {
    size_t i = 0;
    while (i + 1 < experiment->batches.count && experiment->batches.items[i] != batch) {
        i++;
    }
    return &experiment->step_sizes[i];
}
