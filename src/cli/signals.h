/* What signals do to the program. */
#ifndef CB_CLI_SIGNALS_H
#define CB_CLI_SIGNALS_H

#include <signal.h>

/* Makes a quota or a closed pipe show as a failed write, where it would kill the process. */
void cb_ignore_write_signals(void);

/* From now on USR1, TERM and INT set the flag that is returned. A second INT leaves at once. */
const volatile sig_atomic_t *cb_catch_stop_signals(void);

#endif
