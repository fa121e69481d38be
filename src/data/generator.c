#include "data/generator.h"

#include "base/collective.h"
#include "base/random.h"
#include "data/generator_spec.h"
#include "data/pace.h"
#include "data/stack.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

typedef struct generator {
    cb_generator_spec spec;
    double *listed;     /* the eigenvalues of a spectrum file */
    double *deviations; /* the square roots of the eigenvalues */
    double *solution;
    cb_pool pool;
} generator;

static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t j = 0; j < count; j++) {
        sum += a[j] * b[j];
    }
    return sum;
}

static void scale(double *values, size_t count, double factor) {
    for (size_t j = 0; j < count; j++) {
        values[j] *= factor;
    }
}

static uint64_t key_for(const cb_generator_spec *spec, cb_purpose purpose, uint64_t stream) {
    return cb_random_key((uint64_t)spec->seed, purpose, stream);
}

/* Twice a gamma variate of shape dof/2 > 1, by the method of Marsaglia and Tsang ("A simple method
 * for generating gamma variables", 2000). Each attempt has a counter of its own. */
static double chi_squared(const cb_generator_spec *spec, uint64_t row) {
    const double d = spec->dof / 2 - 1.0 / 3;
    for (uint64_t attempt = 0;; attempt++) {
        const uint64_t key = key_for(spec, CB_RANDOM_ROW_FACTORS, attempt);
        double normal = 0;
        cb_random_gaussians(key, row, &normal, 1);
        const double uniform = cb_uniform(cb_philox(key, 1, row).low);
        const double root = 1 + normal / (3 * sqrt(d));
        const double v = root * root * root;
        if (v > 0 && log(uniform) < 0.5 * normal * normal + d * (1 - v + log(v))) {
            return 2 * d * v;
        }
    }
}

static void fill_row(const generator *self, uint64_t row, double *values) {
    const cb_generator_spec *spec = &self->spec;
    const size_t columns = (size_t)spec->columns;
    cb_random_gaussians(key_for(spec, CB_RANDOM_ROWS, 0), row, values, columns);
    for (size_t j = 0; j < columns; j++) {
        values[j] *= self->deviations[j];
    }
    if (spec->distribution == CB_SPHERE) {
        const double norm = sqrt(dot(values, values, columns));
        scale(values, columns, norm > 0 ? 1 / norm : 0);
    } else if (spec->distribution == CB_STUDENT) {
        scale(values, columns, sqrt((spec->dof - 2) / chi_squared(spec, row)));
    }
}

static void fill_solution(const generator *self) {
    const cb_generator_spec *spec = &self->spec;
    const size_t columns = (size_t)spec->columns;
    if (isnan(spec->signal)) {
        cb_random_gaussians(key_for(spec, CB_RANDOM_SOLUTION, 0), 0, self->solution, columns);
    } else {
        for (size_t j = 0; j < columns; j++) {
            self->solution[j] = pow((double)(j + 1), -spec->signal / 2);
        }
    }
    scale(self->solution, columns, 1 / sqrt(dot(self->solution, self->solution, columns)));
}

static void fill(cb_context *context, const generator *self, cb_raw_system *raw) {
    const cb_generator_spec *spec = &self->spec;
    const cb_rows *rows = &raw->x.rows;
    double *y = raw->y.rows.values;
    if (y != NULL) {
        fill_solution(self);
    }
    cb_pace pace = cb_pace_over(context, "generating", rows);
    for (size_t i = 0; cb_goes_on(&pace, i); i++) {
        const uint64_t row = (uint64_t)raw->x.first_row + i;
        double *values = (double *)rows->values + i * rows->columns;
        fill_row(self, row, values);
        if (y != NULL) {
            cb_random_gaussians(key_for(spec, CB_RANDOM_NOISE, 0), row, &y[i], 1);
            y[i] = dot(values, self->solution, rows->columns) + spec->noise * y[i];
        }
    }
}

/* Gives every rank all the eigenvalues in `listed`, a sharded vector. */
static cb_status gather_spectrum(cb_context *context, const cb_shard *listed, generator *self) {
    cb_generator_spec *spec = &self->spec;
    const size_t width = listed->rows.columns;
    const int64_t count = listed->total_rows * (int64_t)width;
    if (width > 1 && listed->total_rows > 1) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s has %zu columns, but a spectrum has one eigenvalue a line",
                       spec->spectrum, width);
    }
    if (spec->columns != 0 && spec->columns != count) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s has %" PRId64 " eigenvalues, but the generator has columns=%" PRId64,
                       spec->spectrum, count, spec->columns);
    }
    spec->columns = count;
    double *values = self->listed = CB_TAKE(&self->pool, double, count);
    CB_TRY(cb_pool_agree(context, &self->pool, "the spectrum"));
    for (size_t k = 0; k < listed->rows.count * width; k++) {
        values[(size_t)listed->first_row * width + k] = ((const double *)listed->rows.values)[k];
    }
    cb_sum(context, values, (size_t)count);
    for (int64_t j = 0; j < count; j++) {
        if (!isfinite(values[j]) || values[j] < 0) {
            return cb_fail(context, CB_ERROR_INPUT,
                           "%s: eigenvalue %" PRId64 " is %g, but must be finite and not negative",
                           spec->spectrum, j + 1, values[j]);
        }
    }
    return CB_OK;
}

static cb_status read_spectrum(cb_context *context, generator *self) {
    cb_stack stack = {0};
    cb_shard listed = {0};
    cb_status status = cb_stack_open(context, (cb_names){&self->spec.spectrum, 1},
                                     &(cb_source){.is_y = true}, &stack);
    if (status == CB_OK) {
        status = cb_stack_select(context, &stack, &(cb_data_options){0});
    }
    if (status == CB_OK) {
        status = cb_stack_read_whole(context, &stack, &listed);
    }
    if (status == CB_OK) {
        status = gather_spectrum(context, &listed, self);
    }
    cb_pool_release(&listed.pool);
    cb_stack_close(&stack);
    return status;
}

static cb_status check_options(cb_context *context, const cb_data_options *options) {
    if (options->sources.count > 1) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "a generator stands alone: it cannot be stacked with other sources");
    }
    const char *option = options->one_hot ? "--one-hot" : cb_option_for_files(options);
    if (option != NULL) {
        return cb_fail(
            context, CB_ERROR_INPUT,
            "%s is for files, not for a generator, which gets its y from noise=", option);
    }
    if (options->test.files.count > 0 || options->test.dataset != NULL) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "held-out files are for data from files; with a generator, give --holdout");
    }
    return CB_OK;
}

static cb_status generate_rows(cb_context *context, const cb_data_options *options, bool has_y,
                               generator *self, cb_raw_system *raw) {
    const cb_generator_spec *spec = &self->spec;
    const size_t columns = (size_t)spec->columns;
    raw->x = cb_shard_plan(context, CB_ROWS_DOUBLE, spec->rows, columns);
    CB_TRY(cb_raw_allocate(context, options, has_y, raw));
    self->solution = CB_TAKE(&self->pool, double, columns);
    self->deviations = self->listed != NULL ? self->listed : CB_TAKE(&self->pool, double, columns);
    CB_TRY(cb_pool_agree(context, &self->pool, "the spectrum"));
    for (size_t j = 0; j < columns; j++) {
        self->deviations[j] =
            self->listed != NULL ? sqrt(self->listed[j]) : pow((double)(j + 1), -spec->decay / 2);
    }
    fill(context, self, raw);
    CB_TRY(cb_stop_if_signalled(context));
    bool is_finite = false; /* if not, preprocessing refuses the range */
    return cb_raw_checksum(context, raw, &is_finite);
}

/* Of all that defines the stream before preprocessing. Archives are compared by it. */
static uint64_t endless_checksum(const cb_endless *stream) {
    const bool has_y = !isnan(stream->signal);
    const double fields[] = {(double)stream->columns,
                             stream->listed == NULL ? fabs(stream->decay) : -1,
                             has_y ? fabs(stream->signal) : -1, has_y ? fabs(stream->noise) : -1};
    const size_t listed = stream->listed == NULL ? 0 : (size_t)stream->columns;
    return XXH3_64bits_withSeed(stream->listed, listed * sizeof(double),
                                XXH3_64bits(fields, sizeof fields));
}

/* The stream's means are 0, so --center has nothing to do. */
static cb_status generate_bins(cb_context *context, const cb_data_options *options, bool has_y,
                               const generator *self, cb_raw_system *raw) {
    const cb_generator_spec *spec = &self->spec;
    if (options->standardize) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--standardize is not for rows=inf: it would only make every eigenvalue 1, "
                       "as decay=0 does");
    }
    if (options->intercept || options->normalize_rows) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s is not for rows=inf, whose closed forms need rows that stay Gaussian; "
                       "give a number of rows",
                       options->intercept ? "--intercept" : "--normalize-rows");
    }
    const cb_endless stream = {.columns = spec->columns,
                               .listed = self->listed,
                               .decay = spec->decay,
                               .signal = has_y ? spec->signal : NAN,
                               .noise = spec->noise,
                               .ridge = options->ridge,
                               .divisor = options->divide != 0 ? options->divide : 1};
    raw->x.rows = (cb_rows){.type = CB_ROWS_DOUBLE, .columns = (size_t)spec->columns};
    raw->y.rows = (cb_rows){.type = CB_ROWS_DOUBLE, .columns = has_y};
    raw->checksum = endless_checksum(&stream);
    return cb_bins_create(context, &stream, &raw->x.pool, &raw->bins);
}

static cb_status generate(cb_context *context, const cb_data_options *options, generator *self,
                          cb_raw_system *raw) {
    const cb_generator_spec *spec = &self->spec;
    CB_TRY(check_options(context, options));
    CB_TRY(cb_agree(context, cb_generator_spec_parse(context, options->sources.items[0],
                                                     &self->pool, &self->spec)));
    if (spec->spectrum != NULL) {
        CB_TRY(read_spectrum(context, self));
    }
    const bool has_y = !isnan(spec->noise) && !options->planted;
    cb_generator_spec_describe(spec, raw->description);
    cb_put_text(raw->description, "y_source", has_y ? "generated" : NULL);
    return spec->rows == 0 ? generate_bins(context, options, has_y, self, raw)
                           : generate_rows(context, options, has_y, self, raw);
}

cb_status cb_generate(cb_context *context, const cb_data_options *options, cb_raw_system *raw) {
    generator self = {0};
    const cb_status status = generate(context, options, &self, raw);
    cb_pool_release(&self.pool);
    return status;
}
