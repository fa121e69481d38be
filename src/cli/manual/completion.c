#include "cli/manual/manual.h"
#include "cli/options/table.h"

#include <stdio.h>

static void print_words_of_value(const cb_option *option) {
    if (option->kind == CB_VALUE_ALPHAS) {
        fputs("safe article best", stdout);
    }
    for (const char *letter = option->value; option->kind == CB_VALUE_CHOICE && *letter != '\0';
         letter++) {
        putchar(*letter == '|' ? ' ' : *letter);
    }
}

static void print_command(cb_command command) {
    printf("    %s)\n        options='--help", cb_command_name(command));
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        if (cb_takes(command, option)) {
            printf(" --%s", option->name);
        }
    }
    puts("'\n        case $previous in");
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        const bool takes_file = option->kind == CB_VALUE_FILE || option->kind == CB_VALUE_FILES;
        if (cb_takes(command, option) && option->value != NULL && !takes_file) {
            printf("        --%s) words='", option->name);
            print_words_of_value(option);
            puts("' ;;");
        }
    }
    puts("        esac\n        ;;");
}

void cb_print_completion(void) {
    puts("# shellcheck shell=bash\n"
         "# Bash completion for critbatch, generated from its option table.\n"
         "_critbatch() {\n"
         "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
         "    local options='' words=FILES\n"
         "    if [[ $current == = ]]; then # bash cuts --option=value into three words\n"
         "        current=''\n"
         "    elif [[ $previous == = ]]; then\n"
         "        previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    fi\n"
         "    case ${COMP_WORDS[1]} in");
    for (cb_command command = 0; command <= CB_COMMAND_SHOW; command++) {
        print_command(command);
    }
    fputs("    esac\n"
          "    if ((COMP_CWORD == 1)); then\n"
          "        words='--help --version",
          stdout);
    for (cb_command command = 0; command <= CB_COMMAND_SHOW; command++) {
        printf(" %s", cb_command_name(command));
    }
    puts("'\n"
         "    elif [[ $words == FILES && $current == -* ]]; then\n"
         "        words=$options\n"
         "    fi\n"
         "    COMPREPLY=()\n"
         "    if [[ $words == FILES ]]; then\n"
         "        compopt -o default 2>/dev/null\n"
         "    else\n"
         "        mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
         "    fi\n"
         "    return 0\n"
         "}\n"
         "complete -F _critbatch critbatch");
}
