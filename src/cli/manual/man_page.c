#include "cli/guide.h"
#include "cli/manual/manual.h"
#include "util/slurm_plugin.h"

#include <critbatch/critbatch.h>

#include <stdio.h>
#include <string.h>

/* Plain text, such that roff neither obeys nor restyles any of it. */
static void print_text(const char *text) {
    fputs("\\&", stdout);
    for (; *text != '\0'; text++) {
        if (*text == '-') {
            fputs("\\-", stdout);
        } else {
            putchar(*text);
        }
    }
}

static void print_line(const char *text) {
    print_text(text);
    putchar('\n');
}

static void print_terms(const char *title, const cb_paragraph *terms) {
    printf(".SH %s\n", title);
    for (; terms->term != NULL; terms++) {
        printf(".TP\n.B %s\n", terms->term);
        print_line(terms->text);
    }
}

static void print_commands(void) {
    puts(".SH COMMANDS");
    for (const cb_command_guide *command = cb_command_guides; command->name != NULL; command++) {
        printf(".TP\n\\fB%s\\fR \\fI%s\\fR\n", command->name, command->operands);
        print_line(command->description);
    }
}

static void print_option(const cb_option_info *option) {
    fputs(".TP\n\\fB", stdout);
    if (option->letter != '\0') {
        printf("\\-%c\\fR, \\fB", option->letter);
    }
    fputs("\\-\\-", stdout);
    print_text(option->name);
    if (option->value != NULL) {
        fputs(" \\fI", stdout);
        print_text(option->value);
    }
    printf("\\fR (%s)\n", option->commands);
    print_line(option->help);
    if (option->fallback != NULL) {
        fputs("Default: ", stdout);
        print_text(option->fallback);
        puts(".");
    }
}

static void print_options(void) {
    puts(".SH OPTIONS\nEach option is followed by the commands that take it.");
    const char *section = "";
    cb_option_info option;
    for (size_t i = 0; cb_next_option(NULL, &i, &option); section = option.section) {
        if (strcmp(option.section, section) != 0) {
            printf(".SS %s\n", option.section);
        }
        print_option(&option);
    }
}

static void print_examples(void) {
    puts(".SH EXAMPLES");
    for (const cb_command_guide *command = cb_command_guides; command->name != NULL; command++) {
        const cb_example *example = &command->examples[0];
        printf(".TP 4\n%s:\n", example->purpose);
        print_line(example->line);
    }
}

void cb_print_man_page(void) {
    static const cb_paragraph signals[] = {
        {"USR1, TERM, INT", "All ranks stop at the same step and commit the archive; the exit "
                            "status is 75. A second INT (Ctrl-C) leaves at once."},
        {0}};
    static const cb_paragraph environment[] = {
        {"OPENBLAS_NUM_THREADS, OMP_NUM_THREADS",
         "Threads for OpenBLAS in each rank. Where neither is set, it has one."},
        {0}};
    printf(".TH CRITBATCH 1 \"\" \"critbatch %s\" \"User Commands\"\n"
           ".nh\n.ad l\n"
           ".SH NAME\ncritbatch \\- %s\n",
           cb_version(), cb_program_summary);
    puts(".SH SYNOPSIS\n"
         "[\\fBmpirun \\-n\\fR \\fIRANKS\\fR | \\fBsrun \\-\\-mpi=" CB_SLURM_PLUGIN
         "\\fR] \\fBcritbatch\\fR "
         "\\fICOMMAND\\fR ... [\\fIOPTIONS\\fR]\n.br\n"
         "\\fBcritbatch\\fR [\\fICOMMAND\\fR] \\fB\\-\\-help\\fR\n.br\n"
         "\\fBcritbatch \\-\\-version\\fR\n"
         ".SH DESCRIPTION\n"
         "critbatch computes the theory of constant\\-step mini\\-batch SGD on a least\\-squares "
         "system, predicts a run of it or of another method, runs that on shards over MPI ranks, "
         "and archives all three.\n"
         "Rank 0 prints tables or JSON on standard output.\n"
         "Progress and warnings go to standard error.");
    print_commands();
    print_options();
    print_terms("VALUES", cb_value_guide);
    print_terms("SIGNALS", signals);
    print_terms("ENVIRONMENT", environment);
    print_terms("EXIT STATUS", cb_exit_status_guide);
    print_examples();
    puts(".SH SEE ALSO\n\\fBmpirun\\fR(1), \\fBsbatch\\fR(1), \\fBsrun\\fR(1), "
         "\\fBcritbatch\\-report \\-\\-help\\fR");
}
