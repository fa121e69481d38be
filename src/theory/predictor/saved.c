#include "theory/predictor/saved.h"

#include "base/random.h"

#include <string.h>

enum {
    ORDER,
    AXES,
    SHAPES,
    SIZES,
    MOST_ORDER = 1 << 14
};

typedef struct part {
    const char *key;
    void *values; /* doubles */
    size_t count;
} part;

/* Wrong values would go unnoticed, as wrong predictions. */
static int64_t checksum_of(const part *parts, size_t count) {
    uint64_t sum = 0;
    for (const part *each = parts; each < parts + count; each++) {
        for (size_t k = 0; k < each->count; k++) {
            uint64_t bits = 0;
            memcpy(&bits, (const double *)each->values + k, sizeof bits);
            sum += cb_philox(0, bits, k).low;
        }
    }
    return (int64_t)(sum >> 1);
}

static void save(cb_node *object, const part *parts, size_t count) {
    for (const part *each = parts; each < parts + count; each++) {
        cb_put_reals(object, each->key, each->values, each->count, "a part of the predictor");
    }
    cb_put_int(object, "checksum", checksum_of(parts, count));
}

static bool load(const cb_node *object, const part *parts, size_t count) {
    for (const part *each = parts; each < parts + count; each++) {
        const double *values = cb_get_reals(object, each->key, each->count);
        if (values != NULL && each->count > 0) {
            memcpy(each->values, values, each->count * sizeof *values);
        }
    }
    return cb_get_int(object, "checksum") == checksum_of(parts, count);
}

enum {
    MODEL_PARTS = 4
};

static void list_parts(const cb_model *model, const cb_mean *mean, part parts[MODEL_PARTS]) {
    const size_t d = mean->dimension;
    parts[0] = (part){"values", model->values, model->value_count};
    parts[1] = (part){"amplitudes", mean->amplitudes, d};
    parts[2] = (part){"shapes", mean->shapes, mean->count * d};
    parts[3] = (part){"test_terms", mean->test_terms,
                      mean->test_terms != NULL ? (mean->count + 2) * d : 0};
}

void cb_save_model(cb_node *store, const char *key, const cb_model *model, const cb_mean *mean) {
    cb_node *object = cb_put_object(store, key);
    const int64_t sizes[SIZES] = {(int64_t)model->order, (int64_t)model->axes,
                                  (int64_t)mean->count};
    cb_put_ints(object, "sizes", sizes, SIZES, "of the model, its axes and the mean's shapes");
    part parts[MODEL_PARTS];
    list_parts(model, mean, parts);
    save(object, parts, MODEL_PARTS);
}

bool cb_load_model(const cb_node *store, const char *key, cb_model *model, cb_mean *mean) {
    const cb_node *object = cb_get(store, key);
    const int64_t *sizes = cb_get_ints(object, "sizes", SIZES);
    if (sizes == NULL || sizes[ORDER] < 1 || sizes[ORDER] > MOST_ORDER ||
        (sizes[AXES] != 0 && (size_t)sizes[AXES] != mean->dimension) ||
        (size_t)sizes[SHAPES] > CB_MOST_SHAPES ||
        cb_get_reals(object, "amplitudes", mean->dimension) == NULL) {
        return false;
    }
    mean->count = (size_t)sizes[SHAPES];
    cb_model_take(model, (size_t)sizes[ORDER], cb_mean_pairs(mean), (size_t)sizes[AXES]);
    part parts[MODEL_PARTS];
    list_parts(model, mean, parts);
    return cb_get_reals(object, "values", model->value_count) != NULL && !model->pool.failed &&
           load(object, parts, MODEL_PARTS);
}

void cb_save_spectrum(cb_node *store, const cb_spectrum *spectrum) {
    const part whole = {"values", (void *)spectrum, sizeof *spectrum / sizeof(double)};
    save(cb_put_object(store, "spectrum"), &whole, 1);
}

bool cb_load_spectrum(const cb_node *store, cb_spectrum *spectrum) {
    const part whole = {"values", spectrum, sizeof *spectrum / sizeof(double)};
    return load(cb_get(store, "spectrum"), &whole, 1) && spectrum->count >= 1 &&
           spectrum->count <= CB_MOST_ESTIMATED_BINS;
}
