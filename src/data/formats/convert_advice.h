/* The advice for a file that critbatch-convert reads. Scripts run its last line as it stands. */
#ifndef CB_DATA_FORMATS_CONVERT_ADVICE_H
#define CB_DATA_FORMATS_CONVERT_ADVICE_H

#include "data/formats/format.h"

/* Local. Ends the message of a failure with a line of its own: the command that converts the
 * source, with all of the user's files and choice of X and y. Returns CB_ERROR_INPUT. */
cb_status cb_advise_convert(cb_context *context, const cb_source *source);

#endif
