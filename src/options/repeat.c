#include "options/repeat.h"

#include "methods/label.h"
#include "options/settle.h"
#include "options/write_back.h"
#include "util/shell.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static bool was_typed(const cb_node *recorded, const cb_option *option) {
    const cb_node *words = cb_get(recorded, "arguments");
    const cb_phrase flag = cb_phrase_of("--%s", option->name);
    const size_t length = strlen(flag.text);
    bool found = false;
    for (size_t i = 0; i < cb_count(words) && words->kind == CB_TEXTS; i++) {
        found |= strncmp(words->texts[i], flag.text, length) == 0 &&
                 strcspn(words->texts[i], "=") == length;
    }
    return found;
}

/* `bare` has the defaults. One that was typed may still differ from them: a given --steps is run to
 * its end, however hopeless the target. */
static bool is_needed(const cb_options *bare, const cb_node *recorded, const cb_option *option,
                      bool has_ranks) {
    const cb_phrase key = cb_option_key(option);
    const cb_node *value = cb_as_given(recorded, key.text);
    if (!cb_takes(bare->command, option) || value == NULL) {
        return false;
    }
    if (option->role == CB_ROLE_ENVIRONMENT) {
        return was_typed(recorded, option) &&
               (option->offset == offsetof(cb_options, kernel) ||
                (option->offset == offsetof(cb_options, groups) && has_ranks));
    }
    return cb_get(bare->given, key.text) != NULL || was_typed(recorded, option) ||
           !cb_tree_equal(value, cb_get(bare->record, key.text));
}

/* A local method that names no workers has one on each rank, and Adam amplifies the rounding by
 * which rank counts differ. */
static bool depends_on_ranks(cb_context *context, const cb_node *recorded) {
    const cb_node *methods = cb_get(recorded, "method");
    bool found = false;
    for (size_t i = 0; i < cb_count(methods) && methods->kind == CB_TEXTS; i++) {
        cb_method method;
        found |= cb_parse_method(context, methods->texts[i], &method) == CB_OK &&
                 ((method.local > 0 && method.workers == 0) || !cb_is_linear(&method));
    }
    return found;
}

/* Whether a shell would take the line as mere words, as jobs/simulate writes them. */
static bool is_simulation(const char *line) {
    static const char script[] = "jobs/simulate ";
    bool is_plain = strncmp(line, script, strlen(script)) == 0;
    for (const unsigned char *at = (const unsigned char *)line; is_plain && *at != '\0'; at++) {
        const bool is_escaped = *at == '\\';
        at += is_escaped;
        is_plain = is_escaped ? isprint(*at) != 0
                              : isalnum(*at) || *at > SCHAR_MAX || strchr(" +,-./:=@_", *at);
    }
    return is_plain;
}

/* A launcher only where the ranks shape the result. Returns whether they do. */
static bool write_program(cb_context *context, FILE *stream, cb_command command,
                          const cb_node *result) {
    const cb_node *machine = cb_get(result, "machine");
    if (*cb_get_text(machine, "launcher") != '\0') { /* of a simulated cluster */
        fputs(cb_get_text(machine, "launcher"), stream);
        return true;
    }
    const cb_node *first_try = cb_item(cb_get(result, "attempts"), 0);
    const int64_t ranks = cb_get_int(first_try != NULL ? first_try : machine, "ranks");
    const bool needs_ranks =
        ranks > 1 && cb_takes_data(command) &&
        (command == CB_COMMAND_SCALE || depends_on_ranks(context, cb_get(result, "options")));
    if (needs_ranks) {
        fprintf(stream, "mpirun -n %" PRId64 " ", ranks);
    }
    fprintf(stream, "critbatch %s", cb_command_name(command));
    return needs_ranks;
}

static void write_tags(FILE *stream, const cb_node *tags) {
    for (size_t i = 0; i < cb_count(tags) && tags->kind == CB_OBJECT; i++) {
        fputs(" --tag ", stream);
        cb_write_shell_word(stream, tags->children[i]->key);
        fputc('=', stream);
        cb_write_shell_word(stream, cb_get_text(tags, tags->children[i]->key));
    }
}

typedef struct path_text {
    char text[2 * PATH_MAX];
} path_text;

static path_text path_from(const char *directory, const char *name) {
    path_text path = {""};
    cb_text_append(path.text, sizeof path.text, "%s%s%s", *name == '/' ? "" : directory,
                   *name == '/' ? "" : "/", name);
    return path;
}

/* The folder in which the command ran, or the present one if its first file has moved there. */
static const char *start_of_paths(cb_context *context, const char *directory, const char *file) {
    if (access(path_from(directory, file).text, F_OK) == 0) {
        return directory;
    }
    if (access(file, F_OK) == 0) {
        return ".";
    }
    cb_notice(context, "%s is no longer there, so put its new path in the line",
              path_from(directory, file).text);
    return directory;
}

static bool write_line(cb_context *context, FILE *stream, const cb_options *bare,
                       const cb_node *result, const cb_node *sources) {
    const cb_node *recorded = cb_get(result, "options");
    const char *directory = cb_get_text(recorded, "directory");
    const bool is_generator =
        cb_takes_data(bare->command) && cb_count(cb_get(cb_get(result, "data"), "generator")) > 0;
    if (!is_generator) {
        directory = start_of_paths(context, directory, sources->texts[0]);
    }
    const bool has_ranks = write_program(context, stream, bare->command, result);
    bool written = cb_write_sources(stream, " ", sources, is_generator, directory);
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        if (is_needed(bare, recorded, option, has_ranks)) {
            written &= cb_write_option(stream, " ", option, recorded, directory);
        }
    }
    write_tags(stream, cb_get(result, "tags"));
    return written;
}

cb_status cb_write_repeat(cb_context *context, FILE *stream, const cb_node *result) {
    const cb_command command = cb_command_called(cb_get_text(result, "command"));
    if (command > CB_COMMAND_PLAN) {
        return cb_fail(context, CB_ERROR_INPUT, "this version does not know its command");
    }
    const cb_node *recorded = cb_get(result, "options");
    const cb_node *sources = cb_get(recorded, cb_takes_data(command) ? "sources" : "archives");
    if (cb_count(sources) == 0 || sources->kind != CB_TEXTS) {
        return cb_fail(context, CB_ERROR_INPUT, "its data came from a program's memory");
    }
    const char *launcher = cb_get_text(cb_get(result, "machine"), "launcher");
    if (*launcher != '\0' && !is_simulation(launcher)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "its machine.launcher is not a plain call of jobs/simulate");
    }
    /* The default of --steps depends on whether these are given, whatever their values. */
    cb_options bare;
    cb_start_options(&bare, command);
    static const char *const deciding[] = {"target", "alpha"};
    for (size_t i = 0; i < CB_LENGTH(deciding); i++) {
        if (cb_count(cb_get(recorded, deciding[i])) > 0) {
            cb_put_null(bare.given, deciding[i]);
        }
    }
    cb_status status = cb_settle_options(context, &bare);
    if (status == CB_OK && !write_line(context, stream, &bare, result, sources)) {
        status = cb_fail(context, CB_ERROR_MACHINE, "out of memory");
    }
    cb_release_options(&bare);
    return status;
}
