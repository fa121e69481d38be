#include "data/formats/text/lines.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    READ_SIZE = 1 << 16,
    LONGEST_LINE_END = 3
};

cb_lines cb_lines_in(cb_span text, cb_text_place place) {
    return (cb_lines){
        .line = {text.at, text.at}, .next = place, .unread = text, .is_drained = true};
}

void cb_lines_open(cb_lines *lines, cb_context *context, const cb_source *source,
                   cb_text_place place) {
    *lines = cb_lines_in(cb_span_of(""), place);
    lines->context = context;
    lines->source = source;
    lines->is_drained = false;
    lines->status = cb_stream_seek(source->stream, place.offset);
}

static void skip(cb_lines *lines, int64_t count) {
    while (lines->next.lines_before < count && cb_lines_next(lines)) {
    }
}

void cb_lines_open_top(cb_lines *lines, cb_context *context, const cb_source *source) {
    cb_lines_open(lines, context, source, (cb_text_place){0});
    skip(lines, source->skip_lines);
}

cb_lines cb_lines_in_head(const cb_source *source, const char *head, size_t size) {
    cb_lines lines = cb_lines_in((cb_span){head, head + size}, (cb_text_place){0});
    skip(&lines, source->skip_lines);
    return lines;
}

cb_status cb_lines_close(cb_lines *lines) {
    free(lines->buffer);
    lines->buffer = NULL;
    return lines->status;
}

bool cb_lines_refuse(cb_lines *lines, const char *format, ...) {
    if (lines->status != CB_OK) {
        return false;
    }
    lines->status = CB_ERROR_INPUT;
    if (lines->context != NULL) {
        char cause[CB_MESSAGE_SIZE];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(cause, sizeof cause, format, arguments);
        va_end(arguments);
        cb_explain(lines->context, "%s, line %lld: %s", lines->source->path,
                   (long long)lines->number, cause);
    }
    return false;
}

/* Reads on, keeping all from the start of `line`. */
static bool refill(cb_lines *lines) {
    const size_t kept = (size_t)(lines->unread.end - lines->line.at);
    const size_t taken = (size_t)(lines->unread.at - lines->line.at);
    if (kept > 0 && lines->line.at != lines->buffer) {
        memmove(lines->buffer, lines->line.at, kept);
    }
    /* Growing in proportion keeps the search for the end of a long line linear. */
    const size_t wanted = READ_SIZE + kept / 2;
    if (kept + wanted > lines->capacity) {
        char *larger = realloc(lines->buffer, kept + wanted);
        if (larger == NULL) {
            lines->status = cb_fail(lines->context, CB_ERROR_MACHINE,
                                    "%s: no memory for a line of more than %s", lines->source->path,
                                    cb_phrase_bytes((double)kept).text);
            return false;
        }
        lines->buffer = larger;
        lines->capacity = kept + wanted;
    }
    size_t got = 0;
    lines->status = cb_stream_read(lines->source->stream, lines->buffer + kept, wanted, &got);
    lines->is_drained = got < wanted;
    lines->line = (cb_span){lines->buffer, lines->buffer + taken};
    lines->unread = (cb_span){lines->buffer + taken, lines->buffer + kept + got};
    lines->feed = NULL;
    return lines->status == CB_OK;
}

static const char *find(const char *at, const char *end, char byte) {
    const char *found = memchr(at, byte, (size_t)(end - at));
    return found != NULL ? found : end;
}

static const char *find_line_end(cb_lines *lines) {
    /* Remembered, or each line of a file without any LF would search the whole buffer. */
    if (lines->feed == NULL || lines->feed < lines->unread.at) {
        lines->feed = find(lines->unread.at, lines->unread.end, '\n');
    }
    return find(lines->unread.at, lines->feed, '\r');
}

static const char *skip_line_end(const char *at, const char *end) {
    /* Python's csv module writes CR CR LF on Windows, unless told not to. */
    const char *after = at;
    while (after < end && after - at < LONGEST_LINE_END - 1 && *after == '\r') {
        after++;
    }
    return after < end && *after == '\n' ? after + 1 : at + (at < end);
}

bool cb_lines_extend(cb_lines *lines, cb_span *added) {
    while (lines->status == CB_OK) {
        const char *end = find_line_end(lines);
        if (end - lines->unread.at > CB_MAX_LINE_BYTES) {
            lines->number = lines->next.lines_before + 1;
            return cb_lines_refuse(lines, "the line is longer than the limit of %lld MiB",
                                   (long long)(CB_MAX_LINE_BYTES >> 20));
        }
        if (lines->is_drained || lines->unread.end - end >= LONGEST_LINE_END) {
            if (lines->unread.at == lines->unread.end) {
                return false;
            }
            *added = (cb_span){lines->unread.at, end};
            lines->line.end = end;
            lines->unread.at = skip_line_end(end, lines->unread.end);
            lines->next.offset += lines->unread.at - added->at;
            lines->next.lines_before++;
            return true;
        }
        refill(lines);
    }
    return false;
}

bool cb_lines_next(cb_lines *lines) {
    lines->line = (cb_span){lines->unread.at, lines->unread.at};
    lines->number = lines->next.lines_before + 1;
    cb_span added = lines->line;
    if (!cb_lines_extend(lines, &added)) {
        return false;
    }
    /* Joining files leaves their marks in the middle. */
    if (added.at < added.end && *added.at == '\xEF') {
        cb_span_take_prefix(&lines->line, "\xEF\xBB\xBF");
    }
    return true;
}
