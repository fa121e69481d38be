/* The job scripts read this help, to learn the launcher and which options take a value. */
#include "cli/help.h"

#include "cli/print/page.h"
#include "util/slurm_plugin.h"

#include <stdio.h>
#include <string.h>

enum {
    COMMAND_INDENT = 12,
    OPTION_INDENT = 28,
    TERM_INDENT = 6
};

static void print_example(const cb_example *example) {
    printf("  # %s\n  %s\n", example->purpose, example->line);
}

void cb_print_help(void) {
    printf("critbatch finds %s.\n\n", cb_program_summary);
    puts("Usage: [mpirun -n RANKS | " CB_SRUN "] critbatch COMMAND ... [OPTIONS]\n"
         "       critbatch COMMAND --help\n"
         "       critbatch --version\n\n"
         "Commands:");
    for (const cb_command_guide *command = cb_command_guides; command->name != NULL; command++) {
        printf("  %-*s%s\n", COMMAND_INDENT - 2, command->name, command->summary);
    }
    puts("\nExamples:");
    static const char *const shown[] = {"study", "run", "list"};
    for (size_t i = 0; i < CB_LENGTH(shown); i++) {
        print_example(&cb_guide_to(shown[i])->examples[0]);
    }
    putchar('\n');
    puts("Exit status:");
    for (const cb_paragraph *status = cb_exit_status_guide; status->term != NULL; status++) {
        printf("  %-*s%s\n", COMMAND_INDENT - 2, status->term, status->text);
    }
}

static void print_option(const cb_option_info *option) {
    char label[64] = "  ";
    if (option->letter != '\0') {
        cb_text_append(label, sizeof label, "-%c, ", option->letter);
    }
    cb_text_append(label, sizeof label, "--%s", option->name);
    if (option->value != NULL) {
        cb_text_append(label, sizeof label, " %s", option->value);
    }
    if (option->fallback != NULL) {
        cb_print_hanging(label, OPTION_INDENT, "%s Default: %s.", option->help, option->fallback);
    } else {
        cb_print_hanging(label, OPTION_INDENT, "%s", option->help);
    }
}

static void print_options(const cb_command_guide *command) {
    const char *section = "";
    cb_option_info option;
    for (size_t i = 0; cb_next_option(command->name, &i, &option); section = option.section) {
        if (strcmp(option.section, section) != 0) {
            printf("\n%s:\n", option.section);
        }
        print_option(&option);
    }
}

static bool uses_term(const cb_command_guide *command, const char *term) {
    bool used = strstr(command->operands, term) != NULL;
    cb_option_info option;
    for (size_t i = 0; cb_next_option(command->name, &i, &option);) {
        used |= option.value != NULL && strcmp(option.value, term) == 0;
    }
    return used;
}

void cb_print_command_help(const cb_command_guide *command) {
    printf("Usage: critbatch %s %s [OPTIONS]\n\n", command->name, command->operands);
    cb_print_paragraph("%s", command->description);
    print_options(command);
    for (const cb_paragraph *value = cb_value_guide; value->term != NULL; value++) {
        if (uses_term(command, value->term)) {
            putchar('\n');
            cb_print_hanging(value->term, TERM_INDENT, "%s", value->text);
        }
    }
    puts("\nExamples:");
    for (size_t i = 0; i < CB_EXAMPLES; i++) {
        print_example(&command->examples[i]);
    }
}
