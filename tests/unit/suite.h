/* What every check suite shares. */
#ifndef CB_TESTS_SUITE_H
#define CB_TESTS_SUITE_H

#include "base/context.h"

#include <check.h>
#include <math.h>

/* Each test file defines this, to add its tests. */
void add_tests(TCase *tests);

/* Fresh for each test: over all ranks in a test_mpi_ suite, and without MPI otherwise. */
extern cb_context *world;

#define ASSERT_OK(call) ck_assert_msg((call) == CB_OK, "%s: %s", #call, world->journal->message)

#define ASSERT_CLOSE(actual, expected, relative)                                                   \
    ck_assert_msg(fabs((actual) - (expected)) <= (relative)*fabs(expected),                        \
                  "%s is %.17g, not %.17g", #actual, (double)(actual), (double)(expected))

#endif
