/* The job scripts read these option lines to learn which command takes which option. */
#include "cli/help.h"

#include "cli/options/table.h"
#include "cli/print/page.h"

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
    puts("Usage: [mpirun -n RANKS | srun --mpi=pmix] critbatch COMMAND ... [OPTIONS]\n"
         "       critbatch COMMAND --help\n"
         "       critbatch --version\n\n"
         "Commands:");
    for (cb_command command = 0; command <= CB_COMMAND_SHOW; command++) {
        printf("  %-*s%s\n", COMMAND_INDENT - 2, cb_command_name(command),
               cb_command_guides[command].summary);
    }
    puts("\nExamples:");
    for (cb_command command = CB_COMMAND_SWEEP; command <= CB_COMMAND_PLAN; command++) {
        print_example(&cb_command_guides[command].examples[0]);
    }
    putchar('\n');
    puts("Exit status:");
    for (const cb_paragraph *status = cb_exit_status_guide; status->term != NULL; status++) {
        printf("  %-*s%s\n", COMMAND_INDENT - 2, status->term, status->text);
    }
}

static void print_option(const cb_option *option) {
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

static void print_section(cb_command command, cb_section section) {
    bool titled = false;
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        if (option->section == section && cb_takes(command, option)) {
            if (!titled) {
                printf("\n%s:\n", cb_section_titles[section]);
                titled = true;
            }
            print_option(option);
        }
    }
}

static bool uses_term(cb_command command, const char *term) {
    bool used = strstr(cb_command_guides[command].operands, term) != NULL;
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        used |=
            cb_takes(command, option) && option->value != NULL && strcmp(option->value, term) == 0;
    }
    return used;
}

void cb_print_command_help(cb_command command) {
    const cb_command_guide *guide = &cb_command_guides[command];
    printf("Usage: critbatch %s %s [OPTIONS]\n\n", cb_command_name(command), guide->operands);
    cb_print_paragraph("%s", guide->description);
    for (cb_section section = 0; section < CB_SECTIONS; section++) {
        print_section(command, section);
    }
    for (const cb_paragraph *value = cb_value_guide; value->term != NULL; value++) {
        if (uses_term(command, value->term)) {
            putchar('\n');
            cb_print_hanging(value->term, TERM_INDENT, "%s", value->text);
        }
    }
    puts("\nExamples:");
    for (size_t i = 0; i < CB_EXAMPLES; i++) {
        print_example(&guide->examples[i]);
    }
}
