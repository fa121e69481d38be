/* `diff`: the causes in full, and then the first of their effects. */
#include "cli/print/page.h"
#include "cli/print/parts.h"

#include <inttypes.h>

enum {
    INDENT = 10,
    MOST_RESULTS_SHOWN = 10
};

typedef struct words {
    char text[1024];
} words;

#define ADD(to, ...) cb_text_append((to)->text, sizeof(to)->text, __VA_ARGS__)

static void add_items(words *to, const cb_node *array) {
    for (size_t i = 0; i < cb_node_count(array, ""); i++) {
        if (cb_node_kind(array) == CB_INTS) {
            ADD(to, "%s%" PRId64, i > 0 ? "," : "", cb_node_ints(array, "")[i]);
        } else if (cb_node_kind(array) == CB_REALS) {
            ADD(to, "%s%.8g", i > 0 ? "," : "", cb_node_reals(array, "")[i]);
        } else if (cb_node_kind(array) == CB_TEXTS) {
            ADD(to, "%s%s", i > 0 ? " " : "", cb_node_texts(array, "")[i]);
        }
    }
}

static words value_of(const cb_node *difference, const char *side) {
    const cb_node *value = cb_node_find(difference, side);
    const bool is_option = cb_node_text(difference, "key")[0] == '-';
    words said = {""};
    switch (cb_node_kind(value)) {
    case CB_NULL:
        ADD(&said, "%s", is_option ? "not given" : "none");
        break;
    case CB_BOOL:
        ADD(&said, "%s", cb_node_bool(value, "") ? "on" : "off");
        break;
    case CB_INT:
        ADD(&said, "%" PRId64, cb_node_int(value, ""));
        break;
    case CB_REAL:
        ADD(&said, "%.8g", cb_node_real(value, ""));
        break;
    case CB_TEXT:
        ADD(&said, "%s", cb_node_text(value, ""));
        break;
    default:
        add_items(&said, value);
    }
    return said;
}

static void print_part(const char *label, const cb_node *differences, size_t most) {
    const size_t count = cb_node_count(differences, "");
    if (count == 0) {
        cb_print_hanging(label, INDENT, "the same");
    }
    for (size_t i = 0; i < count && i < most; i++) {
        const cb_node *difference = cb_node_child(differences, i);
        cb_print_hanging(i == 0 ? label : "", INDENT, "%s: %s | %s",
                         cb_node_text(difference, "key"), value_of(difference, "first").text,
                         value_of(difference, "second").text);
    }
    if (count > most) {
        cb_print_hanging("", INDENT, "and %zu more, which --json lists", count - most);
    }
}

void cb_print_diff(const cb_node *result) {
    if (cb_node_bool(result, "same")) {
        return;
    }
    const char *const *paths = cb_node_texts(result, "archives");
    cb_print_hanging("Archives", INDENT, "%s | %s", paths[0], paths[1]);
    print_part("Data", cb_node_find(result, "data"), SIZE_MAX);
    print_part("Options", cb_node_find(result, "options"), SIZE_MAX);
    print_part("Results", cb_node_find(result, "results"), MOST_RESULTS_SHOWN);
}
