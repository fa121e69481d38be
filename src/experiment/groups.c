#include "experiment/groups.h"

#include "base/capacity.h"
#include "data/regroup.h"
#include "experiment/workers.h"

#include <math.h>

static const double MOST_BYTES_A_RANK = 512.0 * 1024 * 1024;

/* By the shape, the workers and the ranks alone, so that a resumed sweep rounds as before. */
static int choose_groups(const cb_experiment *experiment, double bytes) {
    const double ranks = experiment->context->ranks;
    const double size =
        fmax(ceil(bytes / MOST_BYTES_A_RANK), ceil(ranks / (double)experiment->options->repeats));
    int groups = (int)fmax(floor(ranks / size), 1);
    while (groups > 1 && cb_method_against_groups(experiment->options->methods,
                                                  experiment->context->ranks, groups) != NULL) {
        groups--;
    }
    return groups;
}

cb_status cb_take_groups(cb_experiment *experiment) {
    cb_context *context = experiment->context;
    cb_problem *problem = experiment->problem;
    if (experiment->options->groups > 0) {
        return CB_OK;
    }
    const double bytes = cb_system_bytes(context, &problem->system);
    int groups = choose_groups(experiment, bytes);
    const int smallest = context->ranks / groups;
    if (groups > 1 && cb_check_capacity(context, bytes / smallest, "its copy") != CB_OK) {
        cb_notice(context, "the ranks stay in one group, since %s", context->journal->message);
        groups = 1;
    }
    cb_put_int(cb_get(experiment->session->result, "options"), "groups", groups);
    CB_TRY(groups > 1 ? cb_problem_regroup(problem, groups) : CB_OK);
    return cb_problem_start_engine(problem);
}
