/* Which columns of each file are X, which are y or encoded, and which are left out. */
#include "base/collective.h"
#include "data/stack.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAMES_SHOWN = 40,
    /* Of a column of X, until it has its place. */
    UNCLAIMED = 0,
    ENCODED = 1
};

typedef struct selector {
    cb_context *context;
    const cb_source *source;
    const cb_data_options *options;
    int32_t *places;
    size_t kept;
    size_t outputs;
    size_t *encoded; /* their places */
    size_t encoded_count;
    char faults[CB_MESSAGE_SIZE];
    bool has_unknown_name;
} selector;

static void begin_fault(selector *select, const char *option, const char *word) {
    cb_text_append(select->faults, sizeof select->faults, "%s%s %.200s ",
                   select->faults[0] != '\0' ? "; " : "", option, word);
}

static int64_t count_named(const cb_source *source, const char *name, int64_t *first) {
    int64_t count = 0;
    for (int64_t j = source->columns - 1; source->names != NULL && j >= 0; j--) {
        if (strcmp(source->names[j], name) == 0) {
            *first = j;
            count++;
        }
    }
    return count;
}

/* The column that `word` means, or -1 with a fault noted. A number that can be a position is one.
 */
static int64_t find_column(selector *select, const char *option, const char *word) {
    const cb_source *source = select->source;
    int64_t named = -1;
    const int64_t matches = count_named(source, word, &named);
    char *end = NULL;
    const int64_t number = strtoll(word, &end, 10);
    const bool is_number = end != word && *end == '\0' && !isspace((unsigned char)word[0]);
    if (is_number && number != 0 && number >= -source->columns && number <= source->columns) {
        const int64_t column = number > 0 ? number - 1 : source->columns + number;
        if (matches == 1 && named != column) {
            cb_warn(select->context, "column_number_is_also_a_name",
                    "%s %s is taken as a position; the column of %s that is named '%s' is number "
                    "%" PRId64,
                    option, word, source->path, word, named + 1);
        }
        return column;
    }
    if (matches == 1) {
        return named;
    }
    begin_fault(select, option, word);
    if (matches > 1) {
        cb_text_append(select->faults, sizeof select->faults,
                       "names %" PRId64 " columns, so give a number (the first is %" PRId64 ")",
                       matches, named + 1);
    } else if (is_number || source->names == NULL) {
        cb_text_append(select->faults, sizeof select->faults,
                       "is no column: %sthey count from 1 to %" PRId64 ", or back from -1",
                       is_number ? "" : "they have no names here, and ", source->columns);
    } else {
        cb_text_append(select->faults, sizeof select->faults, "names no column");
        select->has_unknown_name = true;
    }
    return -1;
}

static void list_names(selector *select) {
    const cb_source *source = select->source;
    for (int64_t j = 0; j < source->columns && j < NAMES_SHOWN; j++) {
        cb_text_append(select->faults, sizeof select->faults, "%s'%.40s'",
                       j == 0 ? "; the columns are " : ", ", source->names[j]);
    }
    if (source->columns > NAMES_SHOWN) {
        cb_text_append(select->faults, sizeof select->faults, " and %" PRId64 " more",
                       source->columns - NAMES_SHOWN);
    }
}

/* Gives the column that `word` means to an option, and says whether it was still free. */
static bool claim(selector *select, const char *option, const char *word, int32_t place) {
    const int64_t column = find_column(select, option, word);
    if (column < 0) {
        return false;
    }
    const int32_t held = select->places[column];
    if (held == UNCLAIMED) {
        select->places[column] = place;
    } else if (held != place && (held > CB_COLUMN_Y || place > CB_COLUMN_Y)) {
        begin_fault(select, option, word);
        cb_text_append(select->faults, sizeof select->faults, "%s",
                       held == CB_COLUMN_DROPPED ? "is among --drop-columns too"
                                                 : "is y, whose classes --one-hot encodes");
    }
    return held == UNCLAIMED;
}

static void claim_all(selector *select, const char *option, cb_names words, int32_t place) {
    for (size_t i = 0; i < words.count; i++) {
        claim(select, option, words.items[i], place);
    }
}

/* `list` is a copy of --y-column to cut up, unless the whole of it is a column's name. */
static void claim_outputs(selector *select, char *list) {
    int64_t unused = 0;
    const bool is_one = strchr(list, ',') == NULL || count_named(select->source, list, &unused) > 0;
    while (list != NULL) {
        char *word = strsep(&list, is_one ? "" : ",");
        word += strspn(word, " ");
        for (size_t length = strlen(word); length > 0 && word[length - 1] == ' '; length--) {
            word[length - 1] = '\0';
        }
        if (word[0] == '\0') {
            begin_fault(select, "--y-column", select->options->y_column);
            cb_text_append(select->faults, sizeof select->faults, "has an empty item");
            return;
        }
        select->outputs +=
            claim(select, "--y-column", word, CB_COLUMN_Y - (int32_t)select->outputs);
    }
}

static void warn_of_index(const selector *select, int64_t column) {
    const cb_source *source = select->source;
    cb_warn(select->context, "index_left_out",
            "column %" PRId64
            " of %s has no name%s, so it is taken for the index that pandas and R "
            "write, and left out; if it is data, give it a name",
            column + 1, source->path, source->names[column][0] != '\0' ? " of its own" : "");
}

static void assign_places(selector *select) {
    const cb_source *source = select->source;
    for (int64_t j = 0; j < source->columns; j++) {
        int32_t *place = &select->places[j];
        const bool is_blank = source->is_blank != NULL && source->is_blank[j];
        if (*place == UNCLAIMED && j < source->index_columns && !is_blank) {
            warn_of_index(select, j);
        }
        if (*place == ENCODED) {
            select->encoded[select->encoded_count++] = select->kept;
        }
        if ((*place == UNCLAIMED && (is_blank || j < source->index_columns)) ||
            (*place <= CB_COLUMN_Y && select->options->planted)) {
            *place = CB_COLUMN_DROPPED;
        } else if (*place >= UNCLAIMED) {
            *place = (int32_t)select->kept++;
        }
    }
}

static cb_status choose_columns(selector *select, cb_pool *pool) {
    const cb_data_options *options = select->options;
    select->places = CB_TAKE(pool, int32_t, select->source->columns);
    select->encoded = CB_TAKE(pool, size_t, options->encode.count);
    char *y_list = options->y_column == NULL ? NULL : cb_pool_text(pool, options->y_column);
    CB_TRY(cb_pool_agree(select->context, pool, "the choice of columns"));
    claim_all(select, "--drop-columns", options->drop_columns, CB_COLUMN_DROPPED);
    if (y_list != NULL) {
        claim_outputs(select, y_list);
    }
    claim_all(select, "--encode", options->encode, ENCODED);
    if (select->has_unknown_name) {
        list_names(select);
    }
    assign_places(select);
    return CB_OK;
}

/* Reads a table for nothing but its reader's objections, so that one refusal has them all. */
static void add_reader_faults(selector *select, const cb_stacked_file *file,
                              cb_categories *categories) {
    cb_context *context = select->context;
    cb_stacked_file alone = *file;
    alone.rows_before = 0;
    cb_stack stack = {.files = &alone,
                      .count = 1,
                      .rows = file->source.rows,
                      .columns = select->kept,
                      .outputs = select->outputs,
                      .categories = categories};
    cb_shard x = cb_stack_plan(context, &stack);
    cb_shard y = cb_shard_plan(context, CB_ROWS_DOUBLE, stack.rows, stack.outputs);
    if (cb_shard_allocate(context, &x, 0, "X") == CB_OK &&
        cb_shard_allocate(context, &y, 0, "y") == CB_OK &&
        cb_stack_read(context, &stack, &x, y.rows.values) == CB_ERROR_INPUT) {
        cb_text_append(select->faults, sizeof select->faults, ". Also, %s",
                       context->journal->message);
    }
    cb_pool_release(&x.pool);
    cb_pool_release(&y.pool);
}

static cb_status select_in_file(selector *select, cb_stack *stack, cb_stacked_file *file) {
    const cb_source *source = &file->source;
    const cb_data_options *options = select->options;
    if (options->y_column == NULL && options->drop_columns.count == 0 &&
        options->encode.count == 0 && source->is_blank == NULL && source->index_columns == 0) {
        select->kept = (size_t)source->columns;
    } else {
        CB_TRY(choose_columns(select, &stack->pool));
        file->places = select->places;
    }
    if (file == stack->files && select->encoded_count > 0) {
        CB_TRY(cb_mark_encoded(select->context, select->encoded, select->encoded_count,
                               stack->categories));
    }
    if (select->faults[0] != '\0') {
        if (source->is_table) {
            add_reader_faults(select, file, stack->categories);
        }
        return cb_fail(select->context, CB_ERROR_INPUT, "%s: %s", source->path, select->faults);
    }
    if (select->kept == 0) {
        return cb_fail(select->context, CB_ERROR_INPUT, "%s has no column left for X",
                       source->path);
    }
    return CB_OK;
}

static cb_status check_like_first(const selector *select, const cb_stack *stack) {
    const cb_source *source = select->source;
    const char *first = stack->files[0].source.path;
    if (select->kept != stack->columns) {
        return cb_fail(select->context, CB_ERROR_INPUT,
                       "%s gives %zu column%s and %s gives %zu, so they cannot be stacked%s",
                       source->path, select->kept, select->kept == 1 ? "" : "s", first,
                       stack->columns,
                       source->is_y ? "" : "; if one of them is y, name it with --y-file");
    }
    if (select->outputs != stack->outputs ||
        (select->encoded_count > 0 &&
         !cb_encodes_just(stack->categories, select->encoded, select->encoded_count))) {
        return cb_fail(select->context, CB_ERROR_INPUT,
                       "%s means other columns in %s than in %s, so they cannot be stacked",
                       select->outputs != stack->outputs ? "--y-column" : "--encode", source->path,
                       first);
    }
    return CB_OK;
}

/* The first file with names gives them to the stack, and the later ones must have the same. */
static cb_status merge_names(cb_context *context, cb_stack *stack, const cb_stacked_file *file) {
    const cb_source *source = &file->source;
    const bool is_first = stack->names == NULL;
    if (is_first) {
        stack->names = CB_TAKE(&stack->pool, const char *, stack->columns + 1);
        CB_TRY(cb_pool_agree(context, &stack->pool, "the names of the columns"));
    }
    for (int64_t j = 0; j < source->columns; j++) {
        const int64_t place = file->places == NULL ? j : file->places[j];
        if (place >= 0 && is_first) {
            stack->names[place] = source->names[j];
        } else if (place >= 0 && !source->is_y &&
                   strcmp(stack->names[place], source->names[j]) != 0) {
            return cb_fail(context, CB_ERROR_INPUT,
                           "%s cannot be stacked: its column %" PRId64 " is '%.200s' where the "
                           "files before it have '%.200s'; give all the same names, in one order",
                           source->path, j + 1, source->names[j], stack->names[place]);
        }
    }
    return CB_OK;
}

cb_status cb_stack_select(cb_context *context, cb_stack *stack, const cb_data_options *options) {
    for (size_t i = 0; i < stack->count; i++) {
        cb_stacked_file *file = &stack->files[i];
        selector select = {.context = context, .source = &file->source, .options = options};
        CB_TRY(select_in_file(&select, stack, file));
        CB_TRY(i > 0 ? check_like_first(&select, stack) : CB_OK);
        stack->columns = select.kept;
        stack->outputs = select.outputs;
        if (file->source.names != NULL) {
            CB_TRY(merge_names(context, stack, file));
        }
    }
    return CB_OK;
}
