#include "session/outputs.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_among(const char *path, cb_names inputs) {
    struct stat output;
    if (path == NULL || stat(path, &output) != 0) {
        return false;
    }
    for (size_t i = 0; i < inputs.count; i++) {
        struct stat input;
        if (stat(inputs.items[i], &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino) {
            return true;
        }
    }
    return false;
}

cb_status cb_protect_inputs(cb_context *context, const cb_options *options) {
    const char *outputs[] = {options->output, options->plan.sbatch_path};
    for (size_t i = 0; i < CB_LENGTH(outputs); i++) {
        if (is_among(outputs[i], options->data.sources) ||
            is_among(outputs[i], options->data.y_files) ||
            is_among(outputs[i], options->data.test.files) ||
            is_among(outputs[i], options->data.test.y_files)) {
            return cb_fail(context, CB_ERROR_INPUT,
                           "%s already exists and is an input of this command, so not even --force "
                           "replaces it. Choose another output",
                           outputs[i]);
        }
    }
    return CB_OK;
}

void cb_remove_file(const char *path) {
    char *target = realpath(path, NULL);
    struct stat facts;
    if (target != NULL && stat(target, &facts) == 0 && S_ISREG(facts.st_mode)) {
        unlink(target);
    }
    free(target);
}

cb_status cb_check_job_path(cb_context *context, const cb_options *options, cb_names archives) {
    const char *path = options->plan.sbatch_path;
    if (path == NULL) {
        return CB_OK;
    }
    /* Only a file that exists can be recognised under another name, so one is made for a moment. */
    const bool existed = access(path, F_OK) == 0;
    if (existed && !options->force && !is_among(path, archives)) {
        return cb_fail(context, CB_ERROR_INPUT, "%s exists; --force replaces it", path);
    }
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    if (file < 0) {
        return cb_fail(context, cb_status_of_errno(errno), "cannot write %s: %s", path,
                       strerror(errno));
    }
    close(file);
    const bool is_archive = is_among(path, archives);
    if (!existed) {
        cb_remove_file(path);
    }
    return is_archive ? cb_fail(context, CB_ERROR_INPUT,
                                "--sbatch: %s is also an archive that -o writes; give the job a "
                                "name of its own",
                                path)
                      : CB_OK;
}
