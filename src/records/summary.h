/* The few facts by which an archive can be found again. Local. */
#ifndef CB_RECORDS_SUMMARY_H
#define CB_RECORDS_SUMMARY_H

#include "archive/archive.h"

/* The entries that a summary is made from. */
cb_entry_filter cb_is_for_summary;

/* Adds to `summary` the dates, command, status, data, methods, answer and tags of `result`. */
void cb_summarize_result(const cb_node *result, cb_node *summary);

#endif
