/* What the ranks met in the columns of a table, and the one refusal that lists all of it. */
#ifndef CB_DATA_FORMATS_TEXT_BAD_CELLS_H
#define CB_DATA_FORMATS_TEXT_BAD_CELLS_H

#include "data/formats/text/cell.h"
#include "data/formats/text/word_sample.h"

/* Cells of one kind in one column: how many, and the first. */
typedef struct cb_occurrences {
    int64_t count;
    int64_t line;
    cb_excerpt cell;
} cb_occurrences;

typedef struct cb_bad_cells {
    uint32_t *traits;           /* of each column */
    cb_occurrences *unreadable; /* likewise */
    cb_occurrences *missing;
    cb_word_sample *words;
} cb_bad_cells;

/* Local. Check the pool afterwards. */
cb_bad_cells cb_bad_cells_take(cb_pool *pool, size_t columns);

/* Local. */
void cb_bad_cells_add(cb_bad_cells *bad_cells, size_t column, unsigned traits, cb_span cell,
                      int64_t line);

/* Collective. Refuses the table on all ranks alike, or adds to the source's note which spellings
 * were read. Rows above `sure_line` may really be titles. */
cb_status cb_bad_cells_report(cb_context *context, cb_source *source, const cb_sink *sink,
                              cb_bad_cells *bad_cells, int64_t sure_line);

#endif
