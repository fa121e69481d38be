#include "sgd/feed.h"

#include "base/collective.h"
#include "base/random.h"

#include <string.h>

enum {
    SLACK = 1024 /* spare rows, so that small pieces are seldom moved */
};

static cb_source source_of(const cb_sampler *sampler, const cb_feed_shape *shape, size_t own_worker,
                           cb_pool *pool) {
    cb_source source = {.sampler = *sampler};
    if (shape->workers > 0) {
        const int worker = (int)shape->first_worker + (int)own_worker;
        const int64_t rows = (int64_t)sampler->total;
        const int64_t first = cb_share_start(rows, worker, (int)shape->workers);
        const int64_t count = cb_share_start(rows, worker + 1, (int)shape->workers) - first;
        source.first_row = (size_t)first - sampler->before;
        source.sampler.before = 0;
        source.sampler.total = source.sampler.own = (uint64_t)count;
    }
    if (sampler->shuffled) {
        source.shuffler =
            cb_shuffler_take(pool, source.sampler.total, source.sampler.before, source.sampler.own);
    }
    return source;
}

void cb_feed_open(cb_feed *feed, const cb_sampler *sampler, const cb_feed_shape *shape,
                  cb_pool *pool) {
    feed->shape = *shape;
    /* The piece in use, less than a lookahead, and the piece being drawn. */
    feed->capacity = 2 * shape->piece_rows + shape->lookahead + SLACK;
    feed->rows = CB_TAKE(pool, size_t, feed->capacity + shape->lookahead);

    const size_t each = feed->source_count = cb_larger(shape->own_workers, 1);
    const cb_source first = source_of(sampler, shape, 0, pool);
    feed->sources = CB_TAKE(pool, cb_source, each);
    for (size_t i = 0; feed->sources != NULL && i < each; i++) {
        feed->sources[i] = i == 0 ? first : source_of(sampler, shape, i, pool);
    }
    feed->streams = shape->repeats * each;
    feed->keys = CB_TAKE(pool, uint64_t, feed->streams);
    /* Philox gives neighbouring keys unrelated words. A lone worker draws as plain SGD does. */
    for (size_t i = 0; feed->keys != NULL && i < feed->streams; i++) {
        const uint64_t repeat = (uint64_t)shape->first_repeat + i / each;
        feed->keys[i] = cb_random_key(shape->seed, CB_RANDOM_BATCHES, repeat) +
                        (uint64_t)shape->first_worker + i % each;
    }
    if (sampler->shuffled) { /* no worker's shuffler inverts, so the first stands for all */
        feed->shuffles = cb_shuffles_take(pool, &first.shuffler, feed->keys, feed->streams);
    }
}

void cb_feed_seek(cb_feed *feed, int64_t step, int64_t turn) {
    feed->is_drawn = true;
    feed->turn = turn;
    feed->turn_end = step + turn;
    feed->next_step = step;
    feed->next_stream = feed->next_source = 0;
    feed->front = feed->back = 0;
    feed->drawn = feed->taken = 0;
}

static void begin_batch(cb_feed *feed) {
    cb_schedule *schedule = &feed->shape.schedule;
    const int64_t step = feed->next_step;
    const int64_t batch = cb_phase_at(schedule, step)->batch;
    const cb_source *source = feed->source = &feed->sources[feed->next_source];
    if (feed->shuffles != NULL) {
        feed->shuffle = &feed->shuffles[feed->next_stream];
        cb_shuffle_begin(&source->shuffler, feed->shuffle, cb_rows_before(schedule, step), batch);
    } else {
        cb_draw_begin(&feed->draw, &source->sampler, feed->keys[feed->next_stream], step, batch);
    }
    if (++feed->next_step == feed->turn_end) {
        if (++feed->next_source == feed->source_count) {
            feed->next_source = 0;
        }
        if (++feed->next_stream == feed->streams) {
            feed->next_stream = 0;
            feed->turn_end += feed->turn;
        }
        feed->next_step = feed->turn_end - feed->turn;
    }
}

static void draw_piece(cb_feed *feed) {
    if (feed->back + feed->shape.piece_rows > feed->capacity) {
        feed->back -= feed->front;
        memmove(feed->rows, feed->rows + feed->front, feed->back * sizeof *feed->rows);
        feed->front = 0;
    }
    if (feed->is_drawn) {
        begin_batch(feed);
    }
    size_t *rows = feed->rows + feed->back;
    const size_t room = feed->shape.piece_rows;
    const cb_source *source = feed->source;
    cb_shuffle *shuffle = feed->shuffle;
    const size_t count = shuffle != NULL ? cb_shuffle_rows(&source->shuffler, shuffle, rows, room)
                                         : cb_draw_rows(&feed->draw, rows, room);
    feed->is_drawn = shuffle != NULL ? shuffle->left == 0 : cb_draw_is_done(&feed->draw);
    for (size_t i = 0; source->first_row > 0 && i < count; i++) {
        rows[i] += source->first_row;
    }
    feed->back += count;
    feed->counts[feed->drawn % CB_FEED_QUEUE] = count;
    feed->ends_batch[feed->drawn % CB_FEED_QUEUE] = feed->is_drawn;
    feed->drawn++;
}

/* Drawing no more than is needed keeps every step as long as the next. A rank that drew many steps
 * at once would keep all the others waiting. */
static bool is_far_enough_ahead(const cb_feed *feed) {
    const size_t queued = feed->drawn - feed->taken;
    const size_t needed = feed->counts[feed->taken % CB_FEED_QUEUE] + feed->shape.lookahead;
    return queued == CB_FEED_QUEUE || (queued > 0 && feed->back - feed->front >= needed);
}

cb_piece cb_feed_next(cb_feed *feed) {
    while (!is_far_enough_ahead(feed)) {
        draw_piece(feed);
    }
    const size_t slot = feed->taken++ % CB_FEED_QUEUE;
    const cb_piece piece = {feed->rows + feed->front, feed->counts[slot], feed->ends_batch[slot]};
    feed->front += piece.count;
    return piece;
}
