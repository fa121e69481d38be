/* Stretches of bytes that need no terminator, as all text readers pass them about. */
#ifndef CB_DATA_FORMATS_TEXT_SPAN_H
#define CB_DATA_FORMATS_TEXT_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct cb_span {
    const char *at;
    const char *end;
} cb_span;

/* Returned by value, so that `cb_span_excerpt(span).text` can stand among printf's arguments. */
typedef struct cb_excerpt {
    char text[48];
} cb_excerpt;

static inline bool cb_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool cb_is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* A control character becomes a space. */
static inline char cb_printable(char c) {
    return (char)((unsigned char)c < ' ' || c == 0x7F ? ' ' : c);
}

static inline size_t cb_span_size(cb_span span) {
    return (size_t)(span.end - span.at);
}

static inline cb_span cb_span_of(const char *text) {
    return (cb_span){text, text + strlen(text)};
}

static inline bool cb_span_has(cb_span span, char c) {
    return memchr(span.at, c, cb_span_size(span)) != NULL;
}

static inline const char *cb_skip_blanks(const char *at, const char *end) {
    while (at < end && cb_is_blank(*at)) {
        at++;
    }
    return at;
}

static inline cb_span cb_span_trim(cb_span span) {
    span.at = cb_skip_blanks(span.at, span.end);
    while (span.at < span.end && cb_is_blank(span.end[-1])) {
        span.end--;
    }
    return span;
}

/* Takes the next run of non-blanks off the front of `rest`. It is empty if there is none. */
static inline cb_span cb_span_take_word(cb_span *rest) {
    const char *start = cb_skip_blanks(rest->at, rest->end);
    const char *at = start;
    while (at < rest->end && !cb_is_blank(*at)) {
        at++;
    }
    rest->at = at;
    return (cb_span){start, at};
}

/* Each removes `affix` if it is there, in any case of ASCII letters. Give it in lower case. */
bool cb_span_take_prefix(cb_span *span, const char *affix);
bool cb_span_take_suffix(cb_span *span, const char *affix);

/* Whether the span is `word`, which is given in lower case, in any case of ASCII letters. */
bool cb_span_is(cb_span span, const char *word);
bool cb_span_is_among(cb_span span, const char *const *words, size_t count);

bool cb_span_equal(cb_span a, cb_span b);

/* Any character beyond ASCII counts as one. */
bool cb_has_letter(cb_span text);

/* The start of the span, fit for a message: on one line, and without control characters. */
cb_excerpt cb_span_excerpt(cb_span span);

#endif
