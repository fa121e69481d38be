#include "scaling/recommendation.h"

#include <math.h>

/* What makes a choice fit to be recommended, and what it is then judged by. */
typedef struct rule {
    const cb_plan_options *options;
    const cb_node *baseline;
} rule;

/* Each takes the choice's time from `key`: seconds, or an end of their interval. */
static bool is_eligible(const rule *by, const cb_node *choice, const char *key) {
    const double seconds = cb_get_real(choice, key);
    if (by->options->deadline > 0) {
        return seconds + cb_get_real(choice, "setup_seconds") <= by->options->deadline;
    }
    return cb_get_int(choice, "ranks") == cb_get_int(by->baseline, "ranks") ||
           cb_get_real(choice, "efficiency") * (cb_get_real(choice, "seconds") / seconds) >=
               by->options->min_efficiency;
}

static double cost_of(const rule *by, const cb_node *choice, const char *key) {
    const double seconds = cb_get_real(choice, key);
    return by->options->deadline > 0
               ? cb_get_real(choice, "ranks") * (seconds + cb_get_real(choice, "setup_seconds"))
               : seconds;
}

/* NULL if none is eligible. */
static const cb_node *best_choice(const rule *by, const cb_node *choices, const char *key) {
    const cb_node *best = NULL;
    for (size_t i = 0; i < cb_count(choices); i++) {
        const cb_node *choice = cb_item(choices, i);
        if (is_eligible(by, choice, key) &&
            (best == NULL || cost_of(by, choice, key) < cost_of(by, best, key))) {
            best = choice;
        }
    }
    return best;
}

static double seconds_of(const cb_node *choice) {
    return cb_get_real(choice, "seconds");
}

double cb_job_seconds(const cb_node *choice) {
    return seconds_of(choice) + cb_get_real(choice, "setup_seconds");
}

static const cb_node *least_by(double (*measure)(const cb_node *), const cb_node *choices) {
    const cb_node *best = cb_item(choices, 0);
    for (size_t i = 1; i < cb_count(choices); i++) {
        best = measure(cb_item(choices, i)) < measure(best) ? cb_item(choices, i) : best;
    }
    return best;
}

const cb_node *cb_fastest_choice(const cb_node *choices) {
    return least_by(seconds_of, choices);
}

static double charge_of(const cb_node *choice) {
    return cb_get_real(choice, "charged_core_hours");
}

const cb_node *cb_cheapest_choice(const cb_node *choices) {
    return least_by(charge_of, choices);
}

static int fastest_first(const cb_node *first, const cb_node *second) {
    return (seconds_of(first) > seconds_of(second)) - (seconds_of(first) < seconds_of(second));
}

/* A choice ties if it would be recommended at the low end of its interval, with all the others at
 * their high ends. */
static void list_ties(const rule *by, cb_node *plan) {
    static const char *const keys[] = {"method",  "ranks",       "batch",
                                       "seconds", "seconds_low", "seconds_high"};
    const cb_node *methods = cb_get(plan, "methods");
    double to_beat = INFINITY;
    for (size_t m = 0; m < cb_count(methods); m++) {
        const cb_node *sure =
            best_choice(by, cb_get(cb_item(methods, m), "choices"), "seconds_high");
        to_beat = sure == NULL ? to_beat : fmin(to_beat, cost_of(by, sure, "seconds_high"));
    }
    cb_node *ties = cb_put_list(plan, "ties");
    for (size_t m = 0; m < cb_count(methods); m++) {
        const cb_node *choices = cb_get(cb_item(methods, m), "choices");
        for (size_t i = 0; i < cb_count(choices); i++) {
            const cb_node *choice = cb_item(choices, i);
            const bool is_chosen = cb_get_int(choice, "ranks") == cb_get_int(plan, "ranks") &&
                                   cb_has_text(choice, "method", cb_get_text(plan, "method"));
            if (is_chosen || !is_eligible(by, choice, "seconds_low") ||
                cost_of(by, choice, "seconds_low") > to_beat) {
                continue;
            }
            cb_node *tie = cb_append(ties);
            for (size_t k = 0; k < CB_LENGTH(keys); k++) {
                cb_put_copy(tie, keys[k], cb_get(choice, keys[k]));
            }
        }
    }
    cb_sort_list(ties, fastest_first);
}

void cb_recommend(cb_context *context, const cb_plan_options *options, cb_node *plan) {
    const cb_node *choices = cb_get(plan, "choices");
    const rule by = {options, cb_item(choices, 0)};
    const cb_node *best = best_choice(&by, choices, "seconds");
    cb_put_all(plan, best != NULL ? best : least_by(cb_job_seconds, choices));
    list_ties(&by, plan);
    if (options->deadline == 0) {
        cb_put_null(plan, "deadline_met");
        return;
    }
    cb_put_bool(plan, "deadline_met", best != NULL);
    if (best == NULL) {
        cb_warn(context, "deadline_missed",
                "no choice meets the deadline of %s: the fastest takes %s with its setup",
                cb_phrase_seconds(options->deadline).text,
                cb_phrase_seconds(cb_job_seconds(plan)).text);
    }
}
