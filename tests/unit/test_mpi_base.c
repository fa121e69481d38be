#include "suite.h"

#include "base/collective.h"
#include "base/memory.h"

#include <string.h>

static bool is_last_rank(void) {
    return world->rank == world->ranks - 1;
}

START_TEST(a_failure_on_the_last_rank_reaches_all) {
    ASSERT_OK(cb_agree(world, CB_OK));
    const cb_status mine = is_last_rank() ? cb_fail(world, CB_ERROR_INPUT, "row %d", 7) : CB_OK;
    ck_assert_int_eq(cb_agree(world, mine), CB_ERROR_INPUT);
    ck_assert_str_eq(world->journal->message, "row 7");
}
END_TEST

START_TEST(one_rank_out_of_memory_fails_all) {
    cb_pool pool = {0};
    const double *small = CB_TAKE(&pool, double, 3);
    ck_assert(small[2] == 0 && (uintptr_t)small % 64 == 0);
    if (is_last_rank()) {
        ck_assert_ptr_null(CB_TAKE(&pool, double, SIZE_MAX / 4));
    }
    ck_assert_int_eq(cb_pool_agree(world, &pool, "a test"), CB_ERROR_MACHINE);
    ck_assert_ptr_nonnull(strstr(world->journal->message, "36.9 EB for a test"));
    cb_pool_release(&pool);
}
END_TEST

static cb_node *tree_of_every_kind(void) {
    cb_node *tree = cb_tree_new(CB_OBJECT);
    cb_put_real(tree, "absent", NAN);
    cb_put_bool(tree, "yes", true);
    cb_put_text(tree, "name", "eight ch");
    cb_put_texts(tree, "names", (const char *[]){"a", "", "bcd"}, 3, "names");
    cb_node *item = cb_append(cb_put_list(tree, "items"));
    cb_put_real(item, "half", 0.5);
    cb_put_ints(item, "steps", (int64_t[]){1, -2}, 2, "steps");
    cb_mark_archive_only(cb_put_matrix(item, "each", (double[]){1, NAN, 3, 4}, 2, 2, "each"));
    return tree;
}

START_TEST(a_tree_reaches_every_rank_whole) {
    cb_node *expected = tree_of_every_kind();
    cb_node *tree = world->rank == 0 ? cb_tree_copy(expected) : NULL;
    ASSERT_OK(cb_broadcast_tree(world, &tree));
    ck_assert(cb_tree_equal(tree, expected));
    cb_node *item = cb_item(cb_get(tree, "items"), 0);
    ck_assert(cb_get(item, "each")->archive_only);
    ck_assert_str_eq(cb_get(item, "steps")->description, "steps");

    cb_put_real(item, "half", 0.25);
    ck_assert(!cb_tree_equal(tree, expected));
    ck_assert_str_eq(item->children[0]->key, "half");
    cb_tree_free(&tree);
    cb_tree_free(&expected);
}
END_TEST

START_TEST(a_repeated_warning_is_kept_once) {
    cb_warn(world, "code", "batch %d", 1);
    cb_warn(world, "code", "batch %d", 2);
    cb_warn(world, "code", "batch %d", 1);
    ck_assert_uint_eq(cb_count(world->journal->warnings), 2);
}
END_TEST

START_TEST(shares_do_not_overflow) {
    ck_assert_int_eq(cb_share_start(10, 2, 3), 6);
    ck_assert_int_eq(cb_share_start(INT64_MAX, 1000, 1000), INT64_MAX);
    ck_assert_int_eq(cb_sum_before(world, 5), 5L * world->rank);
}
END_TEST

START_TEST(phrases_pick_a_readable_unit) {
    ck_assert_str_eq(cb_phrase_bytes(999.7).text, "1 kB");
    ck_assert_str_eq(cb_phrase_seconds(5400).text, "1.5 h");
    ck_assert_str_eq(cb_phrase_count(1234567.4).text, "1,234,567");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_failure_on_the_last_rank_reaches_all);
    tcase_add_test(tests, one_rank_out_of_memory_fails_all);
    tcase_add_test(tests, a_tree_reaches_every_rank_whole);
    tcase_add_test(tests, a_repeated_warning_is_kept_once);
    tcase_add_test(tests, shares_do_not_overflow);
    tcase_add_test(tests, phrases_pick_a_readable_unit);
}
