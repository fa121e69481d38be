/* A planted error falls for ever, and arithmetic on numbers below 1e-308 is many times slower on
 * some processors. These make such results zero for a while, on this thread. */
#ifndef CB_KERNELS_SUBNORMALS_H
#define CB_KERNELS_SUBNORMALS_H

/* Returns the mode to restore. */
unsigned cb_flush_subnormals(void);

void cb_restore_subnormals(unsigned mode);

#endif
