/* The result of a command: the tree that `--json` prints and an archive holds. Nothing here is
 * collective.
 *
 * A path leads from a node through keys and list positions, as in "sweeps/0/points/3/alpha"; ""
 * is the node itself. Every function takes NULL for a node. Nodes, texts and arrays live as long
 * as their result. */
#ifndef CRITBATCH_RESULT_H
#define CRITBATCH_RESULT_H

#include <critbatch/export.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct cb_result cb_result;
typedef struct cb_node cb_node;

typedef enum cb_kind {
    CB_NULL,
    CB_BOOL,
    CB_INT,
    CB_REAL, /* always finite */
    CB_TEXT,
    CB_INTS,
    CB_REALS, /* a vector or a matrix; may hold NAN and infinities */
    CB_TEXTS,
    CB_OBJECT,
    CB_LIST /* of objects */
} cb_kind;

/* The root, or NULL after a failure. */
CB_API const cb_node *cb_result_tree(const cb_result *result);

/* The root, where the only failure was that the last commit or the job script could not be
 * written. Otherwise NULL. */
CB_API const cb_node *cb_result_unsaved_tree(const cb_result *result);

/* Why the command failed or stopped; empty if it did neither. */
CB_API const char *cb_result_message(const cb_result *result);

/* Clears the handle; harmless a second time. */
CB_API void cb_result_destroy(cb_result **result);

/* NULL where the path leads nowhere. */
CB_API const cb_node *cb_node_find(const cb_node *node, const char *path);

/* Where the value is missing, null or of another kind these give false, 0, NAN and "". */
CB_API bool cb_node_bool(const cb_node *node, const char *path);
CB_API int64_t cb_node_int(const cb_node *node, const char *path);
CB_API double cb_node_real(const cb_node *node, const char *path); /* takes a CB_INT too */
CB_API const char *cb_node_text(const cb_node *node, const char *path);

/* The elements of an array, or the children of an object or a list; else 0. */
CB_API size_t cb_node_count(const cb_node *node, const char *path);

/* The cb_node_count values of an array of that kind; else NULL. */
CB_API const int64_t *cb_node_ints(const cb_node *node, const char *path);
CB_API const double *cb_node_reals(const cb_node *node, const char *path);
CB_API const char *const *cb_node_texts(const cb_node *node, const char *path);

/* The rest are for walking a tree without knowing its keys. */

CB_API cb_kind cb_node_kind(const cb_node *node);
CB_API const cb_node *cb_node_child(const cb_node *node, size_t index);
CB_API const cb_node *cb_node_parent(const cb_node *node);

/* "" for a root or an item of a list. */
CB_API const char *cb_node_key(const cb_node *node);

/* Of a matrix, whose values come row after row; 0 for a vector. */
CB_API size_t cb_node_columns(const cb_node *node);

/* Whether `--json` leaves it out, as it does each repeat's trajectory. */
CB_API bool cb_node_is_archive_only(const cb_node *node);

#endif
