#include "data/formats/text/row_index.h"

#include "base/collective.h"

/* So a cursor passes over at most this share of a rank's range before its first row. */
enum {
    ENTRIES_PER_RANK = 32
};

static const int64_t BYTES_BETWEEN_REPORTS = 1 << 18;

/* One rank's part: the lines that start from `start` up to `limit`. Lines and rows are counted from
 * `start`, since nobody knows yet how many came before. */
typedef struct byte_range {
    int64_t start;
    int64_t limit;
    cb_text_place end;
    int64_t rows;
    int64_t body_rows; /* up to the last that is no footer */
    int64_t body_line;
    cb_tally tally;
    cb_index_entry entries[ENTRIES_PER_RANK];
    cb_status status;
} byte_range;

static void scan(cb_context *context, const cb_source *source, const cb_row_index *index,
                 cb_text_place start, byte_range *mine) {
    *mine = (byte_range){.start = start.offset, .limit = mine->limit};
    const int64_t spacing = (mine->limit - start.offset) / ENTRIES_PER_RANK + 1;
    int marked = 0;
    cb_lines lines;
    cb_lines_open(&lines, context, source, start);
    for (int64_t report_at = 0; lines.next.offset < mine->limit;) {
        if (lines.next.offset >= report_at) {
            report_at = lines.next.offset + BYTES_BETWEEN_REPORTS;
            cb_progress(context, "counting the rows",
                        mine->limit == INT64_MAX ? cb_stream_share_unpacked(source->stream)
                                                 : (double)(lines.next.offset - start.offset) /
                                                       (double)(mine->limit - start.offset));
        }
        while (marked < ENTRIES_PER_RANK && marked * spacing <= lines.next.offset - start.offset) {
            mine->entries[marked++] = (cb_index_entry){lines.next, mine->rows};
        }
        if (!cb_lines_next(&lines)) {
            break;
        }
        const cb_line_kind kind = index->classify(index->rules, &lines, &mine->tally);
        mine->rows += kind != CB_LINE_SKIPPED;
        if (kind == CB_LINE_ROW) {
            mine->body_rows = mine->rows;
            mine->body_line = lines.number;
        }
    }
    while (marked < ENTRIES_PER_RANK) {
        mine->entries[marked++] = (cb_index_entry){lines.next, mine->rows};
    }
    mine->end = lines.next;
    mine->status = cb_lines_close(&lines);
}

/* The first start of a line at or after `offset`. Only a guess: it may lie in a quoted cell. */
static int64_t guess_start(cb_context *context, const cb_source *source, int64_t offset) {
    cb_lines lines;
    cb_lines_open(&lines, context, source, (cb_text_place){.offset = offset - 1});
    cb_lines_next(&lines);
    cb_lines_close(&lines);
    return lines.next.offset;
}

/* Scans again wherever a rank did not start just where those before it ended. Each round settles
 * one more rank at the least, and without line breaks in quotes the first settles all. */
static void align_ranges(cb_context *context, const cb_source *source, const cb_row_index *index,
                         byte_range *mine) {
    for (;;) {
        const int64_t end = mine->status == CB_OK ? mine->end.offset : INT64_MAX;
        const int64_t start = cb_reduce_before(context, index->start.offset, end, MPI_MAX);
        /* Behind a failure there is nothing to do, unless it turns out to be a false start's. */
        const bool is_wrong = start != INT64_MAX && start != mine->start;
        if (!cb_any(context, is_wrong)) {
            return;
        }
        if (is_wrong) {
            scan(context, source, index, (cb_text_place){.offset = start}, mine);
        }
    }
}

static void scan_own_share(cb_context *context, const cb_source *source, const cb_row_index *index,
                           byte_range *mine) {
    const int64_t top = index->start.offset;
    const int64_t size = cb_stream_size(source->stream);
    if (size < 0) {
        *mine = (byte_range){.limit = INT64_MAX};
        if (context->rank == 0) {
            scan(context, source, index, (cb_text_place){.offset = top}, mine);
        }
        return;
    }
    const int64_t bytes = size > top ? size - top : 0;
    const int64_t from = top + cb_share_start(bytes, context->rank, context->ranks);
    mine->limit = top + cb_share_start(bytes, context->rank + 1, context->ranks);
    const int64_t start = from > top ? guess_start(context, source, from) : top;
    scan(context, source, index, (cb_text_place){.offset = start}, mine);
    align_ranges(context, source, index, mine);
}

static void combine(cb_context *context, const byte_range *mine, int64_t lines_before,
                    cb_row_index *index) {
    const int64_t rows_before = cb_sum_before(context, mine->rows);
    cb_index_entry *entries = index->entries + (size_t)context->rank * ENTRIES_PER_RANK;
    for (int i = 0; i < ENTRIES_PER_RANK; i++) {
        entries[i] = mine->entries[i];
        entries[i].place.lines_before += lines_before;
        entries[i].rows_before += rows_before;
    }
    cb_allreduce(context, index->entries,
                 index->entry_count * sizeof(cb_index_entry) / sizeof(int64_t), MPI_INT64_T,
                 MPI_SUM);

    const bool is_solid = mine->body_rows > 0;
    int64_t most[] = {is_solid ? rows_before + mine->body_rows : 0,
                      is_solid ? lines_before + mine->body_line : 0, rows_before + mine->rows,
                      mine->tally.highest};
    cb_allreduce(context, most, CB_LENGTH(most), MPI_INT64_T, MPI_MAX);
    index->rows = most[0];
    index->last_line = most[1];
    index->footers = most[2] - most[0];
    index->tally = mine->tally;
    index->tally.highest = most[3];
    cb_allreduce(context, index->tally.counts, CB_TALLY_COUNTS, MPI_INT64_T, MPI_SUM);
}

cb_status cb_row_index_build(cb_context *context, cb_source *source, cb_row_index *index) {
    index->entry_count = (size_t)context->ranks * ENTRIES_PER_RANK;
    index->entries = CB_TAKE(&source->pool, cb_index_entry, index->entry_count);
    CB_TRY(cb_pool_agree(context, &source->pool, "the index of a text file"));

    byte_range mine;
    scan_own_share(context, source, index, &mine);
    const int64_t lines_before =
        index->start.lines_before + cb_sum_before(context, mine.end.lines_before);
    if (mine.status == CB_ERROR_INPUT && lines_before > 0) {
        /* Once more, so that the message has the true line number. */
        scan(context, source, index, (cb_text_place){mine.start, lines_before}, &mine);
        mine.status = CB_ERROR_INPUT;
    }
    CB_TRY(cb_agree(context, mine.status));
    combine(context, &mine, lines_before, index);
    return CB_OK;
}

void cb_note_skipped(cb_source *source, int64_t count, const char *thing) {
    if (count > 0) {
        cb_text_append(source->note, sizeof source->note, ", %s %s%s skipped",
                       cb_phrase_count((double)count).text, thing, count == 1 ? "" : "s");
    }
}

void cb_cursor_open(cb_cursor *cursor, cb_context *context, const cb_source *source,
                    const cb_row_index *index, int64_t first_row, int64_t end_row) {
    *cursor = (cb_cursor){
        .row = first_row - 1, .first_row = first_row, .end_row = end_row, .index = index};
    if (first_row >= end_row) {
        return;
    }
    const cb_index_entry *nearest = index->entries;
    const cb_index_entry *last = nearest + index->entry_count - 1;
    while (nearest < last && nearest[1].rows_before <= first_row) {
        nearest++;
    }
    cursor->row = nearest->rows_before - 1;
    cb_lines_open(&cursor->lines, context, source, nearest->place);
}

bool cb_cursor_next(cb_cursor *cursor) {
    cb_lines *lines = &cursor->lines;
    while (cursor->row + 1 < cursor->end_row) {
        if (lines->next.offset >= cursor->report_at && cursor->row + 1 >= cursor->first_row) {
            cursor->report_at = lines->next.offset + BYTES_BETWEEN_REPORTS;
            cb_progress(lines->context, "reading",
                        (double)(cursor->row + 1 - cursor->first_row) /
                            (double)(cursor->end_row - cursor->first_row));
        }
        if (!cb_lines_next(lines)) {
            return cb_lines_refuse(lines, "the file has changed while it was being read");
        }
        const cb_line_kind kind = cursor->index->classify(cursor->index->rules, lines, NULL);
        if (kind != CB_LINE_SKIPPED && ++cursor->row >= cursor->first_row) {
            return lines->status == CB_OK;
        }
    }
    return false;
}
