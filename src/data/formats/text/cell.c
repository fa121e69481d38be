#include "data/formats/text/cell.h"

#include "data/formats/text/number.h"

#include <math.h>

#define NO_BREAK_SPACE "\xC2\xA0"
#define MINUS_SIGN "\xE2\x88\x92"

enum {
    LONGEST_SPELLING = 120,
    SHORTEST_BARE_LIST = 5
};

typedef struct spelling {
    const char *text;
    unsigned traits;
} spelling;

bool cb_is_spreadsheet_error(cb_span cell) {
    static const char *const errors[] = {"#n/a",    "#na",    "#div/0!", "#value!",
                                         "#ref!",   "#name?", "#num!",   "#null!",
                                         "#spill!", "#calc!", "#nv",     "#wert!"};
    return cb_span_is_among(cell, errors, CB_LENGTH(errors));
}

/* Of a cell that has nothing else but punctuation and wrappers such as np.float64(); else 0. */
static size_t count_listed(cb_span cell) {
    static const char *const fillers[] = {"nan", "null", "none", "..."};
    size_t count = 0;
    for (const char *at = cell.at; at < cell.end; at += at < cell.end) {
        cb_span word = {at, at};
        while (at < cell.end && strchr("[](){},; \t\r\n", *at) == NULL) {
            word.end = ++at;
        }
        double value = 0;
        if (word.at == at || (at < cell.end && *at == '(') || cb_span_has(word, '=') ||
            cb_span_is_among(word, fillers, CB_LENGTH(fillers))) {
            continue;
        }
        if (cb_scan_number(word.at, at, '.', &value) != at) {
            return 0;
        }
        count++;
    }
    return count;
}

bool cb_is_list_of_numbers(cb_span cell, bool needs_brackets) {
    if (cell.at == cell.end) {
        return false;
    }
    /* Not an interval such as (0, 5] or [0, 5), nor a word with a number such as T(1). */
    const bool is_closed = cell.end[-1] == ')'   ? *cell.at != '['
                           : cell.end[-1] == ']' ? *cell.at == '['
                                                 : cell.end[-1] == '}';
    return is_closed ? count_listed(cell) > 1
                     : !needs_brackets && count_listed(cell) >= SHORTEST_BARE_LIST;
}

bool cb_is_missing_word(cb_span cell) {
    /* What pandas takes for missing, and the marks of ARFF, SAS and SQL. */
    static const char *const marks[] = {"NA",   "N/A",  "n/a",  "NaN", "nan", "<NA>",
                                        "null", "NULL", "None", "?",   ".",   "\\N"};
    for (size_t i = 0; i < CB_LENGTH(marks); i++) {
        if (cb_span_equal(cell, cb_span_of(marks[i]))) {
            return true;
        }
    }
    return cb_is_spreadsheet_error(cell);
}

static unsigned read_word(cb_span cell, double *value) {
    /* A lone dash is not here: in accounts it means zero. */
    static const char *const missing[] = {"na",   "n/a",  "n.a.", "nan", "-nan", "+nan",   "<na>",
                                          "null", "none", "?",    ".",   "\\n",  "missing"};
    if (cb_span_is(cell, "true") || cb_span_is(cell, "false")) {
        *value = cb_span_is(cell, "true");
        return CB_CELL_BOOLEAN;
    }
    if (cb_span_is_among(cell, missing, CB_LENGTH(missing)) || cb_is_spreadsheet_error(cell)) {
        return CB_CELL_NA;
    }
    cell.at += *cell.at == '-' || *cell.at == '+';
    return cb_span_is(cell, "inf") || cb_span_is(cell, "infinity") ? CB_CELL_INFINITE
                                                                   : CB_CELL_TEXT;
}

static cb_span trim_spaces(cb_span cell) {
    do {
        cell = cb_span_trim(cell);
    } while (cb_span_take_prefix(&cell, NO_BREAK_SPACE) ||
             cb_span_take_suffix(&cell, NO_BREAK_SPACE) ||
             cb_span_take_suffix(&cell, "\xE2\x80\xAF"));
    return cell;
}

/* Takes a percent or currency sign off either end, and gives its trait or 0. */
static unsigned take_unit(cb_span *cell) {
    static const spelling units[] = {{"%", CB_CELL_PERCENT},
                                     {"$", CB_CELL_DOLLARS},
                                     {"\xE2\x82\xAC", CB_CELL_EUROS},
                                     {"\xC2\xA3", CB_CELL_POUNDS},
                                     {"\xC2\xA5", CB_CELL_YEN}};
    for (size_t i = 0; i < CB_LENGTH(units); i++) {
        if (cb_span_take_suffix(cell, units[i].text) || cb_span_take_prefix(cell, units[i].text)) {
            *cell = trim_spaces(*cell);
            return units[i].traits;
        }
    }
    return 0;
}

/* Takes one sign off, in any of its forms, and gives -1, 1, or 0 for none. */
static int take_sign(cb_span *cell, unsigned *traits) {
    if (cb_span_take_prefix(cell, "+")) {
        return 1;
    }
    if (cb_span_take_prefix(cell, "-") || cb_span_take_prefix(cell, MINUS_SIGN) ||
        cb_span_take_prefix(cell, "\xE2\x80\x93")) {
        return -1;
    }
    if (cb_span_size(*cell) > 2 && *cell->at == '(' && cell->end[-1] == ')') {
        *cell = trim_spaces((cb_span){cell->at + 1, cell->end - 1});
    } else if (!cb_span_take_suffix(cell, "-")) {
        return 0;
    }
    *traits |= CB_CELL_ACCOUNTED;
    return -1;
}

static size_t leading_digits(cb_span text) {
    int64_t unused = 0;
    const char *after = cb_scan_count(text.at, text.end, &unused);
    return after != NULL ? (size_t)(after - text.at) : 0;
}

/* Moves the digits before the decimal mark to `out`, less their thousands separators, and gives
 * their count. A separator counts only between whole groups, and must be the same throughout. */
static size_t take_whole_part(cb_span *cell, char mark, char *out, unsigned *traits) {
    const char *const separators[] = {
        mark == '.' ? "," : ".", " ",           "'", NO_BREAK_SPACE, "\xE2\x80\xAF",
        "\xE2\x80\x89",          "\xE2\x80\x99"};
    size_t count = leading_digits(*cell);
    memcpy(out, cell->at, count);
    cell->at += count;
    if (count == 0 || count > 3 || out[0] == '0') {
        return count;
    }
    for (size_t i = 0; i < CB_LENGTH(separators) && count <= 3; i++) {
        cb_span rest = *cell;
        while (cb_span_take_prefix(&rest, separators[i]) && leading_digits(rest) == 3) {
            memcpy(out + count, rest.at, 3);
            count += 3;
            rest.at += 3;
            *cell = rest;
            *traits |= CB_CELL_GROUPED;
        }
    }
    return count;
}

/* The size of a number that has lost its sign and unit. It is written out plainly and then scanned,
 * so that 12.3% is the very double that 0.123 is. */
static bool read_size(cb_span cell, char mark, unsigned *traits, double *size) {
    char plain[LONGEST_SPELLING + sizeof "e-2"];
    if (cell.at == cell.end || !(cb_is_digit(*cell.at) || *cell.at == mark)) {
        return false;
    }
    char *end = plain + take_whole_part(&cell, mark, plain, traits);
    if (*traits & CB_CELL_GROUPED && cell.at < cell.end && *cell.at != mark) {
        return false;
    }
    while (cell.at < cell.end) {
        *end++ = (char)(cb_span_take_prefix(&cell, MINUS_SIGN) ? '-' : *cell.at++);
    }
    if (cb_scan_number(plain, end, mark, size) != end) {
        return false;
    }
    if (*traits & CB_CELL_PERCENT) {
        memcpy(end, "e-2", sizeof "e-2");
        if (cb_scan_number(plain, end + 3, mark, size) == end) {
            *size /= 100; /* it had an exponent already */
        }
    }
    return true;
}

static unsigned read_formatted_number(cb_span cell, char mark, double *value) {
    /* The sign may stand outside the unit or inside: -$5, $-5, ($5), $(5). */
    unsigned traits = 0;
    int sign = take_sign(&cell, &traits);
    const unsigned unit = take_unit(&cell);
    sign = sign != 0 ? sign : take_sign(&cell, &traits);
    traits |= unit != 0 ? unit : CB_CELL_UNITLESS;
    double size = 0;
    if (!read_size(cell, mark, &traits, &size)) {
        return CB_CELL_TEXT;
    }
    *value = sign < 0 ? -size : size;
    return traits;
}

unsigned cb_read_cell(cb_span cell, char mark, double *value) {
    unsigned traits = CB_CELL_UNITLESS;
    cell = cb_span_trim(cell);
    if (cb_scan_number(cell.at, cell.end, mark, value) != cell.end) {
        *value = NAN;
        cell = trim_spaces(cell);
        if (cell.at == cell.end) {
            return CB_CELL_EMPTY;
        }
        if (cb_span_size(cell) > LONGEST_SPELLING) {
            return CB_CELL_TEXT;
        }
        traits = read_formatted_number(cell, mark, value);
        traits = traits != CB_CELL_TEXT ? traits : read_word(cell, value);
    }
    if (isinf(*value)) {
        *value = NAN;
        return CB_CELL_INFINITE;
    }
    return traits;
}

unsigned cb_cell_traits(cb_span cell) {
    double value = 0;
    const unsigned traits = cb_read_cell(cell, '.', &value);
    return traits != CB_CELL_TEXT ? traits : cb_read_cell(cell, ',', &value);
}

bool cb_read_value(cb_lines *lines, cb_span word, double *value) {
    const unsigned traits = cb_read_cell(word, '.', value);
    if (traits == CB_CELL_UNITLESS) {
        return true;
    }
    if (traits == CB_CELL_NA) {
        return lines->source->drop_missing_rows ||
               cb_lines_refuse(lines,
                               "'%s' is a missing value; --missing drop-row leaves such rows out",
                               cb_span_excerpt(word).text);
    }
    if (traits == CB_CELL_EMPTY) {
        return cb_lines_refuse(lines, "a value is absent; is the file cut short?");
    }
    return cb_lines_refuse(lines, "'%s' is not a %snumber", cb_span_excerpt(word).text,
                           traits == CB_CELL_INFINITE ? "finite " : "");
}
