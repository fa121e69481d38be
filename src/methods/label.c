#include "methods/label.h"

#include "base/fields.h"
#include "methods/schedule.h"
#include "util/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

static const cb_update_rule *const RULES[] = {&cb_sgd_rule, &cb_momentum_rule, &cb_nesterov_rule,
                                              &cb_adam_rule};

const cb_method cb_plain_sgd = {.rule = &cb_sgd_rule, .label = CB_DEFAULT_METHOD};

static const char *const DECAY_SHAPES[] = {
    [CB_DECAY_LINEAR] = "linear", [CB_DECAY_COSINE] = "cosine"};

static const double DEFAULT_BETA2 = 0.999;
static const double DEFAULT_EPSILON = 1e-8;

/* The fields of any method, and then those of which a rule has the first few. */
enum {
    TOP,
    POWER,
    AVERAGE,
    EMA,
    WARMUP,
    SCHEDULE,
    DROP,
    GROW,
    EVERY,
    MOST,
    DELAY,
    LOCAL,
    WORKERS,
    OUTER,
    BETA,
    BETA2,
    EPSILON,
    FIELD_COUNT
};

#define BELOW_1 (1 - DBL_EPSILON / 2)

static const cb_field FIELDS[FIELD_COUNT] = {
    [TOP] = {"top", CB_FIELD_WHOLE, 1, 1e12, "a whole number from 1 up", NULL},
    [POWER] = {"power", CB_FIELD_REAL, 0, 1, "a number from 0 to 1", NULL},
    [AVERAGE] = {"average", CB_FIELD_REAL, 0, 1e6, "a number from 0 to 1e6", NULL},
    [EMA] = {"ema", CB_FIELD_REAL, 0, BELOW_1, "a number from 0 to below 1", NULL},
    [WARMUP] = {"warmup", CB_FIELD_WHOLE, 0, 1e15, "a whole number of steps, up to 1e15", NULL},
    [SCHEDULE] = {"schedule", CB_FIELD_TEXT, 0, 0, NULL, NULL},
    [DROP] = {"drop", CB_FIELD_REAL, DBL_MIN, BELOW_1, "a number between 0 and 1", NULL},
    [GROW] = {"grow", CB_FIELD_REAL, 1.001, 1e9, "a number from 1.001 to 1e9", NULL},
    [EVERY] = {"every", CB_FIELD_WHOLE, 1, 1e15, "a whole number of rows, from 1 to 1e15", NULL},
    [MOST] = {"most", CB_FIELD_WHOLE, 1, CB_MOST_BATCH, "a batch size from 1 to 2^30", NULL},
    [DELAY] = {"delay", CB_FIELD_WHOLE, 0, 1, "0 or 1", NULL},
    [LOCAL] = {"local", CB_FIELD_WHOLE, 1, 1e9, "a whole number of steps, from 1 to 1e9", NULL},
    [WORKERS] = {"workers", CB_FIELD_WHOLE, 1, CB_MOST_BATCH, "a whole number from 1 to 2^30",
                 NULL},
    [OUTER] = {"outer", CB_FIELD_REAL, DBL_MIN, 1e6, "a number above 0, up to 1e6", NULL},
    [BETA] = {"beta", CB_FIELD_REAL, 0, BELOW_1, "a number from 0 to below 1, or best", "best"},
    [BETA2] = {"beta2", CB_FIELD_REAL, 0, BELOW_1, "a number from 0 to below 1", NULL},
    [EPSILON] = {"epsilon", CB_FIELD_REAL, DBL_MIN, DBL_MAX, "a number above 0", NULL}};

bool cb_field_takes_range(const char *text) {
    for (size_t f = 0; f < FIELD_COUNT; f++) {
        const size_t length = strlen(FIELDS[f].name);
        if (strncmp(text, FIELDS[f].name, length) == 0 && text[length] == '=') {
            return FIELDS[f].kind == CB_FIELD_WHOLE || f == AVERAGE;
        }
    }
    return false;
}

static void add_field(cb_method *method, size_t field, bool is_set, const char *value) {
    if (is_set) {
        cb_text_append(method->label, sizeof method->label, "%c%s=%s",
                       strchr(method->label, ':') == NULL ? ':' : ',', FIELDS[field].name, value);
    }
}

static void add_real(cb_method *method, size_t field, bool is_set, double value) {
    add_field(method, field, is_set, cb_phrase_exact(value + 0.0).text); /* never -0 */
}

static void add_whole(cb_method *method, size_t field, int64_t value) {
    add_field(method, field, value > 0, cb_phrase_of("%" PRId64, value).text);
}

void cb_label_method(cb_method *method) {
    const size_t own = method->rule->parameters;
    method->label[0] = '\0';
    cb_text_append(method->label, sizeof method->label, "%s", method->rule->name);
    add_real(method, BETA, own > 0 && !isnan(method->beta), method->beta);
    add_real(method, BETA2, own > 1 && method->beta2 != DEFAULT_BETA2, method->beta2);
    add_real(method, EPSILON, own > 2 && method->epsilon != DEFAULT_EPSILON, method->epsilon);
    add_whole(method, TOP, method->top);
    add_real(method, POWER, method->power > 0, method->power);
    add_real(method, AVERAGE, method->has_average, method->average);
    add_real(method, EMA, method->ema > 0, method->ema);
    add_whole(method, WARMUP, method->warmup);
    add_field(method, SCHEDULE, method->schedule != CB_DECAY_NONE, DECAY_SHAPES[method->schedule]);
    add_real(method, DROP, method->drop > 0, method->drop);
    add_real(method, GROW, method->grow > 0, method->grow);
    add_whole(method, EVERY, method->every);
    add_whole(method, MOST, method->most);
    add_whole(method, DELAY, method->delay);
    add_whole(method, LOCAL, method->local);
    add_whole(method, WORKERS, method->workers);
    add_real(method, OUTER, method->local > 0 && method->outer != 1, method->outer);
}

cb_label_prefix cb_prefix_for(const char *label) {
    cb_label_prefix prefix = {""};
    if (strcmp(label, CB_DEFAULT_METHOD) != 0) {
        cb_text_append(prefix.text, sizeof prefix.text, "%s: ", label);
    }
    return prefix;
}

bool cb_label_grows(const char *label) {
    return strstr(label, "grow=") != NULL;
}

static const char *conflict_in(const cb_update_rule *rule, const cb_field_value *values) {
    bool has[FIELD_COUNT];
    for (size_t f = 0; f < FIELD_COUNT; f++) {
        has[f] = values[f].text != NULL;
    }
    const bool is_linear = rule->linear_form != NULL;
    const struct {
        bool holds;
        const char *reason;
    } conflicts[] = {
        {has[TOP] && has[POWER], "top and power are two preconditioners; give one"},
        {has[AVERAGE] && has[EMA], "average and ema are two averages; give one"},
        {has[DROP] && has[GROW], "drop and grow are two uses of the rows seen; give one"},
        {(has[DROP] || has[GROW]) && !has[EVERY],
         "drop and grow need every=ROWS, the rows from one change to the next"},
        {has[EVERY] && !has[DROP] && !has[GROW],
         "every needs drop=F or grow=F, to say what changes"},
        {has[MOST] && !has[GROW], "most caps a growing batch, so it needs grow=F"},
        {(has[WORKERS] || has[OUTER]) && !has[LOCAL],
         "workers and outer are of local SGD, so they need local=K, the steps between allreduces"},
        {has[LOCAL] && values[DELAY].whole > 0,
         "local and delay are two ways to hide the allreduce; give one"},
        {has[LOCAL] && has[GROW],
         "local shares each batch out equally among the workers, so it cannot grow"},
        {!is_linear && has[LOCAL],
         "local ends each round with an update of sgd, momentum or nesterov, not of this method"},
        {!is_linear && (has[TOP] || has[POWER]),
         "this method scales each column itself, so it takes neither top nor power"},
        {!is_linear && values[BETA].is_word,
         "beta=best is for momentum and nesterov; this method's beta is a number"}};
    for (size_t i = 0; i < CB_LENGTH(conflicts); i++) {
        if (conflicts[i].holds) {
            return conflicts[i].reason;
        }
    }
    return NULL;
}

static cb_status take_fields(cb_context *context, const char *text, cb_method *method,
                             cb_pool *pool) {
    const cb_update_rule *rule = method->rule;
    cb_field_value values[FIELD_COUNT] = {[OUTER].real = 1,
                                          [BETA].real = NAN,
                                          [BETA2].real = DEFAULT_BETA2,
                                          [EPSILON].real = DEFAULT_EPSILON};
    CB_TRY(
        cb_fields_parse(context, text, rule->name, FIELDS, BETA + rule->parameters, pool, values));
    const char *conflict = conflict_in(rule, values);
    if (conflict != NULL) {
        return cb_fail(context, CB_ERROR_INPUT, "%s: %s", text, conflict);
    }
    *method = (cb_method){.rule = rule,
                          .beta = values[BETA].is_word ? NAN : values[BETA].real,
                          .wants_best_beta = values[BETA].is_word,
                          .beta2 = values[BETA2].real,
                          .epsilon = values[EPSILON].real,
                          .top = values[TOP].whole,
                          .power = values[POWER].real,
                          .has_average = values[AVERAGE].text != NULL,
                          .average = values[AVERAGE].real,
                          .ema = values[EMA].real,
                          .warmup = values[WARMUP].whole,
                          .drop = values[DROP].real,
                          .grow = values[GROW].real,
                          .every = values[EVERY].whole,
                          .most = values[MOST].whole,
                          .delay = values[DELAY].whole > 0,
                          .local = values[LOCAL].whole,
                          .workers = values[WORKERS].whole,
                          .outer = values[OUTER].real};
    const char *shape = values[SCHEDULE].text;
    for (size_t i = CB_DECAY_LINEAR; shape != NULL && i < CB_LENGTH(DECAY_SHAPES); i++) {
        method->schedule =
            strcmp(shape, DECAY_SHAPES[i]) == 0 ? (cb_decay_shape)i : method->schedule;
    }
    if (shape != NULL && method->schedule == CB_DECAY_NONE) {
        return cb_fail(context, CB_ERROR_INPUT, "%s: schedule must be linear or cosine, not '%s'",
                       text, shape);
    }
    cb_label_method(method);
    return CB_OK;
}

cb_status cb_parse_method(cb_context *context, const char *text, cb_method *method) {
    char names[80] = "";
    *method = (cb_method){0};
    for (size_t i = 0; i < CB_LENGTH(RULES); i++) {
        method->rule = cb_is_named(text, RULES[i]->name) ? RULES[i] : method->rule;
        cb_text_append(names, sizeof names, "%s%s", i > 0 ? ", " : "", RULES[i]->name);
    }
    if (method->rule == NULL) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "'%.200s' is not a method. Write NAME or NAME:FIELD=VALUE,... where NAME is "
                       "one of %s",
                       text, names);
    }
    cb_pool pool = {0};
    const cb_status status = take_fields(context, text, method, &pool);
    cb_pool_release(&pool);
    return status;
}

const char *cb_label_in(const cb_node *item) {
    return cb_has_text(item, "method", "") ? CB_DEFAULT_METHOD : cb_get_text(item, "method");
}
