/* A method to and from its text, NAME[:FIELD=VALUE,...]. Local. */
#ifndef CB_METHODS_LABEL_H
#define CB_METHODS_LABEL_H

#include "base/context.h"
#include "methods/method.h"

/* The label of the default method, and of a run from before there were others. */
#define CB_DEFAULT_METHOD "sgd"

/* Refuses an unknown name, a bad field and fields that do not go together. Sets the label. */
cb_status cb_parse_method(cb_context *context, const char *text, cb_method *method);

/* Sets the label from the other members: the fields in a fixed order, less those that are at their
 * defaults. A number for beta always stays. */
void cb_label_method(cb_method *method);

typedef struct cb_label_prefix {
    char text[CB_LABEL_SIZE + 2];
} cb_label_prefix;

/* "momentum: ", to start a message about a method; empty for the default one. */
cb_label_prefix cb_prefix_for(const char *label);

/* Whether the method with this label grows its batch. */
bool cb_label_grows(const char *label);

/* Whether the field that `text` starts with, up to its =, may be a range of doublings. */
bool cb_field_takes_range(const char *text);

/* The label of a run, a sweep or a timing. An archive from before there were methods has none. */
const char *cb_label_in(const cb_node *item);

#endif
