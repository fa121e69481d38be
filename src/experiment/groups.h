/* The groups that a sweep takes by itself. Its stats and predictions come first, from all ranks
 * together. Every function is collective. */
#ifndef CB_EXPERIMENT_GROUPS_H
#define CB_EXPERIMENT_GROUPS_H

#include "experiment/experiment.h"

/* Unless the user chose the groups, gives each repeat a group of its own as far as the ranks, the
 * workers and a small copy allow, and records how many there are. Restarts the engine. */
cb_status cb_take_groups(cb_experiment *experiment);

#endif
