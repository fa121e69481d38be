/* What is needed to repeat a command. */
#ifndef CB_CLI_OPTIONS_INVOCATION_H
#define CB_CLI_OPTIONS_INVOCATION_H

#include "base/tree.h"

/* Sets `command_line`, which a shell reads back as the same words, `arguments` and `directory`. */
void cb_record_invocation(int argc, const char **argv, cb_node *record);

#endif
