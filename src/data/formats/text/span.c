#include "data/formats/text/span.h"

/* Not strncasecmp, whose answer depends on the caller's locale. */
static bool matches(const char *at, const char *lower, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if ((at[i] >= 'A' && at[i] <= 'Z' ? at[i] - 'A' + 'a' : at[i]) != lower[i]) {
            return false;
        }
    }
    return true;
}

bool cb_span_take_prefix(cb_span *span, const char *affix) {
    const size_t size = strlen(affix);
    if (size > cb_span_size(*span) || !matches(span->at, affix, size)) {
        return false;
    }
    span->at += size;
    return true;
}

bool cb_span_take_suffix(cb_span *span, const char *affix) {
    const size_t size = strlen(affix);
    if (size > cb_span_size(*span) || !matches(span->end - size, affix, size)) {
        return false;
    }
    span->end -= size;
    return true;
}

bool cb_span_is(cb_span span, const char *word) {
    return cb_span_take_prefix(&span, word) && span.at == span.end;
}

bool cb_span_is_among(cb_span span, const char *const *words, size_t count) {
    for (size_t i = 0; i < count && span.at < span.end; i++) {
        if (matches(span.at, words[i], 1) && cb_span_is(span, words[i])) {
            return true;
        }
    }
    return false;
}

bool cb_span_equal(cb_span a, cb_span b) {
    return cb_span_size(a) == cb_span_size(b) && memcmp(a.at, b.at, cb_span_size(a)) == 0;
}

bool cb_has_letter(cb_span text) {
    for (const char *at = text.at; at < text.end; at++) {
        if ((*at & 0x80) != 0 || ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z')) {
            return true;
        }
    }
    return false;
}

cb_excerpt cb_span_excerpt(cb_span span) {
    static const char ellipsis[] = "...";
    cb_excerpt excerpt = {""};
    size_t size = cb_span_size(span);
    if (size >= sizeof excerpt.text) {
        size = sizeof excerpt.text - sizeof ellipsis;
        /* Cut between UTF-8 characters, not inside one. */
        for (int back = 0; back < 3 && (span.at[size] & 0xC0) == 0x80; back++) {
            size--;
        }
        memcpy(excerpt.text + size, ellipsis, sizeof ellipsis);
    }
    for (size_t i = 0; i < size; i++) {
        excerpt.text[i] = cb_printable(span.at[i]);
    }
    return excerpt;
}
