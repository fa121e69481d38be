#include "scaling/job_script.h"

#include "base/files.h"
#include "methods/label.h"
#include "options/write_back.h"
#include "scaling/recommendation.h"
#include "util/shell.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char NEW_WORD[] = "\n    ";
static const char OPENING[] = "#!/bin/bash\n# Written by critbatch plan.";
static const char JOBS_FROM_PROGRAM[] = "../share/critbatch/jobs";

/* Relative paths start from where the data was read, not from where a plan was made. */
static const char *data_directory_key(const cb_node *options) {
    return cb_get(options, "data_directory") != NULL ? "data_directory" : "directory";
}

void cb_copy_data_options(cb_node *options, const cb_node *source) {
    cb_put_copy(options, "sources", cb_get(source, "sources"));
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        if (cb_defines_problem(option)) {
            const cb_phrase key = cb_option_key(option);
            cb_put_copy(options, key.text, cb_get(source, key.text));
        }
    }
    cb_put_copy(options, "data_directory", cb_get(source, data_directory_key(source)));
}

bool cb_has_job(const cb_node *result) {
    return cb_get_real(cb_get(result, "data"), "rows") > 0 &&
           cb_get(cb_item(cb_get(result, "sweeps"), 0), "table") == NULL;
}

static const cb_node *generator_of(const cb_node *result) {
    return cb_get(cb_get(result, "data"), "generator");
}

static bool write_data(FILE *file, const cb_node *result) {
    const cb_node *options = cb_get(result, "options");
    const char *directory = cb_get_text(options, "data_directory");
    fputs("data=(", file);
    bool written = cb_write_sources(file, NEW_WORD, cb_get(options, "sources"),
                                    cb_count(generator_of(result)) > 0, directory);
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        if (cb_defines_problem(option)) {
            written &= cb_write_option(file, NEW_WORD, option, options, directory);
        }
    }
    return written && fputs("\n)\n", file) >= 0;
}

static double most_steps(const cb_method *method) {
    const int64_t most = cb_find_option(CB_COMMAND_RUN, "steps")->most;
    return (double)(most - most % cb_round_steps(method));
}

static bool write_plan(FILE *file, const cb_node *result, const cb_method *method) {
    const cb_node *plan = cb_get(result, "plan");
    static const char *const names[] = {"batch", "alpha", "target", "metric"};
    bool written = fprintf(file, "plan=(%s--method=", NEW_WORD) >= 0;
    cb_write_shell_word(file, method->label);
    for (size_t i = 0; i < CB_LENGTH(names); i++) {
        written &=
            cb_write_option(file, NEW_WORD, cb_find_option(CB_COMMAND_RUN, names[i]), plan, "");
    }
    if (cb_get_int(cb_get(result, "data"), "outputs") > 0) {
        fprintf(file, "%s--weights", NEW_WORD);
    }
    /* A short run varies most from the mean, and more steps cost it nothing. */
    const double steps = cb_get_real(plan, "steps");
    const double round = (double)cb_round_steps(method);
    const double spare_steps = fmin(10 * steps + 1000, 10 / cb_get_real(plan, "step_seconds"));
    fprintf(file, "%s--steps=%.0f%s--repeats=1\n)\n", NEW_WORD,
            fmin(round * ceil((CB_JOB_MARGIN * steps + spare_steps) / round), most_steps(method)),
            NEW_WORD);
    return written;
}

/* The job scripts that were built or installed with this program, unless others are named. */
static void write_jobs_folder(FILE *file) {
    const char *named = getenv("CRITBATCH_JOBS");
    char program[PATH_MAX] = "";
    char beside[PATH_MAX + sizeof JOBS_FROM_PROGRAM] = "";
    if (realpath("/proc/self/exe", program) != NULL) {
        cb_text_append(beside, sizeof beside, "%s/%s", dirname(program), JOBS_FROM_PROGRAM);
    }
    char *folder = realpath(named != NULL && *named != '\0' ? named : beside, NULL);
    fputs("jobs=", file);
    cb_write_shell_word(file, folder != NULL ? folder : "");
    free(folder);
}

/* False if memory is short; the stream remembers its own failures. */
static bool write_script(FILE *file, const cb_node *result, const cb_method *method) {
    const cb_node *plan = cb_get(result, "plan");
    const cb_node *slurm = cb_get(plan, "slurm");
    fprintf(file,
            "%s Submit it with sbatch, from any folder; its arguments go\n"
            "# to critbatch run. It hands over to run.sbatch, which reads site.sh and requeues.\n"
            "#SBATCH --job-name=critbatch-plan\n"
            "#SBATCH --nodes=%" PRId64 "\n"
            "#SBATCH --ntasks=%" PRId64 "\n"
            "#SBATCH --ntasks-per-node=%" PRId64 "\n"
            "#SBATCH --mem=%s\n"
            "#SBATCH --time=%s\n"
            "#SBATCH --signal=B:USR1@60\n"
            "#SBATCH --requeue\n"
            "#SBATCH --open-mode=append\n\n",
            OPENING, cb_get_int(slurm, "nodes"), cb_get_int(slurm, "ntasks"),
            cb_get_int(slurm, "ntasks_per_node"), cb_get_text(slurm, "mem"),
            cb_get_text(slurm, "time"));
    const bool written = write_data(file, result) && write_plan(file, result, method);
    fputs("\n# Where the job scripts were when this was written, or else beside the program.\n",
          file);
    write_jobs_folder(file);
    fprintf(
        file,
        "\n"
        "[[ -f $jobs/run.sbatch ]] ||\n"
        "    jobs=$(dirname -- \"$(realpath -- \"$(type -P \"${CRITBATCH:-critbatch}\")\")\")/%s\n"
        "script=${CRITBATCH_JOBS:-$jobs}/run.sbatch\n"
        "if [[ ! -f $script ]]; then\n"
        "    echo \"critbatch: error: cannot find $script; name its folder in CRITBATCH_JOBS\" "
        ">&2\n"
        "    exit 2\n"
        "fi\n"
        "CRITBATCH_RANKS=${CRITBATCH_RANKS:-%" PRId64 "} "
        "exec bash \"$script\" \"${data[@]}\" \"${plan[@]}\" \"$@\"\n",
        JOBS_FROM_PROGRAM, cb_get_int(plan, "ranks"));
    return written;
}

/* Through a draft, so that a full disk leaves the old script or none. A device or pipe, such as
 * /dev/stdout, is just written to. Returns an errno. */
static int save_script(const char *path, const char *script, size_t size) {
    struct stat facts;
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode)) {
        FILE *file = fopen(path, "we");
        const bool failed = file == NULL || fputs(script, file) < 0;
        return file == NULL || fclose(file) != 0 || failed ? errno : 0;
    }
    char target[PATH_MAX] = "";
    cb_text_append(target, sizeof target, "%s", path);
    const int cause = cb_follow_links(target);
    char draft[PATH_MAX + sizeof(cb_phrase)] = "";
    const int folder = (int)cb_folder_length(target);
    cb_text_append(draft, sizeof draft, "%.*s.%.200s.%d.tmp", folder, target, target + folder,
                   (int)getpid());
    unlink(draft); /* of a dead process with this number */
    return cause != 0 ? cause : cb_replace_file(target, draft, script, size);
}

cb_status cb_check_job_spectrum(cb_context *context, const cb_node *options, const char *spectrum) {
    const char *directory = cb_get_text(options, data_directory_key(options));
    if (*spectrum != '\0' && *spectrum != '/' && strchr(directory, ',') != NULL) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "the job needs the whole path of %s, in %s, but a comma would end the "
                       "generator's field; move the file to a folder without one",
                       spectrum, directory);
    }
    return CB_OK;
}

cb_status cb_write_job_script(cb_context *context, const char *path, const cb_node *result) {
    const cb_node *options = cb_get(result, "options");
    CB_TRY(cb_check_job_spectrum(context, options, cb_get_text(generator_of(result), "spectrum")));
    if (cb_count(cb_get(options, "sources")) == 0) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--sbatch: the data came from a program's memory, so no job can read it");
    }
    const cb_node *plan = cb_get(result, "plan");
    cb_method method;
    CB_TRY(cb_parse_method(context, cb_get_text(plan, "method"), &method));
    method.beta = cb_get_real(plan, "beta"); /* as it was tuned */
    cb_label_method(&method);
    if (cb_get_real(plan, "steps") > most_steps(&method)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--sbatch: the plan takes %s steps, and a run at most %s; plan for a looser "
                       "--target",
                       cb_phrase_count(cb_get_real(plan, "steps")).text,
                       cb_phrase_count(most_steps(&method)).text);
    }
    char *script = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&script, &size);
    const bool failed = text == NULL || !write_script(text, result, &method) || ferror(text) != 0;
    const int cause =
        text == NULL || fclose(text) != 0 || failed ? ENOMEM : save_script(path, script, size);
    free(script);
    return cause == 0
               ? CB_OK
               : cb_fail(context, CB_ERROR_MACHINE, "cannot write %s: %s", path, strerror(cause));
}

bool cb_is_job_script(const char *path) {
    char opening[sizeof OPENING] = "";
    FILE *file = fopen(path, "re");
    const bool read = file != NULL && fread(opening, sizeof opening - 1, 1, file) == 1;
    if (file != NULL) {
        fclose(file);
    }
    return read && strcmp(opening, OPENING) == 0;
}
