#include "archive/archive.h"
#include "suite.h"
#include "util/utf8.h"

#include <fcntl.h>
#include <glob.h>
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#ifdef CB_SANITIZE
#include <sanitizer/lsan_interface.h>
#endif

static char folder[32];
static char path[64];

/* As it is between the nodes of GPFS: granted to all. */
int flock(int fd, int operation) {
    (void)fd;
    (void)operation;
    return 0;
}

static void make_folder(void) {
    snprintf(folder, sizeof folder, "archive-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/a.h5", folder);
}

/* Fails if a lock or a temporary file was left. */
static void remove_folder(void) {
    unlink(path);
    ck_assert_int_eq(rmdir(folder), 0);
}

static void commit(const cb_node *tree) {
    cb_archive_writer *writer = NULL;
    ASSERT_OK(cb_archive_claim(world, path, true, &writer));
    ASSERT_OK(cb_archive_commit(world, writer, tree));
    cb_archive_release(&writer);
}

/* What cb_tree_equal passes over: nulls, order, marks and descriptions. */
static bool same_form(const cb_node *a, const cb_node *b) {
    bool same = a->kind == b->kind && a->count == b->count && a->archive_only == b->archive_only &&
                (a->key == NULL || strcmp(a->key, b->key) == 0) &&
                (a->description == NULL || strcmp(a->description, b->description) == 0);
    for (size_t i = 0; same && a->kind >= CB_OBJECT && i < a->count; i++) {
        same = same_form(a->children[i], b->children[i]);
    }
    return same;
}

static void assert_round_trip(cb_node *tree) {
    commit(tree);
    cb_node *read = NULL;
    ASSERT_OK(cb_archive_read(world, path, &read));
    ck_assert(cb_tree_equal(tree, read) && same_form(tree, read));
    cb_tree_free(&read);
    cb_tree_free(&tree);
}

static cb_node *tree_of_every_kind(void) {
    cb_node *tree = cb_tree_new(CB_OBJECT);
    cb_put_text(tree, "zebra", "gr\xc3\xbc\xc3\x9f\n");
    cb_put_null(tree, "absent");
    cb_put_reals(tree, "reals", (double[]){0.1, NAN, -INFINITY}, 3, "three");
    cb_put_bool(tree, "yes", true);
    cb_put_list(tree, "no_items");
    cb_put_object(tree, "no_keys");
    cb_node *item = cb_append(cb_put_list(tree, "items"));
    cb_put_int(item, "a/b. *c\n", INT64_MIN);
    cb_put_text(item, ".", "");
    cb_put_real(item, "whole", 2);
    cb_put_bool(item, "no", false);
    cb_mark_archive_only(cb_put_matrix(item, "each", (double[]){1, 2, 3, 4, 5, 6}, 2, 3, "2 x 3"));
    cb_put_matrix(item, "no_rows", NULL, 0, 4, "0 x 4");
    cb_put_ints(item, "none", NULL, 0, "");
    cb_node *hidden = cb_put_object(tree, "resume");
    cb_mark_archive_only(hidden);
    cb_put_ints(hidden, "ints", (int64_t[]){INT64_MAX, -1}, 2, "two");
    cb_put_texts(hidden, "texts", (const char *[]){"", "b"}, 2, "names");
    return tree;
}

START_TEST(every_kind_comes_back_in_order) {
    assert_round_trip(tree_of_every_kind());
}
END_TEST

START_TEST(large_arrays_come_back) {
    static const size_t shapes[][2] = {{2049, 1}, {3, 70001}, {70001, 3}, {300, 300}};
    cb_node *tree = cb_tree_new(CB_OBJECT);
    cb_node *matrix = cb_put_matrix(tree, "matrix", NULL, shapes[_i][0], shapes[_i][1], "large");
    for (size_t i = 0; i < matrix->count; i++) {
        matrix->reals[i] = (double)i / 7;
    }
    cb_put_reals(tree, "vector", matrix->reals, matrix->count, "long");
    assert_round_trip(tree);
}
END_TEST

START_TEST(a_list_of_over_9999_items_keeps_its_order) {
    cb_node *tree = cb_tree_new(CB_OBJECT);
    cb_node *list = cb_put_list(tree, "items");
    for (int i = 0; i < 10002; i++) {
        cb_put_int(cb_append(list), "number", i);
    }
    assert_round_trip(tree);
}
END_TEST

START_TEST(a_second_writer_is_refused_until_the_first_leaves) {
    cb_archive_writer *first = NULL;
    cb_archive_writer *second = NULL;
    ASSERT_OK(cb_archive_claim(world, path, false, &first));
    ck_assert_int_eq(cb_archive_claim(world, path, true, &second), CB_ERROR_INPUT);
    ck_assert_int_eq(cb_archive_claim(world, path, true, &second), CB_ERROR_INPUT);
    ck_assert_ptr_nonnull(strstr(world->journal->message, "another critbatch"));
    cb_archive_release(&first);
    ASSERT_OK(cb_archive_claim(world, path, false, &second));
    cb_archive_release(&second);
}
END_TEST

START_TEST(the_lock_outlasts_another_descriptor_of_its_file) {
    cb_archive_writer *writer = NULL;
    ASSERT_OK(cb_archive_claim(world, path, false, &writer));
    char pattern[64];
    snprintf(pattern, sizeof pattern, "%s/.*.lock", folder);
    glob_t locks;
    ck_assert_int_eq(glob(pattern, 0, NULL, &locks), 0);
    ck_assert_int_eq(close(open(locks.gl_pathv[0], O_RDONLY)), 0);

    const int other = open(locks.gl_pathv[0], O_RDWR);
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    ck_assert_int_eq(fcntl(other, F_GETLK, &whole), 0);
    ck_assert_int_eq(whole.l_type, F_WRLCK);
    close(other);
    globfree(&locks);
    cb_archive_release(&writer);
}
END_TEST

static void overwrite(long offset, const void *bytes, size_t size) {
    FILE *file = fopen(path, "r+b");
    ck_assert(file != NULL && fseek(file, offset, SEEK_SET) == 0);
    ck_assert(fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

/* HDF5 1.10 leaks each header whose checksum is wrong. */
static cb_status read_damaged(cb_node **tree) {
#ifdef CB_SANITIZE
    H5garbage_collect(); /* or it leaks a recycled block, which was taken while leaks counted */
    __lsan_disable();
#endif
    const cb_status status = cb_archive_read(world, path, tree);
#ifdef CB_SANITIZE
    __lsan_enable();
#endif
    return status;
}

START_TEST(damage_is_refused_or_harmless) {
    cb_node *tree = tree_of_every_kind();
    commit(tree);
    static unsigned char whole[1 << 16];
    FILE *file = fopen(path, "rb");
    const size_t size = fread(whole, 1, sizeof whole, file);
    fclose(file);
    int refusals = 0;
    for (size_t at = 0; at + 32 < size; at += 29) {
        unsigned char damage[32] = {0};
        const size_t length = _i == 0 ? sizeof damage : 1;
        damage[0] = _i == 0 ? 0 : whole[at] ^ (unsigned char)(1U << at % 8);
        overwrite((long)at, damage, length);
        cb_node *read = NULL;
        const cb_status status = read_damaged(&read);
        ck_assert_msg(status == CB_ERROR_INPUT ||
                          (status == CB_OK && cb_tree_equal(tree, read) && same_form(tree, read)),
                      "damage at byte %zu", at);
        refusals += status != CB_OK;
        cb_tree_free(&read);
        overwrite((long)at, whole + at, length);
    }
    ck_assert_int_gt(refusals, 50);
    cb_tree_free(&tree);
}
END_TEST

START_TEST(bytes_that_are_not_utf8_are_spelt_out) {
    static const char *const cases[][3] = {
        {"caf\xe9", "caf\\xe9", "caf\\xe9"},
        {"\xf0\x9f\x98\x80\xe2\x82\xac", "\xf0\x9f\x98\x80\xe2\x82\xac",
         "\xf0\x9f\x98\x80\xe2\x82\xac"},
        {"\xc0\xaf \xed\xa0\x80", "\\xc0\\xaf \\xed\\xa0\\x80", "\\xc0\\xaf \\xed\\xa0\\x80"},
        {"\xf4\x90\x80\x80\xe2\x82", "\\xf4\\x90\\x80\\x80\\xe2\\x82",
         "\\xf4\\x90\\x80\\x80\\xe2\\x82"},
        {"\x1b[0m\n\xc2\x9b", "\x1b[0m\n\xc2\x9b", "\\x1b[0m\\x0a\\xc2\\x9b"}};
    char *kept = cb_utf8_copy(cases[_i][0], CB_KEEP_CONTROLS);
    char *escaped = cb_utf8_copy(cases[_i][0], CB_ESCAPE_CONTROLS);
    ck_assert_str_eq(kept, cases[_i][1]);
    ck_assert_str_eq(escaped, cases[_i][2]);
    free(kept);
    free(escaped);
}
END_TEST

void add_tests(TCase *tests) {
    H5dont_atexit(); /* as the program does */
    tcase_add_checked_fixture(tests, make_folder, remove_folder);
    tcase_add_test(tests, every_kind_comes_back_in_order);
    tcase_add_loop_test(tests, large_arrays_come_back, 0, 4);
    tcase_add_test(tests, a_list_of_over_9999_items_keeps_its_order);
    tcase_add_test(tests, a_second_writer_is_refused_until_the_first_leaves);
    tcase_add_test(tests, the_lock_outlasts_another_descriptor_of_its_file);
    tcase_add_loop_test(tests, damage_is_refused_or_harmless, 0, 2);
    tcase_add_loop_test(tests, bytes_that_are_not_utf8_are_spelt_out, 0, 5);
}
