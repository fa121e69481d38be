#include "scaling/explanation.h"

#include "methods/label.h"
#include "scaling/cost_model.h"
#include "scaling/recommendation.h"
#include "scaling/scale_summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_TIES_NAMED = 3
};

typedef struct prose {
    char text[4096];
} prose;

#define SAY(words, ...) cb_text_append((words)->text, sizeof(words)->text, __VA_ARGS__)

/* Slurm's [days-]hours:minutes:seconds. The four minutes are for the launch, and for the warning
 * that comes up to two minutes before the limit. */
static cb_phrase slurm_time(double seconds) {
    const int64_t minutes = (int64_t)fmin(ceil(CB_JOB_MARGIN * seconds / 60) + 4, 1e12);
    cb_phrase phrase = {""};
    if (minutes >= 1440) {
        snprintf(phrase.text, sizeof phrase.text, "%" PRId64 "-", minutes / 1440);
    }
    cb_text_append(phrase.text, sizeof phrase.text, "%02d:%02d:00", (int)(minutes / 60 % 24),
                   (int)(minutes % 60));
    return phrase;
}

static void put_slurm_terms(cb_node *plan) {
    const cb_placement placement = cb_get_placement(plan);
    const cb_phrase limit = slurm_time(cb_job_seconds(plan));
    const double mebibytes = 64 * ceil(1.25 * cb_get_real(plan, "memory_per_rank") / 0x1p26);
    /* For the node, since Slurm lets no --mem override a --mem-per-cpu. */
    const cb_phrase memory = cb_phrase_of("%.0fM", mebibytes * (double)placement.ranks_per_node);
    prose words = {""};
    SAY(&words,
        "--nodes=%" PRId64 " --ntasks=%" PRId64 " --ntasks-per-node=%" PRId64 " --mem=%s --time=%s",
        placement.nodes, placement.ranks, placement.ranks_per_node, memory.text, limit.text);

    cb_node *slurm = cb_put_object(plan, "slurm");
    cb_put_int(slurm, "nodes", placement.nodes);
    cb_put_int(slurm, "ntasks", placement.ranks);
    cb_put_int(slurm, "ntasks_per_node", placement.ranks_per_node);
    cb_put_text(slurm, "mem", memory.text);
    cb_put_text(slurm, "mem_per_cpu", cb_phrase_of("%.0fM", mebibytes).text);
    cb_put_text(slurm, "time", limit.text);
    cb_put_text(slurm, "options", words.text);
}

static cb_phrase counted(double count, const char *noun) {
    cb_phrase phrase = {""};
    cb_text_append(phrase.text, sizeof phrase.text, "%s %s%s",
                   count == 1 ? "one" : cb_phrase_count(count).text, noun, count == 1 ? "" : "s");
    return phrase;
}

static cb_phrase factor(double ratio) {
    cb_phrase phrase = cb_phrase_count(ratio);
    if (ratio < 100) {
        snprintf(phrase.text, sizeof phrase.text, "%.*f", ratio < 10 ? 2 : 1, ratio);
    }
    return phrase;
}

static cb_phrase ranks_of(const cb_node *choice) {
    return counted(cb_get_real(choice, "ranks"), "rank");
}

static void say_goal(prose *words, const cb_node *plan) {
    if (isnan(cb_get_real(plan, "target"))) {
        SAY(words, "the goal is reached");
        return;
    }
    const bool is_excess = cb_has_text(plan, "metric", cb_metric_names[CB_METRIC_LOSS]);
    const bool is_share =
        is_excess || cb_has_text(plan, "metric", cb_metric_names[CB_METRIC_ERROR]);
    const bool rises = cb_has_text(plan, "metric", cb_metric_names[CB_METRIC_TEST_ACCURACY]);
    cb_phrase metric =
        cb_phrase_of("%.30s", is_excess ? "excess loss" : cb_get_text(plan, "metric"));
    metric.text[strcspn(metric.text, "-")] = is_share ? '\0' : ' ';
    SAY(words, "the %s %s to %g%s", metric.text, rises ? "rises" : "falls",
        cb_get_real(plan, "target"), is_share ? " of its start" : "");
}

static void say_time(prose *words, const cb_node *plan) {
    const double steps = cb_get_real(plan, "steps");
    const char *source = !cb_get_bool(plan, "steps_predicted")         ? ""
                         : cb_has_text(plan, "predictor", "estimated") ? "an estimated "
                                                                       : "a predicted ";
    SAY(words, " in %s%s, which take%s %s", source, cb_phrase_counted(steps, "step").text,
        steps == 1 ? "s" : "", cb_phrase_seconds(cb_get_real(plan, "seconds")).text);
    const cb_phrase low = cb_phrase_seconds(cb_get_real(plan, "seconds_low"));
    const cb_phrase high = cb_phrase_seconds(cb_get_real(plan, "seconds_high"));
    if (strcmp(low.text, high.text) != 0) {
        SAY(words, " (%s to %s)", low.text, high.text);
    }
    if (cb_get_real(plan, "setup_seconds") > 0) {
        SAY(words, " after %s of setup",
            cb_phrase_seconds(cb_get_real(plan, "setup_seconds")).text);
    }
    SAY(words, ".");
}

static bool compares_methods(const cb_node *plan) {
    return cb_count(cb_get(plan, "methods")) > 1;
}

static void say_choice(prose *words, const cb_node *plan) {
    SAY(words, "Use %s", ranks_of(plan).text);
    if (cb_get_int(plan, "ranks") > 1) {
        SAY(words, " on %s", counted(cb_get_real(plan, "nodes"), "node").text);
    }
    if (compares_methods(plan) || !cb_has_text(plan, "method", CB_DEFAULT_METHOD)) {
        SAY(words, " and %s", cb_get_text(plan, "method"));
    }
    if (!isnan(cb_get_real(plan, "beta")) && strstr(cb_get_text(plan, "method"), "beta=") == NULL) {
        SAY(words, " at beta %.10g", cb_get_real(plan, "beta"));
    }
    SAY(words, ", with batch %" PRId64, cb_get_int(plan, "batch"));
    if (!isnan(cb_get_real(plan, "alpha"))) {
        SAY(words, " and alpha %.4g", cb_get_real(plan, "alpha"));
    }
    SAY(words, ": ");
    say_goal(words, plan);
    say_time(words, plan);
}

/* "4 ranks", or "4 ranks with momentum" where that is not the plan's method. */
static void say_other(prose *words, const cb_node *plan, const cb_node *choice) {
    SAY(words, "%s", ranks_of(choice).text);
    if (!cb_has_text(choice, "method", cb_get_text(plan, "method"))) {
        SAY(words, " with %s", cb_get_text(choice, "method"));
    }
}

static void say_why(prose *words, const cb_plan_options *options, const cb_node *plan) {
    const cb_node *first = cb_item(cb_get(plan, "choices"), 0);
    if (cb_get_int(plan, "ranks") != cb_get_int(first, "ranks")) {
        SAY(words, " That is %s times as fast as ", factor(cb_get_real(plan, "speedup")).text);
        say_other(words, plan, first);
        SAY(words, ", an efficiency of %.0f%%.", 100 * cb_get_real(plan, "efficiency"));
    }
    if (options->deadline > 0) {
        SAY(words,
            cb_get_bool(plan, "deadline_met")
                ? " It is the cheapest choice that meets the deadline of %s."
                : " No choice meets the deadline of %s; this one comes closest.",
            cb_phrase_seconds(options->deadline).text);
    }
    const cb_node *cheapest = cb_cheapest_choice(cb_get(plan, "choices"));
    if (cb_get_bool(plan, "deadline_met") && cb_job_seconds(cheapest) > options->deadline) {
        SAY(words, " Using ");
        say_other(words, plan, cheapest);
        SAY(words, " would cost less, but take %s%s.",
            cb_phrase_seconds(cb_job_seconds(cheapest)).text,
            cb_get_real(cheapest, "setup_seconds") > 0 ? " with its setup" : "");
    }
}

static void say_limit(prose *words, const cb_plan_options *options, const cb_node *plan) {
    const cb_node *fastest = cb_fastest_choice(cb_get(plan, "choices"));
    if (cb_get_int(plan, "ranks") != cb_get_int(fastest, "ranks")) {
        SAY(words, " The fastest choice, ");
        say_other(words, plan, fastest);
        SAY(words, ", would take %s, at an efficiency of %s%%.",
            cb_phrase_seconds(cb_get_real(fastest, "seconds")).text,
            cb_phrase_of(cb_get_real(fastest, "efficiency") < 0.1 ? "%.2g" : "%.0f",
                         100 * cb_get_real(fastest, "efficiency"))
                .text);
    }
    if (cb_labelled_work(cb_label_in(fastest)).workers == cb_get_int(fastest, "ranks")) {
        SAY(words, " Ranks stop paying at %s, one for each worker: more need more workers.",
            cb_phrase_count(cb_get_real(plan, "ranks_limit")).text);
    } else if (cb_get_bool(plan, "ranks_limit_reached")) {
        const cb_node *choices = cb_get(plan, "choices");
        SAY(words, " Ranks stop paying at %s: at the batches that were tried, more %s slower.",
            cb_phrase_count(cb_get_real(plan, "ranks_limit")).text,
            cb_get_bool(cb_item(choices, cb_count(choices) - 1), "extrapolated")
                ? "are projected to be"
                : "would be");
    } else {
        SAY(words, " No more than %s %s considered; see %s.", ranks_of(fastest).text,
            cb_get_int(fastest, "ranks") == 1 ? "was" : "were",
            options->considered_ranks.count > 0 ? "--consider-ranks" : "--max-ranks");
    }
}

/* A tie may be far slower than the plan, and win only if the plan misses --min-efficiency. So the
 * words do not call them equal. */
static void say_ties(prose *words, const cb_node *plan) {
    const cb_node *ties = cb_get(plan, "ties");
    const size_t count = cb_count(ties);
    const size_t named = count <= MOST_TIES_NAMED ? count : MOST_TIES_NAMED - 1;
    for (size_t i = 0; i < named; i++) {
        const cb_node *tie = cb_item(ties, i);
        SAY(words, "%s%s",
            i == 0           ? " Within the intervals, the best might instead be "
            : i + 1 == count ? " or "
                             : ", ",
            ranks_of(tie).text);
        if (compares_methods(plan)) {
            SAY(words, " with %s", cb_get_text(tie, "method"));
        }
    }
    if (count > named) {
        SAY(words, " or one of %zu others", count - named);
    }
    SAY(words, "%s", count > 0 ? "." : "");
}

/* Plain SGD's choice on the plan's ranks, or NULL. */
static const cb_node *plain_choice(const cb_node *plan) {
    const cb_node *methods = cb_get(plan, "methods");
    for (size_t i = 0; i < cb_count(methods); i++) {
        if (cb_has_text(cb_item(methods, i), "method", CB_DEFAULT_METHOD)) {
            return cb_find_ranks(cb_get(cb_item(methods, i), "choices"), cb_get_int(plan, "ranks"));
        }
    }
    return NULL;
}

/* The article's formula speaks only of plain SGD. */
static void say_critical_batch(prose *words, const cb_node *plan) {
    const cb_node *critical = cb_get(plain_choice(plan), "at_b_c");
    const double seconds = cb_get_real(critical, "seconds");
    const bool is_plain = cb_has_text(plan, "method", CB_DEFAULT_METHOD);
    if (is_plain && cb_get_int(critical, "batch") == cb_get_int(plan, "batch")) {
        SAY(words, " The batch is the one-step formula's, b_c.");
    } else if (!isnan(seconds)) {
        SAY(words,
            " At the one-step formula's batch, b_c = %" PRId64
            ", %s would take %s%s%s, %s times as long.",
            cb_get_int(critical, "batch"), is_plain ? "it" : "plain SGD",
            cb_get_bool(critical, "extrapolated") ? "about " : "", cb_phrase_seconds(seconds).text,
            cb_get_int(plan, "ranks") > 1 ? " on the same ranks" : "",
            factor(seconds / cb_get_real(plan, "seconds")).text);
    }
}

static void say_doubts(prose *words, const cb_node *plan) {
    if (cb_has_text(plan, "timings", "by_hand")) {
        SAY(words, " This is projected: the cost of a step was given, and not timed.");
    } else if (cb_get_bool(plan, "extrapolated")) {
        SAY(words, " This is extrapolated: the timings do not cover %s.",
            cb_get_text(plan, "extrapolation"));
    }
    if (cb_has_text(plan, "timings", "simulated")) {
        SAY(words, " The timings are simulated.");
    } else if (cb_has_text(plan, "timings", "shared_cores")) {
        SAY(words, " Do not rely on this: the timings come from ranks that shared cores.");
    }
}

void cb_explain_plan(const cb_plan_options *options, bool has_job, cb_node *plan) {
    if (has_job) {
        put_slurm_terms(plan);
    } else {
        cb_put_null(plan, "slurm");
    }
    prose words = {""};
    say_choice(&words, plan);
    say_why(&words, options, plan);
    say_ties(&words, plan);
    say_limit(&words, options, plan);
    say_critical_batch(&words, plan);
    say_doubts(&words, plan);
    cb_put_text(plan, "recommendation", words.text);
}
