/* The value of --method: one method, or one for each doubling of a range in a field. Local. */
#ifndef CB_OPTIONS_METHODS_H
#define CB_OPTIONS_METHODS_H

#include "options/options.h"

enum {
    CB_MOST_METHODS = 64
};

/* The methods so far, each spelt in one way, so that --resume takes beta=.90 for beta=0.9. */
typedef struct cb_method_texts {
    char items[CB_MOST_METHODS][CB_LABEL_SIZE];
    size_t count;
    bool takes_any;
} cb_method_texts;

/* cb_parse_method, but with `takes_any` other text is a bare label, as of a table's own method. */
cb_status cb_read_method(cb_context *context, const char *text, bool takes_any, cb_method *method);

/* Adds those that `text` stands for, unless they are there already. */
cb_status cb_add_methods(cb_context *context, const char *text, cb_method_texts *texts);

#endif
