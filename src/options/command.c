#include "options/command.h"

#include "util/text.h"

#include <string.h>

const char *cb_command_name(cb_command command) {
    static const char *const names[CB_COMMANDS] = {"stats", "run",   "predict", "sweep", "scale",
                                                   "plan",  "study", "show",    "list",  "diff"};
    return names[command];
}

cb_command cb_command_called(const char *name) {
    cb_command command = 0;
    while (command < CB_COMMANDS && strcmp(name, cb_command_name(command)) != 0) {
        command++;
    }
    return command;
}

cb_command_names cb_name_commands(unsigned commands) {
    cb_command_names names = {""};
    for (cb_command command = 0; commands != 0; command++, commands >>= 1) {
        if ((commands & 1) != 0) {
            const char *joint = names.text[0] == '\0' ? "" : commands == 1 ? " and " : ", ";
            cb_text_append(names.text, sizeof names.text, "%s%s", joint, cb_command_name(command));
        }
    }
    return names;
}
