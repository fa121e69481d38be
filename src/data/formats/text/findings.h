/* What the ranks met in the columns of a table, and the one refusal that lists all of it. */
#ifndef CB_DATA_FORMATS_TEXT_FINDINGS_H
#define CB_DATA_FORMATS_TEXT_FINDINGS_H

#include "data/formats/text/cell.h"

/* Cells of one kind in one column: how many, and the first. */
typedef struct cb_sighting {
    int64_t count;
    int64_t line;
    cb_excerpt cell;
} cb_sighting;

typedef struct cb_findings {
    uint32_t *traits;        /* of each column */
    cb_sighting *unreadable; /* likewise */
    cb_sighting *missing;
} cb_findings;

/* Local. Check the pool afterwards. */
cb_findings cb_findings_take(cb_pool *pool, size_t columns);

/* Local. */
void cb_findings_add(cb_findings *findings, size_t column, unsigned traits, cb_span cell,
                     int64_t line);

/* Collective. Refuses the table on all ranks alike, or adds to the source's note which spellings
 * were read. Rows above `sure_line` may really be titles. */
cb_status cb_findings_report(cb_context *context, cb_source *source, const cb_sink *sink,
                             cb_findings *findings, int64_t sure_line);

#endif
