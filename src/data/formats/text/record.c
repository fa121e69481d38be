#include "data/formats/text/record.h"

#include "data/formats/text/cell.h"

static bool parts_cells(char c, char delimiter) {
    return c == delimiter || (delimiter == CB_BLANKS && c == '\t');
}

static const char *find_delimiter(const char *at, const char *end, char delimiter) {
    while (at < end && !parts_cells(*at, delimiter)) {
        at++;
    }
    return at;
}

static const char *skip_padding(const char *at, const char *end, char delimiter) {
    while (at < end && cb_is_blank(*at) && !parts_cells(*at, delimiter)) {
        at++;
    }
    return at;
}

/* From inside quotes, the one that closes them, or NULL. */
static const char *find_closing_quote(const char *at, const char *end) {
    for (;;) {
        const char *quote = memchr(at, '"', (size_t)(end - at));
        if (quote == NULL || quote + 1 == end || quote[1] != '"') {
            return quote;
        }
        at = quote + 2;
    }
}

/* As ARFF, SQL and Python write one inside single quotes. */
static bool is_inner_apostrophe(const char *at, const char *end) {
    return at + 1 < end && (at[0] == '\\' || at[0] == '\'') && at[1] == '\'';
}

/* The same for a single quote. An apostrophe may start a word too, as in '90s, so the next one
 * counts only if it ends a cell on this line. */
static const char *find_closing_apostrophe(const char *at, const char *end, char delimiter) {
    for (; at < end && *at != '\n' && *at != '\r'; at++) {
        if (is_inner_apostrophe(at, end)) {
            at++;
        } else if (*at == '\'') {
            const char *after = skip_padding(at + 1, end, delimiter);
            return after == end || parts_cells(*after, delimiter) ? at : NULL;
        }
    }
    return NULL;
}

/* Only at the start of a cell is a quote more than a character, as in 5" or O"Neil. */
static const char *end_of_quotes(const char *at, const char *end, char delimiter) {
    return at == end     ? NULL
           : *at == '"'  ? find_closing_quote(at + 1, end)
           : *at == '\'' ? find_closing_apostrophe(at + 1, end, delimiter)
                         : NULL;
}

bool cb_cells_next(cb_cells *cells, cb_span *cell) {
    if (cells->is_done) {
        return false;
    }
    const char *end = cells->rest.end;
    const char *at = cells->delimiter == CB_BLANKS
                         ? cb_skip_blanks(cells->rest.at, end)
                         : skip_padding(cells->rest.at, end, cells->delimiter);
    const char *closing = end_of_quotes(at, end, cells->delimiter);
    const char *after = find_delimiter(closing != NULL ? closing : at, end, cells->delimiter);
    *cell = cb_span_trim((cb_span){at, after});
    cells->quote = (char)(closing != NULL && closing + 1 == cell->end ? *at : '\0');
    if (cells->quote != '\0') {
        *cell = cb_span_trim((cb_span){at + 1, closing});
    }
    cells->is_done = after == end;
    cells->rest.at = after + !cells->is_done;
    return true;
}

char *cb_copy_cell(cb_span cell, char quote, char *out) {
    for (const char *at = cell.at; at < cell.end; at++) {
        at += at + 1 < cell.end &&
              ((quote == '"' && at[0] == '"') || (at[0] == '\r' && at[1] == '\n') ||
               (quote == '\'' && is_inner_apostrophe(at, cell.end)));
        *out++ = cb_printable(*at);
    }
    *out++ = '\0';
    return out;
}

/* Whether a quote is still open at the end of `text`, which starts between cells. */
static bool leaves_quote_open(cb_span text, char delimiter) {
    for (const char *at = text.at; at < text.end; at += at < text.end) {
        at = skip_padding(at, text.end, delimiter);
        const char *closing = end_of_quotes(at, text.end, delimiter);
        if (closing == NULL && at < text.end && *at == '"') {
            return true;
        }
        at = find_delimiter(closing != NULL ? closing : at, text.end, delimiter);
    }
    return false;
}

static void take_quoted_lines(cb_lines *lines, char delimiter) {
    cb_span rest = lines->line;
    while (leaves_quote_open(rest, delimiter)) {
        const char *closing = NULL;
        while (closing == NULL) {
            if (cb_span_size(lines->line) > CB_MAX_LINE_BYTES || !cb_lines_extend(lines, &rest)) {
                cb_lines_refuse(lines, "a quote is opened and never closed");
                return;
            }
            closing = find_closing_quote(rest.at, rest.end);
        }
        rest.at = skip_padding(closing + 1, rest.end, delimiter);
        /* Or two stray quotes would swallow the rows between them. */
        if (rest.at < rest.end && !parts_cells(*rest.at, delimiter)) {
            cb_lines_refuse(lines, "a quote is opened, and the next one does not end a cell");
            return;
        }
    }
}

static bool starts_with_error(cb_span text, char delimiter) {
    text.end = find_delimiter(text.at, text.end, delimiter);
    return cb_is_spreadsheet_error(cb_span_trim(text));
}

bool cb_is_comment(cb_span line, char delimiter) {
    line.at = skip_padding(line.at, line.end, delimiter == '\t' ? '\t' : '\0');
    if (line.at < line.end && *line.at == '#') {
        return !starts_with_error(line, delimiter);
    }
    return cb_span_take_prefix(&line, "%") || cb_span_take_prefix(&line, "//");
}

static bool consists_of(cb_span line, const char *characters, char delimiter) {
    for (const char *at = line.at; at < line.end; at++) {
        if (*at != delimiter && (*at == '\0' || strchr(characters, *at) == NULL)) {
            return false;
        }
    }
    return true;
}

static bool is_decoration(cb_span line) {
    const size_t size = cb_span_size(line);
    return cb_span_take_prefix(&line, "```") ||
           (consists_of(line, "-=+|: \t", ' ') &&
            (memmem(line.at, size, "---", 3) != NULL || memmem(line.at, size, "===", 3) != NULL));
}

/* As in "1.5 2.5  # checked". Anything less plain stays, and is refused as text. */
static void cut_comment(cb_span *line, char delimiter) {
    const char *hash = memchr(line->at, '#', cb_span_size(*line));
    if (hash == NULL || hash == line->at || hash[-1] != ' ') {
        return;
    }
    const cb_span before = cb_span_trim((cb_span){line->at, hash});
    const cb_span comment = {hash, line->end};
    if (before.at < before.end && cb_is_digit(before.end[-1]) &&
        !starts_with_error(comment, delimiter) &&
        (delimiter == CB_BLANKS || !cb_span_has(comment, delimiter))) {
        line->end = before.end;
    }
}

cb_record_kind cb_record_complete(cb_lines *lines, char delimiter) {
    const cb_span line = lines->line;
    if (line.at == line.end || !cb_is_digit(*line.at)) {
        /* DOS ended a file with control-Z. */
        if (consists_of(line, " \t\f\x1A", delimiter)) {
            return CB_RECORD_EMPTY;
        }
        if (cb_is_comment(line, delimiter) || is_decoration(line)) {
            return CB_RECORD_COMMENT;
        }
    }
    if (!cb_span_has(line, '"')) {
        cut_comment(&lines->line, delimiter);
        return CB_RECORD_CELLS;
    }
    take_quoted_lines(lines, delimiter);
    /* A lone "" is how a file of one column tells a missing value from an empty line. */
    return cb_span_has(lines->line, delimiter) && consists_of(lines->line, " \"", delimiter)
               ? CB_RECORD_EMPTY
               : CB_RECORD_CELLS;
}

const char *cb_delimiter_name(char delimiter) {
    switch (delimiter) {
    case ',':
        return "commas";
    case ';':
        return "semicolons";
    case '\t':
        return "tabs";
    case '|':
        return "bars";
    case CB_BLANKS:
        return "blanks";
    default:
        return "the sign after sep=";
    }
}
