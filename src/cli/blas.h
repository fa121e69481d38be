/* OpenBLAS's threads and buffers. It maps a buffer for each thread, some while it is being loaded,
 * and loops for ever if it cannot. So under a limit on memory they are taken first, or refused. */
#ifndef CB_CLI_BLAS_H
#define CB_CLI_BLAS_H

/* Gives OpenBLAS one thread, or those that the user asked for. Exits if they do not fit. */
void cb_start_blas_threads(void);

#endif
