/* What "the same experiment" means. Both results have a say: a key that only one has is compared
 * too, and where one lacks it, it has its default there. So a new option changes nothing for the
 * archives from before it. Local. */
#ifndef CB_SESSION_SAME_EXPERIMENT_H
#define CB_SESSION_SAME_EXPERIMENT_H

#include "options/options.h"

/* Empty, or such as "--center is on in the first and off in the second". */
typedef struct cb_differences {
    char text[CB_MESSAGE_SIZE / 2];
    cb_node *list; /* private */
} cb_differences;

/* Fills a new result's `options`, with `defaults` naming the settings that the data will decide. */
void cb_record_options(const cb_options *options, cb_node *recorded);

/* Takes into a resumed result's `options` those that may differ from try to try. */
void cb_renew_options(const cb_options *options, cb_node *recorded);

/* Of two `options` objects of one command: all that shapes the result, apart from the data. */
cb_differences cb_compare_settings(cb_command command, const cb_node *first, const cb_node *second);

/* Of the `data` and `options` objects of any two commands: the system, and how it is sampled. */
cb_differences cb_compare_problems(const cb_node *first_data, const cb_node *first_options,
                                   const cb_node *second_data, const cb_node *second_options);

/* Adds to `list` an item with the `key` of a difference, and its `first` and `second` values. */
void cb_add_difference(cb_node *list, const char *key, const cb_node *first, const cb_node *second);

/* Of two results: each adds to `list` what differs. Sources, and options that choose among
 * their values, count only where the rows differ. */
void cb_list_data_differences(const cb_node *first, const cb_node *second, cb_node *list);
void cb_list_option_differences(const cb_node *first, const cb_node *second, cb_node *list);

#endif
