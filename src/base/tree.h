/* The result tree. A command describes its result here once; JSON, HDF5 and the tables for people
 * only walk it. Nothing here is collective.
 *
 * Every function takes NULL for a node and then does nothing, or gives "absent". A failed
 * allocation marks the root, so a writer checks cb_tree_failed once instead of every call. */
#ifndef CB_BASE_TREE_H
#define CB_BASE_TREE_H

#include <critbatch/result.h>

/* Read the fields freely; change them only through the functions below. */
struct cb_node {
    cb_kind kind;
    char *key;         /* NULL for a root or an item of a list */
    char *description; /* of an array */
    bool archive_only; /* left out of JSON */
    bool failed;
    cb_node *parent;
    size_t count;   /* elements of an array, or children */
    size_t columns; /* of a row-major matrix; 0 for a vector */
    union {
        int64_t integer; /* CB_INT and CB_BOOL */
        double real;
        char *text;
        int64_t *integers;
        double *reals;
        char **texts;
        cb_node **children;
    };
};

/* Views of arrays that live elsewhere, mostly in a tree. */
typedef struct cb_integers {
    const int64_t *items;
    size_t count;
} cb_integers;

typedef struct cb_numbers {
    const double *items;
    size_t count;
} cb_numbers;

/* An empty CB_OBJECT or CB_LIST. */
cb_node *cb_tree_new(cb_kind kind);
cb_node *cb_tree_copy(const cb_node *node);
void cb_tree_free(cb_node **tree);
bool cb_tree_failed(const cb_node *tree);

/* The bytes of the numbers in a tree. */
double cb_tree_bytes(const cb_node *tree);

/* Whether two nodes hold the same values. A missing node equals a null one. */
bool cb_tree_equal(const cb_node *a, const cb_node *b);

/* Each sets `key` in `object` to a copy of the value and returns the new node. A key that is
 * already there keeps its place, and pointers into its old value die. */
cb_node *cb_put_null(cb_node *object, const char *key);
cb_node *cb_put_bool(cb_node *object, const char *key, bool value);
cb_node *cb_put_int(cb_node *object, const char *key, int64_t value);
cb_node *cb_put_real(cb_node *object, const char *key, double value);      /* null unless finite */
cb_node *cb_put_text(cb_node *object, const char *key, const char *value); /* null for NULL */
cb_node *cb_put_object(cb_node *object, const char *key);
cb_node *cb_put_list(cb_node *object, const char *key);
cb_node *cb_put_copy(cb_node *object, const char *key, const cb_node *value);

/* Numeric arrays may take NULL for `values`: they start as zeros for the caller to fill. */
cb_node *cb_put_ints(cb_node *object, const char *key, const int64_t *values, size_t count,
                     const char *description);
cb_node *cb_put_reals(cb_node *object, const char *key, const double *values, size_t count,
                      const char *description);
cb_node *cb_put_matrix(cb_node *object, const char *key, const double *values, size_t rows,
                       size_t columns, const char *description);
cb_node *cb_put_texts(cb_node *object, const char *key, const char *const *values, size_t count,
                      const char *description);

/* Copies every key of `source` into `object`. */
void cb_put_all(cb_node *object, const cb_node *source);

/* Adds an empty object to a list. */
cb_node *cb_append(cb_node *list);

/* Keeps the first `count` elements of a numeric vector. */
void cb_shorten(cb_node *vector, size_t count);

void cb_sort_list(cb_node *list, int (*compare)(const cb_node *first, const cb_node *second));

void cb_remove(cb_node *object, const char *key);
void cb_remove_last(cb_node *list);
void cb_mark_archive_only(cb_node *node);

cb_node *cb_get(const cb_node *object, const char *key);
cb_node *cb_item(const cb_node *list, size_t index);
size_t cb_count(const cb_node *node);

/* Where the key is missing, null or of another kind these give false, 0, NAN, "" and NULL. */
bool cb_get_bool(const cb_node *object, const char *key);
int64_t cb_get_int(const cb_node *object, const char *key);
double cb_get_real(const cb_node *object, const char *key); /* takes a CB_INT too */
const char *cb_get_text(const cb_node *object, const char *key);

/* The array's values, or NULL unless there are exactly `count`. */
const int64_t *cb_get_ints(const cb_node *object, const char *key, size_t count);
const double *cb_get_reals(const cb_node *object, const char *key, size_t count);

/* Whether `key` is the text `value`. */
bool cb_has_text(const cb_node *object, const char *key, const char *value);

#endif
