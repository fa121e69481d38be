/* The names of the commands. Nothing here is collective. */
#ifndef CB_OPTIONS_COMMAND_H
#define CB_OPTIONS_COMMAND_H

#include <stdbool.h>

typedef enum cb_command {
    CB_COMMAND_STATS,
    CB_COMMAND_RUN,
    CB_COMMAND_PREDICT,
    CB_COMMAND_SWEEP,
    CB_COMMAND_SCALE,
    CB_COMMAND_PLAN,
    CB_COMMAND_STUDY,
    CB_COMMAND_SHOW,
    CB_COMMAND_LIST,
    CB_COMMAND_DIFF,
    CB_COMMANDS
} cb_command;

const char *cb_command_name(cb_command command);

/* CB_COMMANDS if there is none of that name. */
cb_command cb_command_called(const char *name);

typedef struct cb_command_names {
    char text[96];
} cb_command_names;

/* "run, predict and sweep", from a bit for each. */
cb_command_names cb_name_commands(unsigned commands);

/* The others only read archives. */
static inline bool cb_takes_data(cb_command command) {
    return command < CB_COMMAND_PLAN || command == CB_COMMAND_STUDY;
}

#endif
