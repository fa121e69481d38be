/* The rows that a block will need, in the order it needs them: stream by stream, each for a
 * turn of some steps. A stream is a repeat, or under `local` one worker of a repeat. They are drawn
 * a little ahead, so that the kernel can prefetch across the end of a batch. Nothing here is
 * collective. */
#ifndef CB_SGD_FEED_H
#define CB_SGD_FEED_H

#include "sgd/sampler.h"
#include "sgd/shuffle.h"

enum {
    CB_FEED_QUEUE = 64 /* the most pieces drawn ahead; a power of two */
};

/* Some of this shard's rows of one batch. Where a batch is cut depends on that batch alone. */
typedef struct cb_piece {
    const size_t *rows; /* valid until the next piece is taken */
    size_t count;
    bool ends_batch;
} cb_piece;

typedef struct cb_feed_shape {
    cb_schedule schedule; /* for the batch of each step */
    uint64_t seed;
    int64_t first_repeat;
    size_t repeats;
    int64_t workers; /* that share out the rows of all ranks; 0 for none */
    int64_t first_worker;
    size_t own_workers;
    size_t piece_rows; /* the most in a piece; as cb_draw_rows' room */
    size_t lookahead;  /* numbers of valid rows follow each piece, at least this many */
} cb_feed_shape;

/* What a stream draws from: the shard's part of all rows, or all of one worker's. */
typedef struct cb_source {
    cb_sampler sampler;
    cb_shuffler shuffler;
    size_t first_row; /* within the shard */
} cb_source;

typedef struct cb_feed {
    cb_feed_shape shape;
    cb_source *sources; /* of each of this rank's workers, or one */
    size_t source_count;
    size_t streams;       /* repeats × sources */
    uint64_t *keys;       /* of each stream */
    cb_shuffle *shuffles; /* of each stream; NULL unless the sampler shuffles */

    const cb_source *source; /* of the batch being drawn; */
    cb_draw draw;            /* that batch, */
    cb_shuffle *shuffle;     /* or its shuffle */
    bool is_drawn;
    int64_t next_step; /* the batch to draw after that one */
    size_t next_stream;
    size_t next_source;
    int64_t turn; /* steps */
    int64_t turn_end;

    size_t *rows; /* those drawn and not yet taken run from `front` to `back` */
    size_t capacity;
    size_t front;
    size_t back;
    size_t counts[CB_FEED_QUEUE];
    bool ends_batch[CB_FEED_QUEUE];
    size_t drawn; /* pieces */
    size_t taken;
} cb_feed;

/* Takes memory from `pool`, which the caller checks before going on to cb_feed_seek. */
void cb_feed_open(cb_feed *feed, const cb_sampler *sampler, const cb_feed_shape *shape,
                  cb_pool *pool);

/* The next piece will be the first of `step`, and from there each stream has `turn` steps in a row.
 */
void cb_feed_seek(cb_feed *feed, int64_t step, int64_t turn);

/* There must be at least one repeat. */
cb_piece cb_feed_next(cb_feed *feed);

#endif
