/* The one place where the text of an option's value becomes a typed, checked value. */
#ifndef CB_CLI_OPTIONS_VALUES_H
#define CB_CLI_OPTIONS_VALUES_H

#include "base/context.h"
#include "cli/options/table.h"

/* An option's key in a result: its name with _ for -. */
cb_phrase cb_option_key(const cb_option *option);

/* Sets the option's key in `record`, or for a tag the tag's own. `text` is NULL for a flag. */
cb_status cb_record_value(cb_context *context, const cb_option *option, const char *text,
                          cb_node *record);

bool cb_word_as_alpha(const char *text, cb_alpha_choice *alpha);

#endif
