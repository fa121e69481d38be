#include "sgd/feed.h"

#include "base/random.h"

#include <string.h>

enum {
    SLACK = 1024 /* spare rows, so that small pieces are seldom moved */
};

void cb_feed_open(cb_feed *feed, const cb_sampler *sampler, const cb_feed_shape *shape,
                  cb_pool *pool) {
    feed->sampler = sampler;
    feed->shape = *shape;
    /* The piece in use, less than a lookahead, and the piece being drawn. */
    feed->capacity = 2 * shape->piece_rows + shape->lookahead + SLACK;
    feed->rows = CB_TAKE(pool, size_t, feed->capacity + shape->lookahead);
    feed->keys = CB_TAKE(pool, uint64_t, shape->repeats);
    for (size_t repeat = 0; feed->keys != NULL && repeat < shape->repeats; repeat++) {
        feed->keys[repeat] =
            cb_random_key(shape->seed, CB_RANDOM_BATCHES, (uint64_t)shape->first_repeat + repeat);
    }
    if (sampler->shuffled) {
        feed->shuffler = cb_shuffler_take(pool, sampler->total, sampler->before, sampler->own);
        feed->shuffles = cb_shuffles_take(pool, &feed->shuffler, feed->keys, shape->repeats);
    }
}

void cb_feed_seek(cb_feed *feed, int64_t step, int64_t turn) {
    feed->is_drawn = true;
    feed->turn = turn;
    feed->turn_end = step + turn;
    feed->next_step = step;
    feed->next_repeat = 0;
    feed->front = feed->back = 0;
    feed->drawn = feed->taken = 0;
}

static void begin_batch(cb_feed *feed) {
    cb_schedule *schedule = &feed->shape.schedule;
    const int64_t step = feed->next_step;
    const int64_t batch = cb_phase_at(schedule, step)->batch;
    if (feed->shuffles != NULL) {
        feed->shuffle = &feed->shuffles[feed->next_repeat];
        cb_shuffle_begin(&feed->shuffler, feed->shuffle, cb_rows_before(schedule, step), batch);
    } else {
        cb_draw_begin(&feed->draw, feed->sampler, feed->keys[feed->next_repeat], step, batch);
    }
    if (++feed->next_step == feed->turn_end) {
        if (++feed->next_repeat == feed->shape.repeats) {
            feed->next_repeat = 0;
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
    const size_t count = feed->shuffle != NULL
                             ? cb_shuffle_rows(&feed->shuffler, feed->shuffle, rows, room)
                             : cb_draw_rows(&feed->draw, rows, room);
    feed->is_drawn =
        feed->shuffle != NULL ? feed->shuffle->left == 0 : cb_draw_is_done(&feed->draw);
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
