/* The tree in an open archive. It follows the outline, so what users have added is passed over. */
#include "archive/layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST = 32
};

typedef struct entry {
    long depth;
    cb_kind kind;
    bool archive_only;
    const char *key;
} entry;

typedef struct decoder {
    cb_value_types types;
    cb_entry_filter *wanted;
    const cb_node *outline;
    size_t next_line;
    const char *key; /* the last that was looked for */
    uint64_t text_sum;
} decoder;

bool cb_read_attribute(hid_t owner, const char *name, hid_t type, void *value) {
    const hid_t attribute = H5Aopen(owner, name, H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute);
    const bool read =
        H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, type, value) >= 0;
    H5Sclose(space);
    H5Aclose(attribute);
    return read;
}

/* HDF5 may give NULL for an empty string. */
static const char *counted(decoder *from, const char *text) {
    text = text == NULL ? "" : text;
    from->text_sum += cb_text_hash(text);
    return text;
}

static cb_node *read_scalar(decoder *from, hid_t group, const entry *wanted, cb_node *parent) {
    union {
        int8_t boolean;
        int64_t integer;
        double real;
        char *text;
    } value = {.integer = 0};
    if (!cb_read_attribute(group, wanted->key, cb_value_type(&from->types, wanted->kind), &value)) {
        return NULL;
    }
    switch (wanted->kind) {
    case CB_BOOL:
        return cb_put_bool(parent, wanted->key, value.boolean != 0);
    case CB_INT:
        return cb_put_int(parent, wanted->key, value.integer);
    case CB_REAL:
        return cb_put_real(parent, wanted->key, value.real);
    default: {
        cb_node *node = cb_put_text(parent, wanted->key, counted(from, value.text));
        H5free_memory(value.text);
        return node;
    }
    }
}

static bool read_values(const decoder *from, hid_t dataset, cb_kind kind, void *values) {
    const hid_t type = cb_value_type(&from->types, kind);
    return H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
}

static cb_node *read_texts(decoder *from, hid_t dataset, size_t count, const char *description,
                           const char *key, cb_node *parent) {
    char **stored = calloc(count + 1, sizeof *stored);
    const char **texts = calloc(count + 1, sizeof *texts);
    cb_node *node = NULL;
    if (stored != NULL && texts != NULL && read_values(from, dataset, CB_TEXTS, stored)) {
        for (size_t i = 0; i < count; i++) {
            texts[i] = counted(from, stored[i]);
        }
        node = cb_put_texts(parent, key, texts, count, description);
        for (size_t i = 0; i < count; i++) {
            H5free_memory(stored[i]);
        }
    }
    free(texts);
    free(stored);
    return node;
}

static cb_node *read_elements(decoder *from, hid_t dataset, const char *description,
                              const entry *wanted, cb_node *parent) {
    const hid_t space = H5Dget_space(dataset);
    hsize_t shape[H5S_MAX_RANK] = {0};
    const int dimensions = H5Sget_simple_extent_dims(space, shape, NULL);
    H5Sclose(space);

    cb_node *node = NULL;
    if (dimensions == 1 && wanted->kind == CB_TEXTS) {
        return read_texts(from, dataset, shape[0], description, wanted->key, parent);
    }
    if (dimensions == 1 && wanted->kind == CB_INTS) {
        node = cb_put_ints(parent, wanted->key, NULL, shape[0], description);
    } else if (dimensions == 1) {
        node = cb_put_reals(parent, wanted->key, NULL, shape[0], description);
    } else if (dimensions == 2 && wanted->kind == CB_REALS) {
        node = cb_put_matrix(parent, wanted->key, NULL, shape[0], shape[1], description);
    }
    return node != NULL && read_values(from, dataset, node->kind, node->reals) ? node : NULL;
}

static cb_node *read_array(decoder *from, hid_t group, const entry *wanted, cb_node *parent) {
    const hid_t dataset = H5Dopen2(group, wanted->key, H5P_DEFAULT);
    char *description = NULL;
    cb_node *node = NULL;
    if (cb_read_attribute(dataset, CB_DESCRIPTION_KEY, from->types.text, &description)) {
        node = read_elements(from, dataset, counted(from, description), wanted, parent);
    }
    H5free_memory(description);
    H5Dclose(dataset);
    return node;
}

static bool read_children(decoder *from, hid_t group, long depth, cb_node *parent);

static cb_node *read_group(decoder *from, hid_t above, const entry *wanted, cb_node *parent) {
    cb_node *node = parent->kind == CB_LIST   ? cb_append(parent)
                    : wanted->kind == CB_LIST ? cb_put_list(parent, wanted->key)
                                              : cb_put_object(parent, wanted->key);
    const hid_t group = H5Gopen2(above, wanted->key, H5P_DEFAULT);
    const bool read = node != NULL && group >= 0 && wanted->depth < DEEPEST &&
                      read_children(from, group, wanted->depth + 1, node);
    H5Gclose(group);
    return read ? node : NULL;
}

static cb_node *read_node(decoder *from, hid_t group, const entry *wanted, cb_node *parent) {
    from->key = wanted->key;
    switch (wanted->kind) {
    case CB_NULL:
        return cb_put_null(parent, wanted->key);
    case CB_INTS:
    case CB_REALS:
    case CB_TEXTS:
        return read_array(from, group, wanted, parent);
    case CB_OBJECT:
    case CB_LIST:
        return read_group(from, group, wanted, parent);
    default:
        return read_scalar(from, group, wanted, parent);
    }
}

static bool parse_entry(const char *line, entry *parsed) {
    char *word = NULL;
    parsed->depth = strtol(line, &word, 10);
    word += strspn(word, " ");
    const size_t length = strcspn(word, "* ");
    parsed->archive_only = word[length] == '*';
    const char *gap = word + length + parsed->archive_only;
    parsed->key = gap + 1;
    for (parsed->kind = CB_NULL; parsed->kind <= CB_LIST; parsed->kind++) {
        const char *known = cb_kind_word(parsed->kind);
        if (strlen(known) == length && strncmp(known, word, length) == 0) {
            return *gap == ' ';
        }
    }
    return false;
}

static void skip_children(decoder *from, long depth) {
    while (from->next_line < from->outline->count &&
           strtol(from->outline->texts[from->next_line], NULL, 10) > depth) {
        from->next_line++;
    }
}

static bool read_children(decoder *from, hid_t group, long depth, cb_node *parent) {
    while (from->next_line < from->outline->count) {
        entry next;
        if (!parse_entry(from->outline->texts[from->next_line], &next) || next.depth > depth) {
            from->key = CB_OUTLINE_KEY;
            return false;
        }
        if (next.depth < depth) {
            break;
        }
        from->next_line++;
        if (from->wanted != NULL && !from->wanted(parent, next.key)) {
            skip_children(from, depth);
            continue;
        }
        cb_node *node = read_node(from, group, &next, parent);
        if (node == NULL) {
            return false;
        }
        if (next.archive_only) {
            cb_mark_archive_only(node);
        }
    }
    return true;
}

bool cb_decode_tree(hid_t file, cb_entry_filter *wanted, cb_node *tree, uint64_t *text_sum,
                    char *place, size_t place_size) {
    decoder from = {.types = cb_value_types_open(), .wanted = wanted, .key = CB_OUTLINE_KEY};
    cb_node *holder = cb_tree_new(CB_OBJECT);
    from.outline = read_array(&from, file, &(entry){.kind = CB_TEXTS, .key = from.key}, holder);
    const bool read = from.outline != NULL && read_children(&from, file, 0, tree);
    *text_sum = from.text_sum;
    snprintf(place, place_size, "%s", from.key);
    cb_tree_free(&holder);
    cb_value_types_close(&from.types);
    return read;
}
