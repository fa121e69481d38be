/* Where a command ran. */
#ifndef CB_STUDY_MACHINE_H
#define CB_STUDY_MACHINE_H

#include "base/context.h"

/* Collective. Fills the result's `machine` object, with `kernel` left null. */
cb_status cb_describe_machine(cb_context *context, cb_node *machine);

#endif
