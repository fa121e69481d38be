/* --help, on standard output. */
#ifndef CB_CLI_HELP_H
#define CB_CLI_HELP_H

#include "study/options.h"

void cb_print_help(void);
void cb_print_command_help(cb_command command);

#endif
