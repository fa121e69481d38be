/* From recorded options back to text. Local. */
#ifndef CB_OPTIONS_WRITE_BACK_H
#define CB_OPTIONS_WRITE_BACK_H

#include "options/table.h"

#include <stdio.h>

/* A setting as the user gave it, where `recorded` has it as it took effect. */
const cb_node *cb_as_given(const cb_node *recorded, const char *key);

/* Adds a recorded value to `text` as a user would type it, with the items of a list parted by
 * commas. Numbers read back exactly. */
void cb_append_value(char *text, size_t size, const cb_node *value);

/* Writes the shell words that give an option the value that it has in `record`, each after
 * `before`; none if it is off or null. A relative path is made to start from `directory`. False if
 * memory is short. */
bool cb_write_option(FILE *stream, const char *before, const cb_option *option,
                     const cb_node *record, const char *directory);

/* The same for a command's operands: files, or a generator, which may have a path in a field. */
bool cb_write_sources(FILE *stream, const char *before, const cb_node *sources, bool is_generator,
                      const char *directory);

#endif
