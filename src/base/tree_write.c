/* The functions of tree.h that make and change a tree. */
#include "base/tree.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool has_children(const cb_node *node) {
    return node != NULL && (node->kind == CB_OBJECT || node->kind == CB_LIST);
}

static void *mark_failed(cb_node *node) {
    for (; node != NULL; node = node->parent) {
        node->failed = true;
    }
    return NULL;
}

static char *copy_text(cb_node *owner, const char *text) {
    char *copy = strdup(text);
    return copy != NULL ? copy : mark_failed(owner);
}

static void clear_value(cb_node *node) {
    for (size_t i = 0; i < node->count; i++) {
        if (has_children(node)) {
            cb_tree_free(&node->children[i]);
        } else if (node->kind == CB_TEXTS) {
            free(node->texts[i]);
        }
    }
    if (node->kind >= CB_TEXT) {
        free(node->text); /* the pointers share their storage */
    }
    free(node->description);
    *node = (cb_node){.key = node->key, .parent = node->parent};
}

cb_node *cb_tree_new(cb_kind kind) {
    cb_node *node = calloc(1, sizeof *node);
    if (node != NULL) {
        node->kind = kind;
    }
    return node;
}

void cb_tree_free(cb_node **tree) {
    if (*tree != NULL) {
        clear_value(*tree);
        free((*tree)->key);
        free(*tree);
        *tree = NULL;
    }
}

bool cb_tree_failed(const cb_node *tree) {
    return tree == NULL || tree->failed;
}

static cb_node *add_child(cb_node *parent, const char *key) {
    cb_node **children = realloc(parent->children, (parent->count + 1) * sizeof(cb_node *));
    if (children == NULL) {
        return mark_failed(parent);
    }
    parent->children = children;
    cb_node *child = cb_tree_new(CB_NULL);
    if (child == NULL || (key != NULL && (child->key = strdup(key)) == NULL)) {
        free(child);
        return mark_failed(parent);
    }
    child->parent = parent;
    children[parent->count++] = child;
    return child;
}

static cb_node *put(cb_node *object, const char *key, cb_kind kind) {
    if (object == NULL || object->kind != CB_OBJECT) {
        return NULL;
    }
    cb_node *node = cb_get(object, key);
    if (node == NULL && (node = add_child(object, key)) == NULL) {
        return NULL;
    }
    clear_value(node);
    node->kind = kind;
    return node;
}

cb_node *cb_put_null(cb_node *object, const char *key) {
    return put(object, key, CB_NULL);
}

static cb_node *put_integer(cb_node *object, const char *key, cb_kind kind, int64_t value) {
    cb_node *node = put(object, key, kind);
    if (node != NULL) {
        node->integer = value;
    }
    return node;
}

cb_node *cb_put_bool(cb_node *object, const char *key, bool value) {
    return put_integer(object, key, CB_BOOL, value);
}

cb_node *cb_put_int(cb_node *object, const char *key, int64_t value) {
    return put_integer(object, key, CB_INT, value);
}

cb_node *cb_put_real(cb_node *object, const char *key, double value) {
    cb_node *node = cb_put_null(object, key);
    if (node != NULL && isfinite(value)) {
        node->kind = CB_REAL;
        node->real = value;
    }
    return node;
}

cb_node *cb_put_text(cb_node *object, const char *key, const char *value) {
    cb_node *node = cb_put_null(object, key);
    if (node != NULL && value != NULL && (node->text = copy_text(node, value)) != NULL) {
        node->kind = CB_TEXT;
    }
    return node;
}

cb_node *cb_put_object(cb_node *object, const char *key) {
    return put(object, key, CB_OBJECT);
}

cb_node *cb_put_list(cb_node *object, const char *key) {
    return put(object, key, CB_LIST);
}

static cb_node *put_array(cb_node *object, const char *key, cb_kind kind, const void *values,
                          size_t count, const char *description) {
    const size_t size = kind == CB_TEXTS ? sizeof(char *) : sizeof(double);
    cb_node *node = cb_put_null(object, key);
    if (node == NULL) {
        return NULL;
    }
    if ((node->description = copy_text(node, description)) == NULL ||
        (node->text = calloc(count + 1, size)) == NULL) {
        return mark_failed(node);
    }
    if (values != NULL) {
        memcpy(node->text, values, count * size);
    }
    node->kind = kind;
    node->count = count;
    return node;
}

cb_node *cb_put_ints(cb_node *object, const char *key, const int64_t *values, size_t count,
                     const char *description) {
    return put_array(object, key, CB_INTS, values, count, description);
}

cb_node *cb_put_reals(cb_node *object, const char *key, const double *values, size_t count,
                      const char *description) {
    return put_array(object, key, CB_REALS, values, count, description);
}

cb_node *cb_put_matrix(cb_node *object, const char *key, const double *values, size_t rows,
                       size_t columns, const char *description) {
    cb_node *node = cb_put_reals(object, key, values, rows * columns, description);
    if (node != NULL) {
        node->columns = columns;
    }
    return node;
}

cb_node *cb_put_texts(cb_node *object, const char *key, const char *const *values, size_t count,
                      const char *description) {
    cb_node *node = put_array(object, key, CB_TEXTS, NULL, count, description);
    for (size_t i = 0; node != NULL && i < count; i++) {
        if ((node->texts[i] = copy_text(node, values[i])) == NULL) {
            node->count = i;
            return NULL;
        }
    }
    return node;
}

static cb_node *copy_children(cb_node *copy, const cb_node *source) {
    if (source->kind == CB_OBJECT) {
        cb_put_all(copy, source);
    }
    for (size_t i = 0; source->kind == CB_LIST && i < source->count; i++) {
        cb_put_all(cb_append(copy), source->children[i]);
    }
    return copy;
}

static cb_node *put_value_of(cb_node *object, const char *key, const cb_node *value) {
    switch (value->kind) {
    case CB_REAL:
        return cb_put_real(object, key, value->real);
    case CB_TEXT:
        return cb_put_text(object, key, value->text);
    case CB_INTS:
    case CB_REALS:
        return put_array(object, key, value->kind, value->text, value->count, value->description);
    case CB_TEXTS:
        return cb_put_texts(object, key, (const char *const *)value->texts, value->count,
                            value->description);
    case CB_OBJECT:
    case CB_LIST:
        return copy_children(put(object, key, value->kind), value);
    default:
        return put_integer(object, key, value->kind, value->integer);
    }
}

cb_node *cb_put_copy(cb_node *object, const char *key, const cb_node *value) {
    if (value == NULL) {
        return cb_put_null(object, key);
    }
    cb_node *node = put_value_of(object, key, value);
    if (node != NULL) {
        node->columns = value->columns;
        node->archive_only = value->archive_only;
    }
    return value->failed ? mark_failed(object) : node;
}

void cb_put_all(cb_node *object, const cb_node *source) {
    for (size_t i = 0; source != NULL && source->kind == CB_OBJECT && i < source->count; i++) {
        cb_put_copy(object, source->children[i]->key, source->children[i]);
    }
}

cb_node *cb_tree_copy(const cb_node *node) {
    return has_children(node) ? copy_children(cb_tree_new(node->kind), node) : NULL;
}

cb_node *cb_append(cb_node *list) {
    cb_node *item = list != NULL && list->kind == CB_LIST ? add_child(list, NULL) : NULL;
    if (item != NULL) {
        item->kind = CB_OBJECT;
    }
    return item;
}

void cb_shorten(cb_node *vector, size_t count) {
    if (count < cb_count(vector) && (vector->kind == CB_INTS || vector->kind == CB_REALS)) {
        vector->count = count;
    }
}

void cb_remove_last(cb_node *list) {
    if (cb_count(list) > 0 && list->kind == CB_LIST) {
        cb_tree_free(&list->children[--list->count]);
    }
}

void cb_remove(cb_node *object, const char *key) {
    cb_node *node = cb_get(object, key);
    if (node == NULL) {
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < object->count; i++) {
        if (object->children[i] != node) {
            object->children[kept++] = object->children[i];
        }
    }
    object->count = kept;
    cb_tree_free(&node);
}

void cb_mark_archive_only(cb_node *node) {
    if (node != NULL) {
        node->archive_only = true;
    }
}

typedef struct item_order {
    int (*compare)(const cb_node *first, const cb_node *second);
} item_order;

static int compare_items(const void *first, const void *second, void *order) {
    return ((item_order *)order)->compare(*(cb_node *const *)first, *(cb_node *const *)second);
}

void cb_sort_list(cb_node *list, int (*compare)(const cb_node *first, const cb_node *second)) {
    if (cb_count(list) > 0 && list->kind == CB_LIST) {
        qsort_r(list->children, list->count, sizeof(cb_node *), compare_items,
                &(item_order){compare});
    }
}
