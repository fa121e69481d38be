/* The files that the build derives from the option table. Each goes to standard output. */
#ifndef CB_CLI_MANUAL_MANUAL_H
#define CB_CLI_MANUAL_MANUAL_H

void cb_print_man_page(void);
void cb_print_completion(void);

#endif
