/* A tree travels as one run of bytes: each node's head, then its texts, values or children. */
#include "base/collective.h"
#include "base/memory.h"

#include <string.h>

typedef struct node_head {
    cb_kind kind;
    bool archive_only;
    size_t count;
    size_t columns;
    int64_t integer;
    double real;
} node_head;

/* Without `bytes`, packing only measures. */
typedef struct parcel {
    char *bytes;
    size_t used;
} parcel;

/* Pieces start on multiples of 8, so that they can be read where they lie. */
static const void *next_piece(parcel *in, size_t size) {
    const void *piece = in->bytes == NULL ? NULL : in->bytes + in->used;
    in->used += (size + 7) / 8 * 8;
    return piece;
}

static void pack_bytes(parcel *out, const void *bytes, size_t size) {
    if (out->bytes != NULL) {
        memcpy(out->bytes + out->used, bytes, size);
    }
    next_piece(out, size);
}

static void pack_text(parcel *out, const char *text) {
    text = text == NULL ? "" : text;
    pack_bytes(out, text, strlen(text) + 1);
}

static const char *unpack_text(parcel *in) {
    return next_piece(in, strlen(in->bytes + in->used) + 1);
}

static void pack_node(parcel *out, const cb_node *node) {
    const node_head head = {node->kind,    node->archive_only, node->count,
                            node->columns, node->integer,      node->real};
    pack_bytes(out, &head, sizeof head);
    pack_text(out, node->key);
    pack_text(out, node->kind == CB_TEXT ? node->text : node->description);
    if (node->kind == CB_INTS || node->kind == CB_REALS) {
        pack_bytes(out, node->reals, node->count * sizeof(double));
        return;
    }
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == CB_TEXTS) {
            pack_text(out, node->texts[i]);
        } else {
            pack_node(out, node->children[i]);
        }
    }
}

/* Fills `node` as a view of the parcel, with its arrays of pointers in `pool`. */
static void view_node(parcel *in, cb_node *node, cb_pool *pool) {
    const node_head *head = next_piece(in, sizeof *head);
    *node = (cb_node){.kind = head->kind,
                      .archive_only = head->archive_only,
                      .count = head->count,
                      .columns = head->columns,
                      .integer = head->integer};
    node->key = (char *)unpack_text(in);
    node->description = (char *)unpack_text(in);
    if (node->kind == CB_REAL) {
        node->real = head->real;
    } else if (node->kind == CB_TEXT) {
        node->text = node->description;
    } else if (node->kind == CB_INTS || node->kind == CB_REALS) {
        node->reals = (double *)next_piece(in, node->count * sizeof(double));
    } else if (node->kind == CB_TEXTS) {
        node->texts = CB_TAKE(pool, char *, node->count);
        for (size_t i = 0; !pool->failed && i < node->count; i++) {
            node->texts[i] = (char *)unpack_text(in);
        }
    } else if (node->kind == CB_OBJECT || node->kind == CB_LIST) {
        node->children = CB_TAKE(pool, cb_node *, node->count);
        cb_node *children = CB_TAKE(pool, cb_node, node->count);
        for (size_t i = 0; !pool->failed && i < node->count; i++) {
            node->children[i] = &children[i];
            view_node(in, &children[i], pool);
        }
    }
}

static cb_status unpack(cb_context *context, char *bytes, cb_pool *pool, cb_node **tree) {
    cb_node view;
    view_node(&(parcel){.bytes = bytes}, &view, pool);
    *tree = pool->failed ? NULL : cb_tree_copy(&view);
    if (cb_tree_failed(*tree)) {
        return cb_fail(context, CB_ERROR_MACHINE, "out of memory for a copy of the results");
    }
    return CB_OK;
}

cb_status cb_broadcast_tree(cb_context *context, cb_node **tree) {
    parcel measured = {0};
    if (context->rank != 0) {
        cb_tree_free(tree);
    } else if (*tree != NULL && context->ranks > 1) {
        pack_node(&measured, *tree);
    }
    cb_broadcast(context, &measured.used, sizeof measured.used);
    if (measured.used == 0) {
        return CB_OK;
    }
    cb_pool pool = {0};
    char *bytes = CB_TAKE(&pool, char, measured.used);
    cb_status status = cb_pool_agree(context, &pool, "a copy of the results");
    if (status == CB_OK) {
        if (*tree != NULL) {
            pack_node(&(parcel){.bytes = bytes}, *tree);
        }
        cb_broadcast(context, bytes, measured.used);
        status = cb_agree(context, *tree != NULL ? CB_OK : unpack(context, bytes, &pool, tree));
    }
    cb_pool_release(&pool);
    return status;
}
