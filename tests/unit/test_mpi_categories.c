/* Small tables with words, indexes and empty parts, each against the system written out by hand. */
#include "suite.h"

#include "base/collective.h"
#include "data/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FILES = 5,
    PATH_SIZE = 512,
    TEXT_SIZE = 1024
};

typedef struct example {
    const char *x[3]; /* the files' texts */
    const char *y;
    const char *test;
    const char *y_column;
    const char *encode[3];
    bool one_hot;
    bool drop_rows;

    /* "names: row; row" with y after a bar, or else words of the refusal. */
    const char *gives;
    const char *held_out; /* its rows */
    const char *warning;  /* the only one, apart from table_without_y */
} example;

#define THREE "1\n5\n2\n"
#define CLASSES(text) .x = {THREE}, .y = (text), .one_hot = true
#define ABA ": 1 | 1 0; 5 | 0 1; 2 | 1 0"

/* clang-format off */
static const example READ[] = {
    /* Sorted as numbers where all are numbers, and else by their bytes. */
    {{"k\n10\n9\n9.0\n"}, .encode = {"k"}, .gives = "k=9 k=10: 0 1; 1 0; 1 0"},
    {{"k\n10\n9\nb\nB\n"}, .encode = {"k"},
     .gives = "k=10 k=9 k=B k=b: 1 0 0 0; 0 1 0 0; 0 0 0 1; 0 0 1 0",
     .warning = "similar_values"},
    {{"k\n9007199254740993\n9007199254740992\n"}, .encode = {"1", "k"},
     .gives = "k=9007199254740992 k=9007199254740993: 0 1; 1 0"},
    {{"k,v\nnone,3\nInf,4\nNA,5\n?,6\n,7\nrare,NA\n"}, .encode = {"k"}, .drop_rows = true,
     .gives = "k=Inf k=none v: 0 1 3; 1 0 4", .warning = "most_rows_dropped"},
    {{"k,v\n2,3\nnone,4\n"}, .encode = {"k"}, .drop_rows = true, .gives = "k=2 v: 1 3"},
    {{"1 1:2 3:5\n2 1:3 2:7\n"}, .encode = {"2"},
     .gives = "column 1 column 2=0 column 2=7 column 3: 2 1 0 5 | 1; 3 0 1 0 | 2"},

    /* Quotes. */
    {{"'k','v'\n'a, b','1'\n\"a, b\",'-2'\n'it\\'s',3\n'it''s',4\nit's,5\n"}, .encode = {"k"},
     .gives = "k=a, b k=it's v: 1 0 1; 1 0 -2; 0 1 3; 0 1 4; 0 1 5"},
    {{"k,v,l\n'90s,1,'t Zand\n'a,\"b',2,'t Zand\n"}, .encode = {"k", "l"},
     .gives = "k='90s k=a,\"b v l='t Zand: 1 0 1 1; 0 1 2 1"},

    /* Tables of words, with a header and without. */
    {{"k,y\na,p\nb,q\na,q\n"}, .y_column = "y", .encode = {"k"}, .one_hot = true,
     .gives = "k=a k=b: 1 0 | 1 0; 0 1 | 0 1; 1 0 | 0 1"},
    {{"a p\nb q\na q\n"}, .y_column = "2", .encode = {"1"}, .one_hot = true,
     .gives = "column 1=a column 1=b: 1 0 | 1 0; 0 1 | 0 1; 1 0 | 0 1"},
    {{"Survey,,\nk,l,\na,p,\nb,p,\n\nSource: the office,,\n"}, .encode = {"k", "l"},
     .gives = "k=a k=b l=p: 1 0 1; 0 1 1", .warning = "skipped_lines"},
    {{"k,l\nfrom 20 to 30,p\nfrom 30 to 40,p\n"}, .encode = {"k", "l"},
     .gives = "k=from 20 to 30 k=from 30 to 40 l=p: 1 0 1; 0 1 1"},
    {{"0,1\na,p\nb,p\n"}, .encode = {"-1", "-2"}, .gives = "0=a 0=b 1=p: 1 0 1; 0 1 1"},
    {{"a,more\na,2\na,2\nb,2\nb,more\n"}, .y_column = "1", .encode = {"2"}, .one_hot = true,
     .gives = "column 2=2 column 2=more: 0 1 | 1 0; 1 0 | 1 0; 1 0 | 1 0; 1 0 | 0 1; 0 1 | 0 1"},

    /* Files of class names. */
    {CLASSES("a\nb\na\n"), .gives = ABA},
    {CLASSES("label\na\nb\na\n"), .gives = ABA},
    {CLASSES("0\na\nb\na\n"), .gives = ABA},
    {CLASSES("a,b,a\n"), .gives = ABA},
    {CLASSES("class 1\nclass 2\nclass 1\n"), .gives = ABA},
    {CLASSES("Lee, Ann\nthe others\nLee, Ann\n"), .gives = ABA},
    {CLASSES("mean\ntotal\nmean\n"), .gives = ABA},
    {CLASSES("a\na.\na\n"), .gives = ABA, .warning = "similar_values"},
    {CLASSES("a b\na\u00a0b\na b\n"), .gives = ABA, .warning = "similar_values"},
    {CLASSES("b\na\na\n"), .gives = ": 1 | 0 1; 5 | 1 0; 2 | 1 0", .warning = "header_in_doubt"},
    {CLASSES(",0\n7,a\n3,b\n9,a\n"), .gives = ABA, .warning = "index_left_out"},
    {CLASSES(",y\np,a\nq,b\nr,a\n"), .gives = ABA, .warning = "index_left_out"},
    {CLASSES("\"x\"\n\"1\" \"a\"\n\"2\" \"b\"\n\"3\" \"a\"\n"), .gives = ABA,
     .warning = "index_left_out"},
    {{"v,y\n1,1\n5,2\n2,oops\n"}, .y_column = "y", .one_hot = true,
     .gives = "v: 1 | 1 0 0; 5 | 0 1 0; 2 | 0 0 1", .warning = "name_among_class_numbers"},

    /* The index keeps its number, and may be named for a use. */
    {{",a,y\n7,1,2\n3,4,5\n"}, .y_column = "3", .gives = "a: 1 | 2; 4 | 5",
     .warning = "index_left_out"},
    {{",Unnamed: 0,a\nx,7,1\ny,3,4\n"}, .gives = "a: 1; 4", .warning = "index_left_out"},
    {{"a b\n7 1.5 2\n3 4 5\n"}, .gives = "a b: 1.5 2; 4 5", .warning = "index_left_out"},
    {{",a\n7,1\n3,4\n"}, .y_column = "1", .gives = "a: 1 | 7; 4 | 3"},
    {{"a,y\n1,2\n"}, .test = ",a,y\n9,4,5\n", .y_column = "y", .gives = "a: 1 | 2",
     .held_out = "4 | 5", .warning = "index_left_out"},

    /* Several outputs. */
    {{"a,b,c\n1,2,3\n4,5,7\n"}, .y_column = "c, 1,c", .gives = "b: 2 | 3 1; 5 | 7 4"},
    {{"a,\"a,c\",c\n1,2,3\n4,5,7\n"}, .y_column = "a,c", .gives = "a c: 1 3 | 2; 4 7 | 5"},
    {{"0 1:1 2:2 3:3\n", "4,5,7\n"}, .y_column = "3,1", .gives = ": 2 | 3 1; 5 | 7 4"},

    /* Stacks and held-out rows. */
    {{"", "k,v\nb,1\n", "k;v\na;2\n"}, .encode = {"k"}, .gives = "k=a k=b v: 0 1 1; 1 0 2",
     .warning = "empty_file"},
    {{"k,v\n", "k,v\n3,1\n", "# nothing\n\n"}, .gives = "k v: 3 1", .warning = "empty_file"},
    {{"k,y\n2,a\nx,b\n"}, .test = "k,y\n2,b\n3,b\n", .y_column = "y", .encode = {"k"},
     .one_hot = true, .gives = "k=2 k=x: 1 0 | 1 0; 0 1 | 0 1",
     .held_out = "1 0 | 0 1; 0 0 | 0 1", .warning = "test_value_unseen"},
    {{"k,y\n2,1\n3,5\n"}, .test = "k,y\n3.0,1\nx,2\n", .y_column = "y", .encode = {"k"},
     .gives = "k=2 k=3: 1 0 | 1; 0 1 | 5", .held_out = "0 1 | 1; 0 0 | 2",
     .warning = "test_value_unseen"},
    {{"v,y\n1,b\n2,c\n"}, .test = "v,y\n3,a\n4,c\n", .y_column = "y", .one_hot = true,
     .gives = "v: 1 | 1 0; 2 | 0 1", .held_out = "3 | 0 0; 4 | 0 1",
     .warning = "test_class_unseen"},
};

static const example REFUSED[] = {
    {{"k,v,y\na,1,p\nb,2,q\n"}, .y_column = "y", .gives = "give --one-hot --encode k\n"},
    {{"k,l,d\na,p,2024-01-01\nb,q,2024-01-02\n"}, .encode = {"l"}, .gives = "--encode k,l\n"},
    {{"k,v\n2,1\n5more,2\n3,3\n5more,5\n4,1\n"}, .gives = "--encode k\n"},
    {{"k,v\n\"(0, 5]\",1\n[10-20],2\n"}, .gives = "--encode k\n"},
    {{"k,v\na,1\nNA,2\n"}, .encode = {"k"}, .gives = "missing on line 3"},
    {{"k,v\na,1\nb,2\n"}, .y_column = "k", .encode = {"k"}, .gives = "--encode k is y"},
    {{"k,v\na,1\nb,2\n"}, .encode = {"kk"}, .gives = "--encode kk names no column"},
    {{"a,b,c\n1,2,3\n"}, .y_column = "a,", .gives = "empty item"},
    {{"a,b,c\n1,p,q\n"}, .y_column = "b,c", .one_hot = true, .gives = "y has 2 columns"},
    {{"0 1:1 2:2 3:3\n0 1:1 2:nan 3:3\n"}, .y_column = "3,2", .gives = "line 2"},
    {{",a,b\n1,2,3\n", "a,b\n4,5\n"}, .encode = {"2"}, .gives = "--encode means other columns"},
    {{"k,y\na,1\n"}, .test = "0 1:1 2:5\n", .y_column = "2", .encode = {"1"},
     .gives = "only numbers"},
    {{"v,y\n1,a\n"}, .test = "0 1:1 2:0\n", .y_column = "2", .one_hot = true,
     .gives = "only numbers"},
    {CLASSES("a\nb\na\nb\n"), .gives = "wrong length"},
    {CLASSES("p a\nq b\nr a\n"), .gives = "y has 2 columns"},
    {{"", "a,b\n"}, .gives = "nor has any file"},
    {{"k,v\na,\"[1.5, 2]\"\nb,\"[3, 4]\"\n"}, .encode = {"k"}, .gives = ".h5 --encode k"},
    {{"k,v\na,[1.5 2.  3. ]\nb,[3. 4. 5.]\n"}, .gives = "(v) is text: '[1.5 2.  3. ]'"},
    {{"y\tv\n1\ttensor([1., 2.], dtype=f)\n"}, .gives = "\ncritbatch-convert "},
    {{"y,v,u\n1,70 80 82 72 58,a\n2,1 2 3 4 5,b\n"}, .gives = "\ncritbatch-convert "},
};

/* clang-format on */

static void write_file(const char *text, char *path) {
    if (world->rank == 0) {
        const char *folder = getenv("TMPDIR");
        snprintf(path, PATH_SIZE, "%s/critbatch-XXXXXX", folder != NULL ? folder : "/tmp");
        const int file = mkstemp(path);
        ck_assert_int_eq(write(file, text, strlen(text)), (ssize_t)strlen(text));
        close(file);
    }
    cb_broadcast(world, path, PATH_SIZE);
}

static cb_names given(const char *const *items, size_t most) {
    size_t count = 0;
    while (count < most && items[count] != NULL) {
        count++;
    }
    return (cb_names){items, count};
}

static cb_status load(const example *e, cb_system *system) {
    const char *const texts[FILES] = {e->x[0], e->x[1], e->x[2], e->y, e->test};
    char room[FILES][PATH_SIZE];
    const char *paths[FILES] = {NULL};
    for (size_t i = 0; i < FILES; i++) {
        if (texts[i] != NULL) {
            write_file(texts[i], room[i]);
            paths[i] = room[i];
        }
    }
    const cb_data_options options = {.sources = given(paths, 3),
                                     .y_files = given(paths + 3, 1),
                                     .test.files = given(paths + 4, 1),
                                     .y_column = e->y_column,
                                     .encode = given(e->encode, CB_LENGTH(e->encode)),
                                     .one_hot = e->one_hot,
                                     .drop_missing_rows = e->drop_rows};
    const cb_status status = cb_system_load(world, &options, system);
    for (size_t i = 0; i < FILES; i++) {
        if (world->rank == 0 && paths[i] != NULL) {
            unlink(paths[i]);
        }
    }
    return status;
}

/* Each rank in turn adds its own. */
static void append_rows(const cb_system *system, char *text) {
    for (int rank = 0; rank < world->ranks; rank++) {
        for (size_t i = 0; rank == world->rank && i < system->stored.count; i++) {
            double tile[8];
            const double *row = cb_system_tile(system, i, 1, tile);
            for (size_t j = 0; j < system->columns; j++) {
                const bool is_first = system->first_row == 0 && i == 0;
                cb_text_append(text, TEXT_SIZE, "%s%g", j > 0 ? " " : is_first ? "" : "; ", row[j]);
            }
            for (size_t k = 0; k < system->outputs; k++) {
                cb_text_append(text, TEXT_SIZE, "%s %g", k == 0 ? " |" : "",
                               system->y[i * system->outputs + k]);
            }
        }
        cb_broadcast_from(world, rank, text, TEXT_SIZE);
    }
}

static void check_warnings(const char *expected) {
    bool is_seen = false;
    for (size_t i = 0; i < cb_count(world->journal->warnings); i++) {
        const cb_node *warning = cb_item(world->journal->warnings, i);
        const bool is_expected = expected != NULL && cb_has_text(warning, "code", expected);
        ck_assert_msg(is_expected || cb_has_text(warning, "code", "table_without_y"), "%s",
                      cb_get_text(warning, "message"));
        is_seen |= is_expected;
    }
    ck_assert(is_seen == (expected != NULL));
}

START_TEST(a_table_gives_its_system) {
    const example *e = &READ[_i];
    cb_system system = {0};
    ASSERT_OK(load(e, &system));
    char text[TEXT_SIZE] = "";
    const cb_node *names = cb_get(system.description, "column_names");
    for (size_t j = 0; j < cb_count(names); j++) {
        cb_text_append(text, sizeof text, "%s%s", j > 0 ? " " : "", names->texts[j]);
    }
    cb_text_append(text, sizeof text, ": ");
    append_rows(&system, text);
    ck_assert_str_eq(text, e->gives);
    if (e->test != NULL) {
        text[0] = '\0';
        append_rows(system.test, text);
        ck_assert_str_eq(text, e->held_out);
    }
    check_warnings(e->warning);
    cb_system_free(&system);
}
END_TEST

START_TEST(a_refusal_names_the_cause_or_the_cure) {
    cb_system system = {0};
    ck_assert_int_eq(load(&REFUSED[_i], &system), CB_ERROR_INPUT);
    ck_assert_msg(strstr(world->journal->message, REFUSED[_i].gives) != NULL, "%s",
                  world->journal->message);
    cb_system_free(&system);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_table_gives_its_system, 0, CB_LENGTH(READ));
    tcase_add_loop_test(tests, a_refusal_names_the_cause_or_the_cure, 0, CB_LENGTH(REFUSED));
}
