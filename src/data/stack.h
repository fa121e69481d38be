/* Files that lie one below another as one matrix. Ranks fail together here. */
#ifndef CB_DATA_STACK_H
#define CB_DATA_STACK_H

#include "data/formats/sink.h"
#include "data/formats/source.h"
#include "data/options.h"
#include "data/shard.h"

typedef struct cb_stacked_file {
    cb_source source;
    size_t position; /* among the paths */
    int64_t rows_before;
    int32_t *places; /* as in cb_sink */
} cb_stacked_file;

typedef struct cb_stack {
    cb_stacked_file *files; /* less the empty ones */
    size_t count;
    int64_t rows;
    size_t columns;     /* that are kept; set, like the next, by cb_stack_select */
    const char **names; /* of those, with room for one more; or NULL */
    size_t outputs;     /* the columns that are y */
    bool wants_labels;
    cb_categories *categories; /* borrowed, or NULL; cb_stack_select lists the encoded columns */
    cb_pool pool;
} cb_stack;

/* Collective. Opens each path with the options in `settings`, and passes over the files without
 * rows, unless all are so. Close it even after a failure. */
cb_status cb_stack_open(cb_context *context, cb_names paths, const cb_source *settings,
                        cb_stack *stack);

/* Collective. Finds y's columns and those to drop or encode in each file, and checks that the files
 * agree on the rest. Where a column is not found, the refusal also has what the reader holds
 * against it. */
cb_status cb_stack_select(cb_context *context, cb_stack *stack, const cb_data_options *options);

/* Local. This rank's shard, in the narrowest type that holds every file. */
cb_shard cb_stack_plan(const cb_context *context, const cb_stack *stack);

/* Collective. Fills an allocated shard and, if y is a column or the labels, `y`. */
cb_status cb_stack_read(cb_context *context, cb_stack *stack, cb_shard *shard, double *y);

/* Collective. Allocates and fills a shard of doubles with the selected columns. */
cb_status cb_stack_read_whole(cb_context *context, cb_stack *stack, cb_shard *shard);

/* Local. The file that has this row of the stack. */
const cb_stacked_file *cb_stack_file_of(const cb_stack *stack, int64_t row);

/* Local. The file's column that went to `place`, which may be an output's; -1 if none did. */
int64_t cb_file_column_at(const cb_stacked_file *file, int32_t place);

/* Local. Harmless on a zeroed stack. */
void cb_stack_close(cb_stack *stack);

#endif
