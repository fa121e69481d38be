#include "suite.h"

#include "base/random.h"

/* The known answers published with Random123 (kat_vectors, philox4x32 with 10 rounds). */
START_TEST(philox_gives_the_published_answers) {
    cb_random_words words = cb_philox(0, 0, 0);
    ck_assert_uint_eq(words.low, 0xe169c58d6627e8d5);
    ck_assert_uint_eq(words.high, 0x9b00dbd8bc57ac4c);
    words = cb_philox(UINT64_MAX, UINT64_MAX, UINT64_MAX);
    ck_assert_uint_eq(words.low, 0x41c83b0e408f276d);
    ck_assert_uint_eq(words.high, 0x6d5451fda20bc7c6);
    words = cb_philox(0x299f31d0a4093822, 0x85a308d3243f6a88, 0x0370734413198a2e);
    ck_assert_uint_eq(words.low, 0x94fdccebd16cfe09);
    ck_assert_uint_eq(words.high, 0x24126ea15001e420);
}
END_TEST

START_TEST(uniforms_exclude_both_ends) {
    ck_assert(cb_uniform(0) > 0);
    ck_assert(cb_uniform(UINT64_MAX) < 1);
}
END_TEST

START_TEST(gaussians_have_the_right_moments) {
    enum {
        COUNT = 200001
    };
    static double values[COUNT];
    cb_random_gaussians(cb_random_key(1, CB_RANDOM_ROWS, 0), 3, values, COUNT);
    double first = 0;
    double second = 0;
    double fourth = 0;
    double neighbours = 0;
    for (size_t i = 0; i < COUNT; i++) {
        first += values[i] / COUNT;
        second += pow(values[i], 2) / COUNT;
        fourth += pow(values[i], 4) / COUNT;
        neighbours += values[i] * values[(i + 1) % COUNT] / COUNT;
    }
    /* Five standard errors; x, x² and x⁴ have the variances 1, 2 and 96. */
    ck_assert_double_eq_tol(first, 0, 5 * sqrt(1.0 / COUNT));
    ck_assert_double_eq_tol(second, 1, 5 * sqrt(2.0 / COUNT));
    ck_assert_double_eq_tol(fourth, 3, 5 * sqrt(96.0 / COUNT));
    ck_assert_double_eq_tol(neighbours, 0, 5 * sqrt(1.0 / COUNT));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, philox_gives_the_published_answers);
    tcase_add_test(tests, uniforms_exclude_both_ends);
    tcase_add_test(tests, gaussians_have_the_right_moments);
}
