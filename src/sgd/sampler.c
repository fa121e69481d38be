#include "sgd/sampler.h"

#include "base/collective.h"
#include "base/random.h"

#include <math.h>

__extension__ typedef unsigned __int128 uint128;

/* The total weight stays below 2^62, so that sums over ranks cannot overflow. */
static const double MOST_WEIGHT = 0x1p61;

cb_sampler cb_sampler_uniform(int64_t rows, int64_t first, size_t count, bool stratified) {
    return (cb_sampler){
        .stratified = stratified, .total = (uint64_t)rows, .before = (uint64_t)first, .own = count};
}

/* With about as many marks as rows, a look-up passes a row or two whatever the weights. */
static void fill_guide(cb_sampler *sampler, size_t count) {
    while (sampler->own >> sampler->guide_shift > count) {
        sampler->guide_shift++;
    }
    size_t row = 0;
    for (uint64_t mark = 0; mark << sampler->guide_shift < sampler->own; mark++) {
        while (sampler->ends[row] <= mark << sampler->guide_shift) {
            row++;
        }
        sampler->guide[mark] = row;
    }
}

cb_status cb_sampler_weigh(cb_context *context, const double *norms2, double max_norm2,
                           cb_pool *pool, cb_sampler *sampler) {
    const size_t count = sampler->own;
    const double rows = (double)sampler->total;
    sampler->ends = CB_TAKE(pool, uint64_t, count);
    sampler->guide = CB_TAKE(pool, size_t, count + 1);
    sampler->factors = CB_TAKE(pool, double, count);
    CB_TRY(cb_pool_agree(context, pool, "row-norm sampling"));

    sampler->own = 0;
    for (size_t i = 0; i < count; i++) {
        sampler->own += (uint64_t)ceil(norms2[i] / max_norm2 * (MOST_WEIGHT / rows));
        sampler->ends[i] = sampler->own;
    }
    sampler->before = (uint64_t)cb_sum_before(context, (int64_t)sampler->own);
    sampler->total = sampler->own;
    cb_allreduce(context, &sampler->total, 1, MPI_UINT64_T, MPI_SUM);

    for (size_t i = 0; i < count; i++) {
        const uint64_t weight = sampler->ends[i] - (i > 0 ? sampler->ends[i - 1] : 0);
        sampler->factors[i] = weight > 0 ? (double)sampler->total / rows / (double)weight : 0;
    }
    fill_guide(sampler, count);
    return CB_OK;
}

/* The weight that lies before a point. */
static uint64_t place_of(const cb_sampler *sampler, uint64_t point) {
    return (uint64_t)((uint128)point * sampler->total >> 64);
}

/* Turns places within the shard into its rows. */
static void look_up(const cb_sampler *sampler, size_t *places, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t row = sampler->guide[places[i] >> sampler->guide_shift];
        while (sampler->ends[row] <= places[i]) {
            row++;
        }
        places[i] = row;
    }
}

/* Returns 1 if the place is the shard's, and so is kept. Leaves a valid row in the slot if not. */
static size_t offer(const cb_sampler *sampler, uint64_t place, size_t *slot) {
    const bool is_own = place - sampler->before < sampler->own;
    *slot = is_own ? place - sampler->before : 0;
    return is_own;
}

/* An interval's counters start at its own position, with its depth in the top bits. */
static inline cb_random_words words_of(const cb_draw *draw, cb_interval interval, uint64_t index) {
    const uint64_t first = (uint64_t)interval.depth << 58 | interval.low >> 6;
    return cb_philox(draw->key, first + index, draw->step);
}

/* The built-in is a library call on x86 unless the whole program may assume POPCNT. */
static uint64_t count_ones(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555U;
    bits = (bits & 0x3333333333333333U) + (bits >> 2 & 0x3333333333333333U);
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U >> 56;
}

static uint64_t count_left_half(const cb_draw *draw, cb_interval interval) {
    uint64_t ones = 0;
    for (uint64_t done = 0; done < interval.count; done += 128) {
        const cb_random_words words = words_of(draw, interval, done / 128);
        uint128 bits = (uint128)words.high << 64 | words.low;
        if (interval.count - done < 128) {
            bits >>= 128 - (interval.count - done);
        }
        ones += count_ones((uint64_t)bits) + count_ones((uint64_t)(bits >> 64));
    }
    return ones;
}

static void visit_if_needed(cb_draw *draw, cb_interval interval) {
    const cb_sampler *sampler = draw->sampler;
    const uint64_t high = interval.low | UINT64_MAX >> interval.depth;
    if (interval.count > 0 && place_of(sampler, high) >= sampler->before &&
        place_of(sampler, interval.low) < sampler->before + sampler->own) {
        draw->intervals[draw->pending++] = interval;
    }
}

static void halve(cb_draw *draw, cb_interval whole) {
    const uint64_t left = count_left_half(draw, whole);
    const uint64_t middle = whole.low | (uint64_t)1 << (63 - whole.depth);
    visit_if_needed(draw, (cb_interval){middle, whole.count - left, whole.depth + 1});
    visit_if_needed(draw, (cb_interval){whole.low, left, whole.depth + 1});
}

static inline size_t draw_leaf(const cb_draw *draw, cb_interval leaf, size_t *places) {
    const cb_sampler sampler = *draw->sampler;
    size_t kept = 0;
    for (uint64_t i = 0; i < leaf.count; i += 2) {
        const cb_random_words words = words_of(draw, leaf, i / 2);
        const uint64_t first = leaf.low | words.low >> leaf.depth;
        const uint64_t second = leaf.low | words.high >> leaf.depth;
        kept += offer(&sampler, place_of(&sampler, first), places + kept);
        if (i + 1 < leaf.count) {
            kept += offer(&sampler, place_of(&sampler, second), places + kept);
        }
    }
    return kept;
}

static size_t draw_independent(cb_draw *draw, size_t *places, size_t room) {
    if (draw->pending > 0 && draw->batch <= CB_DRAW_LEAF) { /* a short cut, with the same result */
        draw->pending = 0;
        return draw_leaf(draw, (cb_interval){0, draw->batch, 0}, places);
    }
    size_t kept = 0;
    while (draw->pending > 0) {
        const cb_interval next = draw->intervals[draw->pending - 1];
        const bool is_leaf = next.count <= CB_DRAW_LEAF || next.depth == CB_DRAW_DEPTH;
        if (is_leaf && kept + next.count > room) {
            break;
        }
        draw->pending--;
        if (is_leaf) {
            kept += draw_leaf(draw, next, places + kept);
        } else {
            halve(draw, next);
        }
    }
    return kept;
}

/* Stratum j has the point (j + uniform) / batch. */
static size_t draw_strata(cb_draw *draw, size_t *places, size_t room) {
    const cb_sampler *sampler = draw->sampler;
    cb_random_words words = cb_philox(draw->key, draw->stratum / 2, draw->step);
    size_t kept = 0;
    while (draw->stratum < draw->strata_end && kept < room) {
        const uint64_t j = draw->stratum++;
        const uint64_t within = place_of(sampler, j % 2 == 0 ? words.low : words.high);
        const uint128 place = ((uint128)j * sampler->total + within) / draw->batch;
        kept += offer(sampler, (uint64_t)place, places + kept);
        if (j % 2 == 1) {
            words = cb_philox(draw->key, draw->stratum / 2, draw->step);
        }
    }
    return kept;
}

void cb_draw_begin(cb_draw *draw, const cb_sampler *sampler, uint64_t key, int64_t step,
                   int64_t batch) {
    draw->sampler = sampler;
    draw->key = key;
    draw->step = (uint64_t)step;
    draw->batch = (uint64_t)batch;
    draw->stratum = draw->strata_end = 0;
    draw->pending = 0;
    if (sampler->own == 0) {
        return;
    }
    if (sampler->stratified) {
        const uint128 end = (uint128)(sampler->before + sampler->own) * draw->batch;
        draw->stratum = (uint64_t)((uint128)sampler->before * draw->batch / sampler->total);
        draw->strata_end = (uint64_t)((end + sampler->total - 1) / sampler->total);
    } else {
        draw->intervals[draw->pending++] = (cb_interval){0, draw->batch, 0};
    }
}

size_t cb_draw_rows(cb_draw *draw, size_t *rows, size_t room) {
    const cb_sampler *sampler = draw->sampler;
    const size_t count =
        sampler->stratified ? draw_strata(draw, rows, room) : draw_independent(draw, rows, room);
    if (sampler->ends != NULL) {
        look_up(sampler, rows, count);
    }
    return count;
}
