/* A command and its options, under the names and in the spelling of the command line. Nothing here
 * is collective.
 *
 * Options keep their first failure: later calls do nothing and return it, as does cb_execute. So
 * it is enough to test the last call. */
#ifndef CRITBATCH_OPTIONS_H
#define CRITBATCH_OPTIONS_H

#include <critbatch/result.h>
#include <critbatch/status.h>

typedef struct cb_options cb_options;

/* `command` is "stats", "run", "predict", "sweep", "scale", "plan", "study", "show", "list" or
 * "diff". Destroy the options whatever the status. */
CB_API cb_status cb_options_create(const char *command, cb_options **options);

/* Clears the handle; harmless a second time. */
CB_API void cb_options_destroy(cb_options **options);

/* Why the options failed. */
CB_API const char *cb_options_message(const cb_options *options);

/* As `--name value`: ("batch", "1..1024"). A flag takes NULL: ("center", NULL). */
CB_API cb_status cb_options_set(cb_options *options, const char *name, const char *value);

/* The command's operands: files to stack, one generator, or archives. */
CB_API cb_status cb_options_set_sources(cb_options *options, const char *const *sources,
                                        size_t count);

/* The next three give this rank's shard in place of sources. Shards follow one another in rank
 * order, and may have any number of rows, or none. The arrays are never changed, and must stay as
 * they are until cb_execute returns. */

typedef enum cb_dense_type {
    CB_DENSE_BYTES, /* uint8_t */
    CB_DENSE_FLOATS,
    CB_DENSE_DOUBLES
} cb_dense_type;

/* X, row after row. */
CB_API cb_status cb_options_set_dense(cb_options *options, cb_dense_type type, const void *x,
                                      size_t rows, size_t columns);

/* X in CSR form: row i has the entries from starts[i] up to starts[i + 1], by rising column. */
CB_API cb_status cb_options_set_sparse(cb_options *options, const size_t *starts,
                                       const uint32_t *indices, const double *values, size_t rows,
                                       size_t columns);

/* `outputs` values for each row of X. Without y, the problem is planted. */
CB_API cb_status cb_options_set_y(cb_options *options, const double *y, size_t outputs);

/* The same three for this rank's shard of held-out rows, in place of the option "holdout". They
 * need the columns and outputs of the training arrays, but not their type. */
CB_API cb_status cb_options_set_test_dense(cb_options *options, cb_dense_type type, const void *x,
                                           size_t rows, size_t columns);
CB_API cb_status cb_options_set_test_sparse(cb_options *options, const size_t *starts,
                                            const uint32_t *indices, const double *values,
                                            size_t rows, size_t columns);
CB_API cb_status cb_options_set_test_y(cb_options *options, const double *y, size_t outputs);

/* Keeps a program's arguments, less its own name, for the result's record of how to repeat it. */
CB_API cb_status cb_options_set_command_line(cb_options *options, const char *const *arguments,
                                             size_t count);

/* Refuses options that contradict each other or lack their data, as cb_execute would. */
CB_API cb_status cb_options_check(cb_options *options);

/* Every option with its value or default, laid out as a result's `options`. Valid until the next
 * change. */
CB_API const cb_node *cb_options_tree(const cb_options *options);

/* False for a command that only reads archives, and so gains nothing from ranks. */
CB_API bool cb_options_use_ranks(const cb_options *options);

/* What a help text or a parser needs to know of an option. */
typedef struct cb_option_info {
    const char *name;
    char letter;          /* its short form, or 0 */
    const char *value;    /* the word for its value; NULL for a flag */
    const char *words;    /* values that are words, parted by |; or NULL */
    bool takes_file;      /* the value is a path */
    bool is_ignored;      /* the command accepts it, says so, and does nothing with it */
    const char *fallback; /* the default, where that is fixed; or NULL */
    const char *section;  /* options of one section come together */
    const char *help;
    char commands[96]; /* those that take it in this meaning: "run, predict and sweep" */
} cb_option_info;

/* Describes option number `index` of a command, or for NULL of all commands. False past the last.
 */
CB_API bool cb_describe_option(const char *command, size_t index, cb_option_info *info);

#endif
