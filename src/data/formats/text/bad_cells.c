#include "data/formats/text/bad_cells.h"

#include "base/collective.h"
#include "data/formats/convert_advice.h"

enum {
    UNREADABLE = CB_CELL_TEXT | CB_CELL_INFINITE | CB_CELL_AMBIGUOUS,
    OFTEN_TEXT = CB_CELL_TOO_LONG << 1, /* of a column with numbers too, as in 2, 3, 4, 5more */
    OFTEN = 10,                         /* one row in this many */
    BETTER_DROPPED = OFTEN_TEXT << 1,   /* mostly empty, or an ID */
    NO_CATEGORY = CB_CELL_LIST | CB_CELL_DATE | CB_CELL_TOO_LONG | BETTER_DROPPED,
    MOST_UNLIKE_CATEGORIES = 20, /* in a table this short, categories need not repeat */
    MOST_DESCRIBED = 12,
    LIST_SIZE = 800
};

typedef struct report {
    cb_context *context;
    const cb_source *source;
    const cb_sink *sink;
    const cb_bad_cells *bad_cells;
    char text[CB_MESSAGE_SIZE - 2 * LIST_SIZE];
    size_t faulty;
    bool has_droppable;
    bool has_missing;
    bool has_class_names;
    bool has_encodable;
    bool has_lists;
    int64_t first_line; /* of an unreadable cell */
} report;

cb_bad_cells cb_bad_cells_take(cb_pool *pool, size_t columns) {
    return (cb_bad_cells){CB_TAKE(pool, uint32_t, columns), CB_TAKE(pool, cb_occurrences, columns),
                          CB_TAKE(pool, cb_occurrences, columns),
                          CB_TAKE(pool, cb_word_sample, columns)};
}

/* Digits in three groups, as in 2024-01-31 or 31.01.24, or a time of day. */
static bool looks_like_date(const char *cell) {
    const size_t first = strspn(cell, "0123456789");
    if (first == 0 || cell[first] == '\0' || strchr("-/.:", cell[first]) == NULL) {
        return false;
    }
    const size_t second = strspn(cell + first + 1, "0123456789");
    return second > 0 && second <= 2 &&
           (cell[first] == ':' || cell[first + 1 + second] == cell[first]);
}

void cb_bad_cells_add(cb_bad_cells *bad_cells, size_t column, unsigned traits, cb_span cell,
                      int64_t line) {
    if (traits & CB_CELL_TEXT) {
        traits |= cb_is_list_of_numbers(cell, false)            ? CB_CELL_LIST
                  : looks_like_date(cb_span_excerpt(cell).text) ? CB_CELL_DATE
                                                                : 0;
        cb_sample_word(&bad_cells->words[column], cell);
    }
    bad_cells->traits[column] |= traits;
    if (traits & (UNREADABLE | CB_CELL_MISSING)) {
        cb_occurrences *seen =
            &(traits & UNREADABLE ? bad_cells->unreadable : bad_cells->missing)[column];
        if (seen->count++ == 0) {
            seen->line = line;
            seen->cell = cb_span_excerpt(cell);
        }
    }
}

/* Collective. The same over the whole file. */
static cb_occurrences gather(const cb_context *context, cb_occurrences mine) {
    int holder = mine.count > 0 ? context->rank : context->ranks - 1;
    int64_t count = mine.count;
    cb_allreduce(context, &holder, 1, MPI_INT, MPI_MIN);
    cb_allreduce(context, &count, 1, MPI_INT64_T, MPI_SUM);
    cb_broadcast_from(context, holder, &mine, sizeof mine);
    mine.count = count;
    return mine;
}

static bool mixes_units(unsigned traits) {
    const unsigned money = traits & CB_CELL_MONEY;
    return (money & (money - 1)) != 0 ||
           (traits & CB_CELL_PERCENT && traits & (CB_CELL_UNITLESS | CB_CELL_MONEY));
}

/* Whether nothing but leaving it out, or editing it, mends a column. */
static bool is_unusable(unsigned traits) {
    return traits != 0 &&
           (traits & UNREADABLE || !(traits & CB_CELL_NUMBER) || mixes_units(traits));
}

static const char *name_of(const cb_source *source, size_t column) {
    return source->names != NULL ? source->names[column] : "";
}

static const char *fault_in(const char *cell, unsigned column_traits) {
    const unsigned traits = cb_cell_traits(cb_span_of(cell));
    if (column_traits & (CB_CELL_LIST | CB_CELL_TOO_LONG)) {
        return column_traits & CB_CELL_LIST
                   ? "is a list of numbers"
                   : "is too long for a category, which has 1000 bytes at most";
    }
    if (traits == CB_CELL_INFINITE) {
        return "is not finite";
    }
    if (traits & CB_CELL_NUMBER && column_traits & CB_CELL_AMBIGUOUS) {
        return "is ambiguous: nothing shows whether it has a decimal mark or a thousands separator "
               "(save the file without thousands separators, and with decimal points between "
               "commas)";
    }
    if (traits & CB_CELL_NUMBER) {
        return "has another decimal mark than the rest of the file";
    }
    return looks_like_date(cell) ? "is a date or a time, not a number" : "is not a number";
}

static void append_count(report *r, const cb_occurrences *seen) {
    if (seen->count > 1) {
        cb_text_append(r->text, sizeof r->text, " (the first of %s)",
                       cb_phrase_count((double)seen->count).text);
    }
}

static bool is_y(const report *r, size_t column) {
    return r->source->is_y || cb_sink_is_y(r->sink, column);
}

/* Collective. Encoding such a column would cost most rows, or add a column for each. */
static void doubt_categories(report *r, size_t column, int64_t words, int64_t absent) {
    const bool repeats = cb_words_repeat(r->context, &r->bad_cells->words[column]);
    if (2 * absent > r->source->rows) {
        cb_text_append(r->text, sizeof r->text, "; most of its cells are empty or missing");
    } else if (!repeats && words > MOST_UNLIKE_CATEGORIES) {
        cb_text_append(r->text, sizeof r->text, "; its values hardly repeat, as in an ID");
    } else {
        return;
    }
    r->bad_cells->traits[column] |= BETTER_DROPPED;
}

/* Collective. */
static void describe(report *r, size_t column, unsigned traits) {
    const cb_occurrences bad = gather(r->context, r->bad_cells->unreadable[column]);
    const cb_occurrences absent = gather(r->context, r->bad_cells->missing[column]);
    const char *name = name_of(r->source, column);
    cb_text_append(r->text, sizeof r->text, "\n  column %zu", column + 1);
    if (name[0] != '\0') {
        cb_text_append(r->text, sizeof r->text, " (%s)", cb_span_excerpt(cb_span_of(name)).text);
    }
    const bool is_text = traits & CB_CELL_TEXT &&
                         !((traits | cb_cell_traits(cb_span_of(bad.cell.text))) & CB_CELL_NUMBER);
    cb_text_append(r->text, sizeof r->text,
                   "%s%s:", cb_sink_is_y(r->sink, column) ? ", which is y," : "",
                   is_text ? " is text" : "");
    if (bad.count > 0) {
        cb_text_append(r->text, sizeof r->text, " '%s' on line %lld %s", bad.cell.text,
                       (long long)bad.line, fault_in(bad.cell.text, traits));
        append_count(r, &bad);
        if (traits & CB_CELL_TEXT && !(traits & NO_CATEGORY) && !is_y(r, column)) {
            doubt_categories(r, column, bad.count, absent.count);
        }
        r->bad_cells->traits[column] |=
            bad.count > 1 && OFTEN * bad.count >= r->source->rows ? OFTEN_TEXT : 0;
        r->first_line = bad.line < r->first_line ? bad.line : r->first_line;
    } else if (mixes_units(traits)) {
        cb_text_append(r->text, sizeof r->text,
                       " its cells differ in their percent or currency signs");
    } else if (!(traits & CB_CELL_NUMBER)) {
        cb_text_append(r->text, sizeof r->text,
                       " all its cells are empty or missing, from line %lld on",
                       (long long)absent.line);
    }
    if (absent.count > 0 && traits & CB_CELL_NUMBER && !r->source->drop_missing_rows) {
        cb_text_append(r->text, sizeof r->text, "%s a value is missing on line %lld",
                       is_unusable(traits) ? ";" : "", (long long)absent.line);
        cb_text_append(r->text, sizeof r->text,
                       absent.cell.text[0] != '\0' ? ", which has '%s'" : ", whose cell is empty%s",
                       absent.cell.text);
        append_count(r, &absent);
    }
}

/* By its name, if that is safe to type and means this column alone. */
static void append_column(char *list, const cb_source *source, size_t column) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
    const char *name = name_of(source, column);
    bool is_usable = strspn(name, letters) > 0;
    for (const char *at = name; *at != '\0'; at++) {
        is_usable &= cb_is_digit(*at) || *at == '.' || *at == '-' || strchr(letters, *at) != NULL;
    }
    for (size_t j = 0; is_usable && j < (size_t)source->columns; j++) {
        is_usable = j == column || strcmp(name, source->names[j]) != 0;
    }
    cb_text_append(list, LIST_SIZE, "%s", list[0] != '\0' ? "," : "");
    if (is_usable) {
        cb_text_append(list, LIST_SIZE, "%s", name);
    } else {
        cb_text_append(list, LIST_SIZE, "%zu", column + 1);
    }
}

/* Whether the column is refused for words that would do as categories. */
static bool has_categories(const report *r, size_t column) {
    const unsigned traits = r->bad_cells->traits[column];
    return r->sink->categories != NULL && traits & CB_CELL_TEXT && !(traits & NO_CATEGORY) &&
           (traits & OFTEN_TEXT || !(traits & CB_CELL_NUMBER));
}

static bool is_to_encode(const report *r, size_t column) {
    return !is_y(r, column) &&
           (cb_sink_words(r->sink, column) != NULL || has_categories(r, column));
}

static bool is_to_drop(const report *r, size_t column) {
    const cb_source *source = r->source;
    const bool goes_unasked = (int64_t)column < source->index_columns ||
                              (source->is_blank != NULL && source->is_blank[column]);
    const unsigned traits = r->bad_cells->traits[column];
    return cb_sink_wants(r->sink, column) ? is_unusable(traits) && !is_y(r, column) : !goes_unasked;
}

/* The whole option, with the columns that it has already, ready to be pasted. */
static void append_option(const report *r, const char *option,
                          bool (*belongs)(const report *, size_t), char *advice) {
    char list[LIST_SIZE] = "";
    for (size_t j = 0; j < (size_t)r->source->columns && strlen(list) + 1 < LIST_SIZE; j++) {
        if (belongs(r, j)) {
            append_column(list, r->source, j);
        }
    }
    cb_text_append(advice, CB_MESSAGE_SIZE, " %s %s", option,
                   strlen(list) + 1 < LIST_SIZE ? list : "LIST");
}

static cb_status refuse(const report *r, int64_t sure_line) {
    char advice[CB_MESSAGE_SIZE] = "";
    if (r->faulty > MOST_DESCRIBED) {
        cb_text_append(advice, sizeof advice, "\n  and %zu more columns",
                       r->faulty - MOST_DESCRIBED);
    }
    if (r->has_encodable || r->has_class_names) {
        cb_text_append(advice, sizeof advice, "\nIf the words are categories, give%s",
                       r->has_class_names ? " --one-hot" : "");
    }
    if (r->has_encodable) {
        append_option(r, "--encode", is_to_encode, advice);
    }
    if (r->has_droppable || r->has_missing) {
        cb_text_append(advice, sizeof advice, "\nMend the file, or leave %s out with",
                       r->has_droppable ? "these" : "those rows");
    }
    if (r->has_droppable) {
        append_option(r, "--drop-columns", is_to_drop, advice);
    }
    if (r->has_missing) {
        cb_text_append(advice, sizeof advice, " --missing drop-row");
    }
    if (r->first_line < sure_line && !r->source->is_y) {
        cb_text_append(advice, sizeof advice,
                       "\nIf the table only starts on line %lld, give --skip-lines %lld",
                       (long long)sure_line, (long long)sure_line - 1);
    }
    cb_explain(r->context, "%s: %zu %s cannot be used as %s%s%s%s", r->source->path, r->faulty,
               r->faulty == 1 ? "column" : "columns",
               r->faulty == 1 ? "it is:" : "they are:", r->text, advice,
               r->has_lists ? "\nA list can become a column for each number" : "");
    return r->has_lists ? cb_advise_convert(r->context, r->source) : CB_ERROR_INPUT;
}

static void note_spellings(cb_source *source, unsigned traits) {
    static const struct {
        unsigned traits;
        const char *note;
    } spellings[] = {{CB_CELL_GROUPED, "thousands separators"},
                     {CB_CELL_PERCENT, "5% read as 0.05"},
                     {CB_CELL_MONEY, "currency signs ignored"},
                     {CB_CELL_ACCOUNTED, "(5) and 5- read as -5"},
                     {CB_CELL_BOOLEAN, "true and false read as 1 and 0"}};
    for (size_t i = 0; i < CB_LENGTH(spellings); i++) {
        if (traits & spellings[i].traits) {
            cb_text_append(source->note, sizeof source->note, ", %s", spellings[i].note);
        }
    }
}

cb_status cb_bad_cells_report(cb_context *context, cb_source *source, const cb_sink *sink,
                              cb_bad_cells *bad_cells, int64_t sure_line) {
    const size_t columns = (size_t)source->columns;
    cb_allreduce(context, bad_cells->traits, columns, MPI_UINT32_T, MPI_BOR);
    report r = {.context = context,
                .source = source,
                .sink = sink,
                .bad_cells = bad_cells,
                .first_line = INT64_MAX};
    unsigned all_traits = 0;
    for (size_t j = 0; j < columns; j++) {
        const unsigned traits = bad_cells->traits[j];
        const bool lacks_values =
            traits & CB_CELL_MISSING && traits & CB_CELL_NUMBER && !source->drop_missing_rows;
        all_traits |= traits;
        r.has_missing |= lacks_values;
        r.has_droppable |= is_unusable(traits) && !is_y(&r, j);
        r.has_lists |= (traits & CB_CELL_LIST) != 0;
        if ((lacks_values || is_unusable(traits)) && r.faulty++ < MOST_DESCRIBED) {
            describe(&r, j, traits);
        }
        *(is_y(&r, j) ? &r.has_class_names : &r.has_encodable) |= has_categories(&r, j);
    }
    if (r.faulty > 0) {
        return refuse(&r, sure_line);
    }
    note_spellings(source, all_traits);
    return CB_OK;
}
