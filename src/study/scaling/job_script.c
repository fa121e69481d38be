#include "study/scaling/job_script.h"

#include "study/scaling/advice.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct data_option {
    const char *key;
    const char *flag;
    bool is_path;
} data_option;

static const data_option DATA_OPTIONS[] = {
    {"dataset", "--dataset", false},
    {"y_column", "--y-column", false},
    {"y_file", "--y-file", true},
    {"y_dataset", "--y-dataset", false},
    {"one_hot", "--one-hot", false},
    {"planted", "--planted", false},
    {"drop_columns", "--drop-columns", false},
    {"skip_lines", "--skip-lines", false},
    {"missing", "--missing", false},
    {"divide", "--divide", false},
    {"center", "--center", false},
    {"standardize", "--standardize", false},
    {"intercept", "--intercept", false},
    {"normalize_rows", "--normalize-rows", false},
    {"sampling", "--sampling", false},
};

void cb_copy_data_options(cb_node *options, const cb_node *source) {
    cb_put_copy(options, "sources", cb_get(source, "sources"));
    for (size_t i = 0; i < CB_LENGTH(DATA_OPTIONS); i++) {
        cb_put_copy(options, DATA_OPTIONS[i].key, cb_get(source, DATA_OPTIONS[i].key));
    }
    /* Relative paths start from where the data was read, not from where a plan was made. */
    const cb_node *directory = cb_get(source, "data_directory");
    cb_put_copy(options, "data_directory",
                directory != NULL ? directory : cb_get(source, "directory"));
}

/* Inside single quotes, the shell gives no character a meaning but the quote itself. Slurm refuses
 * a script with a DOS line break, so a carriage return is spelt out too. */
static void write_escaped(FILE *file, const char *text, size_t length) {
    for (const char *end = text + length; text < end; text++) {
        if (*text == '\'') {
            fputs("'\\''", file);
        } else if (*text == '\r') {
            fputs("'$'\\r''", file);
        } else {
            fputc(*text, file);
        }
    }
}

/* `path` is NULL, or points to a path within `text`, which is made absolute from `directory`. */
static void write_word(FILE *file, const char *text, const char *path, const char *directory) {
    const size_t length = strlen(text);
    size_t head = 0;
    fputc('\'', file);
    if (path != NULL && *path != '/' && *directory != '\0') {
        head = (size_t)(path - text);
        write_escaped(file, text, head);
        write_escaped(file, directory, strlen(directory));
        fputc('/', file);
    }
    write_escaped(file, text + head, length - head);
    fputs("'\n", file);
}

/* In the fewest digits, from 15, that give the same double. */
static void write_number(FILE *file, const char *flag, double value) {
    char text[32];
    int digits = 15;
    do {
        snprintf(text, sizeof text, "%.*g", digits, value);
    } while (strtod(text, NULL) != value && ++digits <= 17);
    fprintf(file, "    %s=%s\n", flag, text);
}

static void write_text_option(FILE *file, const data_option *option, const char *text,
                              const char *directory) {
    fprintf(file, "    %s=", option->flag);
    write_word(file, text, option->is_path ? text : NULL, directory);
}

static void write_data_option(FILE *file, const data_option *option, const cb_node *options) {
    const cb_node *value = cb_get(options, option->key);
    const char *directory = cb_get_text(options, "data_directory");
    const cb_kind kind = value != NULL ? value->kind : CB_NULL;
    if (kind == CB_BOOL && value->integer != 0) {
        fprintf(file, "    %s\n", option->flag);
    } else if ((kind == CB_INT || kind == CB_REAL) && cb_get_real(options, option->key) != 0) {
        write_number(file, option->flag, cb_get_real(options, option->key));
    } else if (kind == CB_TEXT) {
        write_text_option(file, option, value->text, directory);
    }
    for (size_t i = 0; kind == CB_TEXTS && i < value->count; i++) {
        write_text_option(file, option, value->texts[i], directory);
    }
}

static const cb_node *generator_of(const cb_node *result) {
    return cb_get(cb_get(result, "data"), "generator");
}

/* A file's name is a path, and a generator may have one in a field. */
static const char *path_in_source(const cb_node *result, const char *source) {
    static const char field[] = "spectrum=";
    if (cb_count(generator_of(result)) == 0) {
        return source;
    }
    const char *found = strstr(source, field);
    return found != NULL ? found + strlen(field) : NULL;
}

static void write_data(FILE *file, const cb_node *result) {
    const cb_node *options = cb_get(result, "options");
    const cb_node *sources = cb_get(options, "sources");
    fputs("data=(\n", file);
    for (size_t i = 0; sources != NULL && sources->kind == CB_TEXTS && i < sources->count; i++) {
        fputs("    ", file);
        write_word(file, sources->texts[i], path_in_source(result, sources->texts[i]),
                   cb_get_text(options, "data_directory"));
    }
    for (size_t i = 0; i < CB_LENGTH(DATA_OPTIONS); i++) {
        write_data_option(file, &DATA_OPTIONS[i], options);
    }
    fputs(")\n", file);
}

static void write_plan(FILE *file, const cb_node *plan) {
    fprintf(file, "plan=(\n    --batch=%" PRId64 "\n", cb_get_int(plan, "batch"));
    write_number(file, "--alpha", cb_get_real(plan, "alpha"));
    write_number(file, "--target", cb_get_real(plan, "target"));
    fputs("    --metric=", file);
    write_word(file, cb_get_text(plan, "metric"), NULL, "");
    /* A short run varies most from the mean, and more steps cost it nothing. */
    const double steps = cb_get_real(plan, "steps");
    const double spare_steps = fmin(10 * steps + 1000, 10 / cb_get_real(plan, "step_seconds"));
    write_number(file, "--steps", ceil(CB_JOB_MARGIN * steps + spare_steps));
    fputs("    --repeats=1\n)\n", file);
}

static void write_script(FILE *file, const cb_node *result) {
    const cb_node *plan = cb_get(result, "plan");
    const cb_node *slurm = cb_get(plan, "slurm");
    fprintf(file,
            "#!/bin/bash\n"
            "# Written by critbatch plan. Submit it with sbatch, from any folder; its arguments\n"
            "# go to critbatch run. CRITBATCH names the program, and CRITBATCH_LAUNCHER what\n"
            "# starts the ranks.\n"
            "#SBATCH --job-name=critbatch-plan\n"
            "#SBATCH --nodes=%" PRId64 "\n"
            "#SBATCH --ntasks=%" PRId64 "\n"
            "#SBATCH --ntasks-per-node=%" PRId64 "\n"
            "#SBATCH --mem-per-cpu=%s\n"
            "#SBATCH --time=%s\n"
            "#SBATCH --signal=B:USR1@60\n"
            "#SBATCH --open-mode=append\n"
            "set -eo pipefail\n\n",
            cb_get_int(slurm, "nodes"), cb_get_int(slurm, "ntasks"),
            cb_get_int(slurm, "ntasks_per_node"), cb_get_text(slurm, "mem_per_cpu"),
            cb_get_text(slurm, "time"));
    write_data(file, result);
    write_plan(file, plan);
    fprintf(file,
            "\n"
            "# shellcheck source=/dev/null\n"
            "[[ -z $CRITBATCH_SITE ]] || source \"$CRITBATCH_SITE\"\n"
            "launcher=mpirun\n"
            "[[ -z $SLURM_JOB_ID ]] || launcher='srun --mpi=pmix'\n"
            "read -ra launch <<<\"${CRITBATCH_LAUNCHER:-$launcher}\"\n"
            "exec \"${launch[@]}\" -n \"${SLURM_NTASKS:-%" PRId64 "}\" "
            "\"${CRITBATCH:-critbatch}\" run \"${data[@]}\" \"${plan[@]}\" \\\n"
            "    -o \"critbatch-run-${SLURM_JOB_ID:-$$}.h5\" --resume \"$@\"\n",
            cb_get_int(plan, "ranks"));
}

cb_status cb_write_job_script(cb_context *context, const char *path, bool replace,
                              const cb_node *result) {
    const char *spectrum = cb_get_text(generator_of(result), "spectrum");
    const char *directory = cb_get_text(cb_get(result, "options"), "data_directory");
    if (*spectrum != '\0' && *spectrum != '/' && strchr(directory, ',') != NULL) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "the job needs the whole path of %s, in %s, but a comma would end the "
                       "generator's field; move the file to a folder without one",
                       spectrum, directory);
    }
    FILE *file = fopen(path, replace ? "w" : "wx");
    if (file == NULL) {
        return errno == EEXIST
                   ? cb_fail(context, CB_ERROR_INPUT, "%s exists; --force replaces it", path)
                   : cb_fail(context, CB_ERROR_INPUT, "cannot write %s: %s", path, strerror(errno));
    }
    write_script(file, result);
    const bool failed = ferror(file) != 0;
    if (fclose(file) != 0 || failed) {
        return cb_fail(context, CB_ERROR_MACHINE, "cannot write %s: %s", path, strerror(errno));
    }
    return CB_OK;
}
