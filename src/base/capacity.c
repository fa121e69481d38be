#include "base/capacity.h"

#include "base/collective.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const double KIBIBYTE = 1024;
static const double MEBIBYTE = 1024 * 1024;

/* The number after `label` on the first line of a file that starts so; NAN if there is none. */
static double number_in_file(const char *path, const char *label) {
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return NAN;
    }
    double number = NAN;
    char line[256];
    while (isnan(number) && fgets(line, sizeof line, file) != NULL) {
        if (strncmp(line, label, strlen(label)) == 0) {
            char *end = NULL;
            const double value = strtod(line + strlen(label), &end);
            number = end == line + strlen(label) ? NAN : value;
        }
    }
    fclose(file);
    return number;
}

/* A limit may be set on the group or on any above it. Cuts `group` short on the way up. */
static double lowest_limit(const char *mount, char *group, const char *file) {
    double limit = NAN;
    for (char *end = group + strcspn(group, "\n"); end != NULL; end = strrchr(group, '/')) {
        *end = '\0';
        char path[PATH_MAX] = "";
        cb_text_append(path, sizeof path, "%s%s/%s", mount, group, file);
        limit = fmin(limit, number_in_file(path, ""));
    }
    return limit;
}

static double control_group_limit(void) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (file == NULL) {
        return NAN;
    }
    double limit = NAN;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file) != NULL) {
        char *version_1 = strstr(line, ":memory:");
        if (version_1 != NULL) {
            limit =
                fmin(limit, lowest_limit("/sys/fs/cgroup/memory", version_1 + strlen(":memory:"),
                                         "memory.limit_in_bytes"));
        } else if (strncmp(line, "0::", strlen("0::")) == 0) {
            limit = fmin(limit, lowest_limit("/sys/fs/cgroup", line + strlen("0::"), "memory.max"));
        }
    }
    fclose(file);
    return limit;
}

/* To Slurm, 0 means the whole node. */
static double slurm_number(const char *variable) {
    const char *text = getenv(variable);
    const double number = text == NULL ? 0 : strtod(text, NULL);
    return number > 0 ? number : NAN;
}

/* A job that was submitted from inside another may have both variables, and nothing tells which is
 * its own. The larger refuses nothing that fits, and the control group knows an enforced limit. */
static double slurm_limit(void) {
    const double per_node = slurm_number("SLURM_MEM_PER_NODE");
    const double by_cpus = slurm_number("SLURM_MEM_PER_CPU") * slurm_number("SLURM_CPUS_ON_NODE");
    return MEBIBYTE * fmax(per_node, by_cpus);
}

static double own_bytes(const char *label) {
    return fmax(0, KIBIBYTE * number_in_file("/proc/self/status", label));
}

static double address_space_left(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
        return NAN;
    }
    return (double)limit.rlim_cur - own_bytes("VmSize:");
}

static void sum_over_node(cb_context *context, double *values, size_t count) {
    const cb_context node = cb_ranks_on_node(context);
    cb_sum(&node, values, count);
    for (size_t i = 0; i < count; i++) {
        values[i] *= context->node_tenants;
    }
}

static cb_status check_limits(cb_context *context, double bytes, const char *purpose) {
    double node[] = {bytes, own_bytes("RssAnon:")};
    sum_over_node(context, node, CB_LENGTH(node));
    const double held = node[1];
    /* A limit that is unknown is NAN, which no need exceeds. */
    const struct {
        double needed;
        double left;
        const char *where;
        const char *name;
        const char *remedy;
    } limits[] = {
        {node[0], slurm_limit() - held, "node", "the Slurm job's memory",
         "ask for more with --mem, or use more nodes"},
        {node[0], control_group_limit() - held, "node", "the control group's memory",
         "raise the limit of the job or container, or use more nodes"},
        {node[0], KIBIBYTE * number_in_file("/proc/meminfo", "MemAvailable:"), "node",
         "the node's memory", "use more nodes, or a larger one"},
        {bytes, address_space_left(), "rank", "its address space",
         "raise ulimit -v, or use more ranks"},
    };
    size_t tightest = 0;
    double shortfall = 0;
    for (size_t i = 0; i < CB_LENGTH(limits); i++) {
        if (limits[i].needed - limits[i].left > shortfall) {
            tightest = i;
            shortfall = limits[i].needed - limits[i].left;
        }
    }
    if (shortfall == 0) {
        return CB_OK;
    }
    return cb_fail(context, CB_ERROR_MACHINE,
                   "not enough memory for %s: one %s needs %s, and %s of %s is free; %s", purpose,
                   limits[tightest].where, cb_phrase_bytes(limits[tightest].needed).text,
                   cb_phrase_bytes(fmax(0, limits[tightest].left)).text, limits[tightest].name,
                   limits[tightest].remedy);
}

cb_status cb_check_capacity(cb_context *context, double bytes, const char *purpose) {
    if (!cb_any(context, bytes > MEBIBYTE)) {
        return CB_OK;
    }
    return cb_agree(context, check_limits(context, bytes, purpose));
}
