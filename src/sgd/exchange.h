/* The exchanges between ranks; sgd/layout.h says what one is. */
#ifndef CB_SGD_EXCHANGE_H
#define CB_SGD_EXCHANGE_H

#include "sgd/layout.h"

/* Local. The delayed or the local one if the method asks for it; else one allreduce a step, or none
 * on a lone rank. The block must know whether it is in place. */
const cb_exchange *cb_choose_exchange(const cb_block *block);

#endif
