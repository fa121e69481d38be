#include "experiment/knee.h"

#include "experiment/student.h"
#include "methods/label.h"

#include <math.h>
#include <string.h>

enum {
    FEWEST_BATCHES = 4,
    FEWEST_STEPS = 5,
    LEAST_KNEE_POWER = -10, /* of 2, where the search starts */
    FIT_MESSAGE_SIZE = 512
};

/* The steps follow the form unless they miss it by more than this, rms, and by twice their noise.
 */
static const double POOR_MISFIT = 0.15;

/* A b_knee below one row is none, unless the steps fall by this share over the batches. */
static const double LEAST_FALL = 0.01;

/* The points of a sweep that take part in the fit. */
typedef struct usable_points {
    const cb_sweep *sweep;
    bool measured;
    size_t count;
    double smallest_batch;
    double largest_batch;
} usable_points;

typedef struct observation {
    double batch;
    double log_steps;
    double variance; /* of log_steps, as far as its interval tells */
} observation;

/* The model at one b_knee, with steps_min at its best. */
typedef struct model {
    double knee;
    double log_steps_min;
    double squares;  /* the sum of squared residuals */
    double descent;  /* positive where a larger knee fits better */
    double leverage; /* the sum of the squared, centred derivatives by the knee */
    double noise;    /* the same sum, weighted by the points' variances */
    double variance; /* the sum of those variances */
} model;

static bool observe(const usable_points *from, size_t i, observation *seen) {
    const cb_sweep_point *point = &from->sweep->points[i];
    /* A lower bound of 0 has no log, and the upper half of the interval then stands for both. */
    const double width = point->steps_low > 0 ? log(point->steps_high / point->steps_low)
                                              : 2 * log(point->steps_high / point->steps);
    *seen = (observation){.batch = (double)point->batch,
                          .log_steps = log(from->measured ? point->steps : point->predicted_steps),
                          .variance = isfinite(width) ? width * width / 16 : 0};
    return point->outcome == CB_OUTCOME_REACHED && isfinite(seen->log_steps);
}

static usable_points usable(const cb_sweep *sweep, bool measured) {
    usable_points found = {.sweep = sweep, .measured = measured, .smallest_batch = INFINITY};
    observation seen;
    for (size_t i = 0; i < sweep->point_count; i++) {
        if (observe(&found, i, &seen)) {
            found.count++;
            found.smallest_batch = fmin(found.smallest_batch, seen.batch);
            found.largest_batch = fmax(found.largest_batch, seen.batch);
        }
    }
    return found;
}

static model model_at(const usable_points *from, double knee) {
    model fit = {.knee = knee};
    double mean_slope = 0;
    observation seen;
    for (size_t i = 0; i < from->sweep->point_count; i++) {
        if (observe(from, i, &seen)) {
            fit.log_steps_min += (seen.log_steps - log1p(knee / seen.batch)) / (double)from->count;
            mean_slope += 1 / (seen.batch + knee) / (double)from->count;
        }
    }
    for (size_t i = 0; i < from->sweep->point_count; i++) {
        if (observe(from, i, &seen)) {
            const double residual = seen.log_steps - log1p(knee / seen.batch) - fit.log_steps_min;
            const double slope = 1 / (seen.batch + knee) - mean_slope;
            fit.squares += residual * residual;
            fit.descent += residual * slope;
            fit.leverage += slope * slope;
            fit.variance += seen.variance;
            fit.noise += slope * slope * seen.variance;
        }
    }
    return fit;
}

static double most_knee(const usable_points *from) {
    return 1000 * from->largest_batch;
}

/* A scan, then bisection on the derivative, which unlike the misfit itself is not flat at the best
 * value and so finds it to rounding. */
static model best_model(const usable_points *from) {
    model best = model_at(from, ldexp(1, LEAST_KNEE_POWER));
    for (int power = LEAST_KNEE_POWER + 1; ldexp(1, power) < most_knee(from); power++) {
        const model next = model_at(from, ldexp(1, power));
        best = next.squares < best.squares ? next : best;
    }
    double low = best.knee / 2;
    double high = best.knee * 2;
    for (int i = 0; i < 60; i++) {
        best = model_at(from, (low + high) / 2);
        *(best.descent > 0 ? &low : &high) = best.knee;
    }
    return best;
}

/* From the larger of two variances: what the points' own intervals imply, and what their scatter
 * about the curve does. Symmetric in log(b_knee + the smallest batch), so it may reach down to 0.
 */
static void set_estimate(cb_knee *knee, const usable_points *from, const model *fit) {
    const size_t freedom = from->count - 2;
    const double variance = fmax(fit->squares / (double)freedom / fit->leverage,
                                 fit->noise / (fit->leverage * fit->leverage));
    const double shifted = fit->knee + from->smallest_batch;
    const double factor = exp(cb_student_95(freedom) * sqrt(variance) / shifted);
    knee->b_knee = fit->knee;
    knee->b_knee_low = fmax(0, shifted / factor - from->smallest_batch);
    knee->b_knee_high = shifted * factor - from->smallest_batch;
    knee->steps_min = exp(fit->log_steps_min);
}

static double doubling_above(double batch) {
    return exp2(floor(log2(batch)) + 1);
}

static double largest_swept(const cb_sweep *sweep) {
    double largest = 1;
    for (size_t i = 0; i < sweep->point_count; i++) {
        largest = fmax(largest, (double)sweep->points[i].batch);
    }
    return largest;
}

static void advise_batches(const cb_sweep *sweep, double first, double last, double most_batch,
                           char *message) {
    if (cb_get(sweep->node, "table") != NULL) {
        cb_text_append(message, FIT_MESSAGE_SIZE, "add runs at batches from %.0f to %.0f", first,
                       last);
    } else if (first >= most_batch) {
        cb_text_append(message, FIT_MESSAGE_SIZE, "add %.0f to --batch", most_batch);
    } else {
        cb_text_append(message, FIT_MESSAGE_SIZE, "add %.0f..%.0f to --batch", first,
                       fmin(last, most_batch));
    }
}

/* Whether some batches have no steps only because the sweep was stopped. */
static bool is_unfinished(const cb_sweep *sweep) {
    bool has_stopped = false;
    for (size_t i = 0; i < sweep->point_count; i++) {
        has_stopped |= sweep->points[i].outcome == CB_OUTCOME_STOPPED;
    }
    return has_stopped;
}

static void advise_more_batches(const usable_points *from, double most_batch, char *message) {
    const cb_sweep *sweep = from->sweep;
    const double next = doubling_above(largest_swept(sweep));
    cb_text_append(message, FIT_MESSAGE_SIZE,
                   "b_knee needs %d batches that reach the target, and has %zu: ", FEWEST_BATCHES,
                   from->count);
    if (is_unfinished(sweep)) {
        cb_text_append(message, FIT_MESSAGE_SIZE, "finish the sweep with --resume");
        return;
    }
    if (from->count < sweep->point_count) {
        cb_text_append(
            message, FIT_MESSAGE_SIZE,
            "bring the target within reach of the others or, if their steps are still falling, ");
    }
    if (largest_swept(sweep) < most_batch) {
        advise_batches(sweep, next, ldexp(next, FEWEST_BATCHES - (int)from->count), most_batch,
                       message);
    } else {
        cb_text_append(message, FIT_MESSAGE_SIZE, "add smaller batches");
    }
}

static void advise_larger_batches(const usable_points *from, const model *fit, double most_batch,
                                  char *message) {
    const double next = doubling_above(from->largest_batch);
    cb_text_append(message, FIT_MESSAGE_SIZE,
                   "the steps are still falling at batch %.0f, so b_knee is not in sight: ",
                   from->largest_batch);
    if (from->largest_batch >= most_batch) {
        cb_text_append(message, FIT_MESSAGE_SIZE,
                       "that batch takes all the rows, and is gradient descent");
        return;
    }
    if (largest_swept(from->sweep) >= fmin(next, most_batch)) {
        cb_text_append(message, FIT_MESSAGE_SIZE,
                       is_unfinished(from->sweep)
                           ? "finish the sweep with --resume"
                           : "bring the target within reach of larger batches");
        return;
    }
    advise_batches(from->sweep, next,
                   fmin(fmax(doubling_above(4 * fit->knee), 2 * next), 64 * next), most_batch,
                   message);
    if (fit->log_steps_min + log1p(fit->knee / from->largest_batch) < log(FEWEST_STEPS)) {
        cb_text_append(message, FIT_MESSAGE_SIZE,
                       ", with a tighter --target, since few steps are left to save");
    }
}

/* Whether the steps fall from the second largest batch to the largest as slowly as the form has
 * them fall at twice b_knee. */
static bool has_levelled_off(const usable_points *from) {
    observation largest = {0};
    observation second = {0};
    observation seen;
    for (size_t i = 0; i < from->sweep->point_count; i++) {
        if (observe(from, i, &seen) && seen.batch > second.batch) {
            *(seen.batch == from->largest_batch ? &largest : &second) = seen;
        }
    }
    return 3 * (second.log_steps - largest.log_steps) < log(largest.batch / second.batch);
}

/* Returns the fit's status. */
static const char *fit_points(const cb_sweep *sweep, double most_batch, cb_knee *knee,
                              char *message) {
    usable_points from = usable(sweep, true);
    if (from.count == 0) {
        from = usable(sweep, false);
    }
    if (from.count < FEWEST_BATCHES) {
        if (sweep->point_count == 1 && cb_get(sweep->node, "table") == NULL) {
            cb_text_append(message, FIT_MESSAGE_SIZE,
                           "one batch gives no fit; `critbatch plan` merges it with others");
        } else {
            advise_more_batches(&from, most_batch, message);
        }
        return "too_few_batches";
    }
    const model fit = best_model(&from);
    knee->misfit = sqrt(fit.squares / (double)from.count);
    knee->follows_form =
        knee->misfit > POOR_MISFIT && fit.squares > 4 * fit.variance ? CB_NO : CB_YES;
    /* A fit that misses the points cannot tell whether they are still falling. But a knee at either
     * end of the search is no estimate at all. */
    if (from.largest_batch < 2 * fit.knee &&
        (knee->follows_form == CB_YES || !has_levelled_off(&from) ||
         fit.knee > most_knee(&from) / 2)) {
        advise_larger_batches(&from, &fit, most_batch, message);
        return "not_saturated";
    }
    if (fit.knee < fmin(1, LEAST_FALL * from.smallest_batch)) {
        const bool is_short = fit.log_steps_min < log(FEWEST_STEPS);
        cb_text_append(
            message, FIT_MESSAGE_SIZE,
            "the steps do not fall from batch %.0f on, so there is no b_knee to find: %s",
            from.smallest_batch,
            is_short                  ? "take a tighter --target"
            : from.smallest_batch > 1 ? "add smaller batches"
                                      : "a larger batch saves nothing");
        return "flat";
    }
    set_estimate(knee, &from, &fit);
    if (fit.log_steps_min < log(FEWEST_STEPS)) {
        cb_text_append(message, FIT_MESSAGE_SIZE,
                       "the fit levels off below %d steps, so b_knee says little: "
                       "take a tighter --target",
                       FEWEST_STEPS);
        return "too_few_steps";
    }
    return "ok";
}

/* The fit gives steps, which are rows only where the batch does not grow. */
static double rows_at_batch_1(const cb_sweep *sweep) {
    for (size_t i = 0; i < sweep->point_count; i++) {
        if (sweep->points[i].batch == 1 && !isnan(sweep->points[i].rows_seen)) {
            return sweep->points[i].rows_seen;
        }
    }
    return cb_label_grows(sweep->method) ? NAN : sweep->knee.steps_min * (1 + sweep->knee.b_knee);
}

void cb_fit_knee(cb_sweep *sweep, double most_batch) {
    char message[FIT_MESSAGE_SIZE] = "";
    cb_knee *knee = &sweep->knee;
    *knee = (cb_knee){NULL, NULL, NAN, NAN, NAN, NAN, NAN, CB_UNKNOWN, NAN};
    knee->status = fit_points(sweep, most_batch, knee, message);
    knee->rows_at_batch_1 = rows_at_batch_1(sweep);
    if (knee->follows_form == CB_NO) {
        cb_text_append(message, sizeof message,
                       "%sthe steps do not follow steps_min (1 + b_knee/batch): they miss it by "
                       "%.0f%%%s",
                       message[0] != '\0' ? ". Also, " : "", 100 * knee->misfit,
                       isnan(knee->b_knee) ? ""
                                           : ", so b_knee is only a rough summary of the points");
    }
    knee->message = message[0] != '\0' ? message : NULL;
    cb_save_sweep(sweep);
}

void cb_warn_of_knee(cb_context *context, const cb_sweep *sweep) {
    const cb_knee *knee = &sweep->knee;
    const double target = sweep->goal.target;
    if (knee->message != NULL) {
        cb_warn(context, strcmp(knee->status, "ok") != 0 ? knee->status : "poor_fit", "%s%s%s",
                cb_prefix_for(sweep->method).text,
                isnan(target) ? "" : cb_phrase_of("at the target %g, ", target).text,
                knee->message);
    }
}
