/* Assertions on abut's statuses. */
#pragma once

#include <abut/abut.h>

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

/* Criterion reports every assertion to its runner, passed or not, which is too slow for a loop. */
#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (!(condition)) cr_assert_fail(__VA_ARGS__);                                             \
    } while (0)

#define CHECK_OK(call) CHECK((call) == ABUT_OK, "%s: %s", #call, abut_last_error())

#define CHECK_NEAR(actual, expected, tolerance)                                                    \
    CHECK(fabs((actual) - (expected)) <= (tolerance), "%s is %.17g, not %.17g", #actual,           \
          (double)(actual), (double)(expected))

/* The call must fail with this status, and a message that holds these words. */
#define CHECK_FAILS(call, status, words)                                                           \
    do {                                                                                           \
        CHECK((call) == (status), "%s did not give %s", #call, #status);                           \
        CHECK(strstr(abut_last_error(), words), "\"%s\" lacks \"%s\"", abut_last_error(), words);  \
    } while (0)
