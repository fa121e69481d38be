/* `stats`, and the critical batch sizes that `sweep` and `predict` set beside b_knee. */
#include "cli/print/figures.h"
#include "cli/print/page.h"
#include "cli/print/parts.h"
#include "cli/print/table.h"

#include <math.h>
#include <stdio.h>

enum {
    MOST_COEFFICIENTS_SHOWN = 24
};

typedef struct figure {
    const char *key;
    const char *mark; /* where the system is too wide for exact figures */
    const char *meaning;
} figure;

static bool is_estimated(const cb_node *result) {
    return !cb_node_bool(result, "stats/exact");
}

static void print_figures(const cb_node *result, const figure *figures, size_t count, int digits) {
    for (size_t i = 0; i < count; i++) {
        const double value = cb_node_real(cb_node_find(result, "stats"), figures[i].key);
        const char *mark = is_estimated(result) ? figures[i].mark : "";
        if (!isnan(value)) {
            const bool brief = digits == 0 || mark[0] == '~';
            const cb_phrase number =
                brief ? cb_phrase_figure(value) : cb_phrase_of("%.*g", digits, value);
            cb_print_figure(figures[i].key, cb_phrase_of("%s%s", mark, number.text),
                            figures[i].meaning);
        }
    }
}

void cb_print_critical_batches(const cb_node *result) {
    static const figure figures[] = {
        {"b_c", "~", "the article's B/C + 1, for one step from an isotropic error"},
        {"b_half", "~", "where the gain of that step is half its limit"},
        {"b_jain", "<=", "1 + radius2 / lambda_max, after Jain and others"},
        {"b_ma", "~", "1 + max_norm2 / lambda_max, by Ma, Bassily and Belkin"},
        {"b_simple", "", "McCandlish's simple noise scale, at w = 0"},
        {"b_noise", "~", "McCandlish's noise scale with the Hessian, at w = 0"}};
    print_figures(result, figures, CB_LENGTH(figures), 0);
}

static bool has_ridge(const cb_node *result) {
    return cb_node_real(result, "options/ridge") > 0;
}

static void print_moments(const cb_node *result) {
    const figure figures[] = {
        {"dimension", "", "the rank of X"},
        {"d_eff", "~", "the effective dimension, A^2/C"},
        {"mean_norm2", "", "A, the mean of |x|^2"},
        {"mean_norm4", "", "B, the mean of |x|^4"},
        {"trace_h2", "~", "C, the trace of H^2"},
        {"max_norm2", "", "the largest |x|^2"},
        {"lambda_max", "~", "the largest eigenvalue of H"},
        {"radius2", "<=", "the least R^2 with E[|x|^2 xx'] <= R^2 H"},
        {"optimum_loss", "~",
         has_ridge(result) ? "the least of half the mean squared residual plus the ridge term"
                           : "half the mean squared residual of the least-squares fit"},
        {"test_loss", "~", "half that fit's mean squared residual on the held-out rows"},
        {"test_accuracy", "~", "the share of them whose class it names"}};
    putchar('\n');
    print_figures(result, figures, CB_LENGTH(figures), 10);
    const cb_node *stats = cb_node_find(result, "stats");
    if (is_estimated(result)) {
        putchar('\n');
        cb_print_paragraph(
            "The system is too wide for exact figures: ~ marks an estimate, and <= a bound. C has "
            "a standard error of %.2g%%, which alpha_article and gain inherit.",
            100 * cb_node_real(stats, "trace_h2_stderr") / cb_node_real(stats, "trace_h2"));
    }
}

static cb_phrase article_verdict(const cb_node *batch, const char *key) {
    const double ratio = cb_node_real(batch, key) / cb_node_real(batch, "alpha_max");
    return ratio > 1 ? cb_phrase_of("diverges: %.3g x alpha_max", ratio) : (cb_phrase){""};
}

static cb_phrase estimate(const cb_node *batch, const char *key) {
    const bool estimated = is_estimated(cb_node_parent(cb_node_parent(batch)));
    return cb_phrase_of("%s%s", estimated ? "~" : "", cb_cell_figure(batch, key).text);
}

static void print_batches(const cb_node *result) {
    static const cb_column columns[] = {{"batch", "batch", cb_cell_whole, false},
                                        {"gain", "gain", estimate, false},
                                        {"alpha_safe", "alpha_safe", cb_cell_figure, false},
                                        {"alpha_max", "alpha_max", cb_cell_figure, false},
                                        {"alpha_article", "alpha_article", estimate, false},
                                        {"", "alpha_article", article_verdict, true},
                                        {0}};
    const cb_node *batches = cb_node_find(result, "batches");
    if (cb_node_count(batches, "") == 0) {
        return;
    }
    cb_print_table(columns, batches);
    putchar('\n');
    const bool has_limit = !isnan(cb_node_real(cb_node_child(batches, 0), "alpha_max"));
    const bool by_norm = cb_has_word(cb_node_child(batches, 0), "sampling", "row-norm");
    cb_print_paragraph("alpha_safe never diverges. alpha_article is best for the first step only, "
                       "and held constant it %s%s",
                       has_limit              ? "diverges where it is above alpha_max."
                       : is_estimated(result) ? "may diverge."
                                              : "may diverge: --predict tells where.",
                       by_norm ? " This table is for row-norm sampling; the figures above it are "
                                 "for uniform sampling."
                               : "");
    cb_print_prediction_notes(result);
}

static void print_solution(const cb_node *result) {
    const cb_node *solution = cb_node_find(result, "stats/solution");
    const cb_node *names = cb_node_find(result, "data/column_names");
    const size_t count = cb_node_count(solution, "");
    const double *values = cb_node_reals(solution, "");
    if (count == 0 || values == NULL) {
        return;
    }
    const char *kind = has_ridge(result) ? "ridge" : "least-squares";
    if (count > MOST_COEFFICIENTS_SHOWN || cb_node_columns(solution) > 1) {
        printf("\n--json gives the %s of the %s solution.\n",
               cb_phrase_counted((double)count, "coefficient").text, kind);
        return;
    }
    printf("\nThe %s solution, for X as preprocessed:\n", kind);
    const char *const *texts = cb_node_count(names, "") == count ? cb_node_texts(names, "") : NULL;
    const bool intercept = cb_node_bool(result, "data/preprocessing/intercept");
    for (size_t j = 0; j < count; j++) {
        const cb_phrase value = cb_phrase_of("  %17.10g", values[j]);
        const cb_phrase place =
            intercept && j + 1 == count ? cb_phrase_of("(intercept)") : cb_phrase_of("x%zu", j + 1);
        cb_print_hanging(value.text, 22, "%s",
                         texts != NULL && texts[j][0] != '\0' ? texts[j] : place.text);
    }
}

void cb_print_stats(const cb_node *result) {
    const cb_node *stats = cb_node_find(result, "stats");
    if (cb_node_count(stats, "") == 0) {
        return;
    }
    putchar('\n');
    cb_print_paragraph("By the article's formula, the critical batch size is %s%s.",
                       is_estimated(result) ? "about " : "", cb_cell_figure(stats, "b_c").text);
    putchar('\n');
    cb_print_critical_batches(result);
    print_moments(result);
    print_batches(result);
    print_solution(result);
}
