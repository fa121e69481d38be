/* The number parser against the C library's, which rounds correctly, and the spellings of a cell.
 */
#include "suite.h"

#include "base/random.h"
#include "data/formats/text/cell.h"
#include "data/formats/text/number.h"

#include <stdio.h>
#include <stdlib.h>

static void assert_as_strtod(const char *text) {
    const cb_span span = cb_span_of(text);
    const double expected = strtod(text, NULL);
    double value = NAN;
    /* Not ck_assert, which writes to a file even when it passes. */
    if (cb_scan_number(span.at, span.end, '.', &value) != span.end || value != expected ||
        !signbit(value) != !signbit(expected)) {
        ck_abort_msg("%s is read as %a, not %a", text, value, expected);
    }
}

START_TEST(hard_numbers_round_correctly) {
    static const char *const texts[] = {"-0",
                                        "+.5",
                                        "5.",
                                        "1e22",
                                        "1e23",
                                        "8.41e21",
                                        "9007199254740993",
                                        "9007199254740995",
                                        "9007199254740993.0000000000000000000000001",
                                        "9999999999999999999",
                                        "18446744073709551616",
                                        "2.2250738585072011e-308",
                                        "2.4703282292062327e-324",
                                        "2.4703282292062328e-324",
                                        "1.7976931348623158e308",
                                        "1.7976931348623159e308",
                                        "0e999999999999999999999",
                                        "1e-999999999999999999999",
                                        "1e999999999999999999999",
                                        "1e-27",
                                        "9999999999999999999e27",
                                        "0.000000000000000000000000000000000000001e39"};
    for (size_t i = 0; i < CB_LENGTH(texts); i++) {
        assert_as_strtod(texts[i]);
    }
    /* A tie that only the thousandth digit breaks. */
    char text[1100];
    snprintf(text, sizeof text, "9007199254740993.%01000d", 1);
    assert_as_strtod(text);
}
END_TEST

START_TEST(random_numbers_round_correctly) {
    for (uint64_t i = 0; i < 100000; i++) {
        const cb_random_words words = cb_philox(1, i, 0);
        const int exponent = (int)(words.high % 71) - 40;
        const int choice = (int)(words.high >> 32 & 63);
        char text[128];
        snprintf(text, sizeof text, "%llue%d", (unsigned long long)(words.low >> choice), exponent);
        assert_as_strtod(text);
        const double value = (cb_uniform(words.low) - 0.5) * pow(10, exponent);
        snprintf(text, sizeof text, choice % 2 ? "%.*e" : "%.*f", choice / 2, value);
        assert_as_strtod(text);
    }
}
END_TEST

START_TEST(ties_go_to_the_even_neighbour) {
    for (uint64_t i = 0; i < 20000; i++) {
        /* An odd number of 54 bits lies halfway between two doubles, and so does its eighth. */
        const uint64_t odd = cb_philox(2, i, 0).low >> 10 | UINT64_C(1) << 53 | 1;
        for (int nudge = -1; nudge <= 1; nudge++) {
            char text[64];
            snprintf(text, sizeof text, "%llde-3", (long long)odd * 125 + nudge);
            assert_as_strtod(text);
        }
    }
}
END_TEST

START_TEST(cells_are_read_as_people_mean_them) {
    static const struct {
        const char *text;
        char mark;
        double value;
    } cells[] = {{" 1.5 ", '.', 1.5},
                 {"-1.25D+02", '.', -125},
                 {"010", '.', 10},
                 {"1,5e3", ',', 1500},
                 {"1,234,567.5", '.', 1234567.5},
                 {"1.234,5", ',', 1234.5},
                 {"1\u00A0234,5", ',', 1234.5},
                 {"1'234.5", '.', 1234.5},
                 {"\u22122e\u22121", '.', -0.2},
                 {"12.3%", '.', 0.123},
                 {"5e1 %", '.', 0.5},
                 {"-$1,200", '.', -1200},
                 {"$-3", '.', -3},
                 {"($4.50)", '.', -4.5},
                 {"2,50\u00A0\u20AC", ',', 2.5},
                 {"7.5-", '.', -7.5},
                 {"TRUE", '.', 1},
                 {"False", '.', 0}};
    for (size_t i = 0; i < CB_LENGTH(cells); i++) {
        double value = NAN;
        const unsigned traits = cb_read_cell(cb_span_of(cells[i].text), cells[i].mark, &value);
        ck_assert_msg(traits & CB_CELL_NUMBER && value == cells[i].value, "%s is read as %g",
                      cells[i].text, value);
    }
}
END_TEST

START_TEST(near_numbers_are_text) {
    static const char *const texts[] = {"1,5",   "12,34.5", "0,123", "1,234 567", "1.5.2",
                                        "0x10",  "1e",      "1e+",   "--1",       "(-1)",
                                        "-",     "$",       "5kg",   "1 2",       "2024-01-31",
                                        "12:30", "<0.5",    "1_000", "$5%",       "T"};
    for (size_t i = 0; i < CB_LENGTH(texts); i++) {
        double value = 0;
        ck_assert_msg(cb_read_cell(cb_span_of(texts[i]), '.', &value) == CB_CELL_TEXT &&
                          isnan(value),
                      "%s is read as %g", texts[i], value);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, hard_numbers_round_correctly);
    tcase_add_test(tests, random_numbers_round_correctly);
    tcase_add_test(tests, ties_go_to_the_even_neighbour);
    tcase_add_test(tests, cells_are_read_as_people_mean_them);
    tcase_add_test(tests, near_numbers_are_text);
}
