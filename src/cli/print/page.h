/* Text for people on standard output: paragraphs within 100 columns. Control characters
 * in what is passed are spelt out. */
#ifndef CB_CLI_PRINT_PAGE_H
#define CB_CLI_PRINT_PAGE_H

#include "util/text.h"

enum {
    CB_PAGE_WIDTH = 100
};

/* A wrapped paragraph, hanging `indent` columns in from its `label`. */
void cb_print_hanging(const char *label, int indent, const char *format, ...) CB_PRINTF(3, 4);

#define cb_print_paragraph(...) cb_print_hanging("", 0, __VA_ARGS__)

/* The columns that `text` takes up in a terminal: two for a wide character, none for an accent. */
int cb_text_width(const char *text, size_t length);

#endif
