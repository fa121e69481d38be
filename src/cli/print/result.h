/* A result for people, on standard output. Everything comes from the tree, so that `show` prints
 * what the command did. A stopped result may lack any part. */
#ifndef CB_CLI_PRINT_RESULT_H
#define CB_CLI_PRINT_RESULT_H

#include <critbatch/result.h>

/* With `brief`, a plan is only its recommendation. */
void cb_print_result(const cb_node *result, bool brief);

#endif
