#include "session/machine.h"

#include "base/collective.h"
#include "base/memory.h"
#include "revision.h"
#include "util/numbers.h"
#include "util/slurm_plugin.h"

#include <cblas.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct host_name {
    char text[MPI_MAX_PROCESSOR_NAME];
} host_name;

typedef struct node_view {
    bool leads; /* this rank is its node's first */
    bool crowded;
} node_view;

/* A node is crowded when its ranks together may use fewer cores than there are ranks. */
static node_view look_at_node(cb_context *context) {
    const cb_context node = cb_ranks_on_node(context);
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0) {
        memset(&cores, 0xff, sizeof cores); /* more cores than the set can hold */
    }
    cb_allreduce(&node, &cores, sizeof cores, MPI_UNSIGNED_CHAR, MPI_BOR);
    return (node_view){.leads = node.rank == 0, .crowded = CPU_COUNT(&cores) < node.ranks};
}

static cb_status describe_hosts(cb_context *context, bool leads_node, cb_node *machine) {
    int64_t nodes = leads_node;
    const int64_t index = cb_sum_before(context, nodes);
    cb_allreduce(context, &nodes, 1, MPI_INT64_T, MPI_SUM);

    cb_pool pool = {0};
    host_name *names = CB_TAKE(&pool, host_name, nodes);
    const char **texts = CB_TAKE(&pool, const char *, nodes);
    const cb_status status = cb_pool_agree(context, &pool, "the names of the nodes");
    if (status == CB_OK) {
        int length = 0;
        if (context->comm == MPI_COMM_NULL) {
            gethostname(names->text, sizeof names->text - 1);
        } else if (leads_node) {
            MPI_Get_processor_name(names[index].text, &length);
        }
        cb_allreduce(context, names, (size_t)nodes * sizeof *names, MPI_UNSIGNED_CHAR, MPI_BOR);
        for (int64_t i = 0; i < nodes; i++) {
            texts[i] = names[i].text;
        }
        cb_put_int(machine, "nodes", nodes);
        cb_put_texts(machine, "hosts", texts, (size_t)nodes,
                     "the nodes, in the order of the ranks");
    }
    cb_pool_release(&pool);
    return status;
}

static void describe_libraries(const cb_context *context, cb_node *machine) {
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    if (context->comm != MPI_COMM_NULL) {
        MPI_Get_library_version(mpi, &length);
        mpi[strcspn(mpi, ",\n")] = '\0';
    }
    cb_put_text(machine, "mpi", length > 0 ? mpi : NULL);
#ifdef OPENBLAS_VERSION
    cb_put_text(machine, "blas", openblas_get_config());
#else
    cb_put_text(machine, "blas", "CBLAS");
#endif
    cb_put_text(machine, "version", CB_VERSION);
    cb_put_text(machine, "revision", CB_REVISION[0] != '\0' ? CB_REVISION : NULL);
}

/* Only rank 0's result is kept. */
static void describe_cpu(const cb_context *context, cb_node *machine) {
    char line[256];
    char name[sizeof line] = "";
    FILE *facts = context->rank == 0 ? fopen("/proc/cpuinfo", "re") : NULL;
    while (facts != NULL && name[0] == '\0' && fgets(line, sizeof line, facts) != NULL) {
        (void)sscanf(line, "model name : %255[^\n]", name);
    }
    if (facts != NULL) {
        fclose(facts);
    }
    cb_put_text(machine, "cpu", name[0] != '\0' ? name : NULL);
}

static const char *kind_of_timings(bool crowded) {
#ifdef CB_SIMULATED
    (void)crowded;
    return "simulated";
#else
    return crowded ? "shared_cores" : "measured";
#endif
}

/* jobs/simulate tells of the cluster through the environment. */
static void describe_cluster(cb_node *machine) {
    static const struct {
        const char *key;
        bool is_number;
    } facts[] = {{"name", false},         {"allreduce", false}, {"ranks_per_node", true},
                 {"latency", true},       {"bandwidth", true},  {"node_latency", true},
                 {"node_bandwidth", true}};
    cb_node *cluster = cb_put_object(machine, "cluster");
    for (size_t i = 0; i < CB_LENGTH(facts); i++) {
        const char *text = getenv(cb_phrase_of("CRITBATCH_CLUSTER_%s", facts[i].key).text);
        double number = 0;
        if (facts[i].is_number && text != NULL && cb_word_as_number(text, &number)) {
            cb_put_real(cluster, facts[i].key, number);
        } else {
            cb_put_text(cluster, facts[i].key, text);
        }
    }
    cb_put_text(machine, "launcher", getenv("CRITBATCH_CLUSTER_launcher"));
}

cb_status cb_describe_machine(cb_context *context, cb_node *machine) {
    const node_view node = look_at_node(context);
    cb_put_int(machine, "ranks", context->ranks);
    CB_TRY(describe_hosts(context, node.leads, machine));
    describe_cpu(context, machine);
    cb_put_null(machine, "kernel");
    describe_libraries(context, machine);
    cb_put_text(machine, "slurm_job_id", getenv("SLURM_JOB_ID"));
    cb_put_text(machine, "slurm_nodes", getenv("SLURM_JOB_NODELIST"));
    cb_put_text(machine, "timings", kind_of_timings(cb_any(context, node.crowded)));
    if (cb_has_text(machine, "timings", "simulated")) {
        describe_cluster(machine);
    }
    return CB_OK;
}

void cb_warn_of_unused_tasks(cb_context *context) {
    /* A step of one task within a larger job was asked for as such. */
    const char *in_step = getenv("SLURM_STEP_NUM_TASKS");
    const bool is_step = in_step != NULL && *in_step != '\0' && !getenv("OMPI_COMM_WORLD_RANK");
    const char *given = is_step ? in_step : getenv("SLURM_NTASKS");
    const long tasks = given != NULL ? strtol(given, NULL, 10) : 0;
    int launched = 1;
    if (context->comm != MPI_COMM_NULL) {
        MPI_Comm_size(MPI_COMM_WORLD, &launched);
    }
    if (launched == 1 && tasks > 1) {
        cb_warn(context, "one_rank_of_many",
                "Slurm gave this job %ld tasks, but critbatch has one rank. Start it with `" CB_SRUN
                "` or `mpirun` to use them all",
                tasks);
    }
}
