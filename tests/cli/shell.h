/* Runs the real command from a shell, in a folder that each test has to itself. */
#pragma once

#include "support/check.h"

#include <jansson.h>

#define SHELL_SUITE(name)                                                                          \
    TestSuite(name, .init = enter_scratch, .fini = leave_scratch, .timeout = 120)
void enter_scratch(void);
void leave_scratch(void);

/* What `run` and `printed` return lasts until the next run. */
typedef struct Run {
    int status;
    const char *out, *err;
} Run;

/* `abut` is on the path. $DATA is this folder's data, and $EXAMPLES the examples'. */
Run run(const char *command);

/* The command must exit with 0. */
Run done(const char *command);
json_t *printed(const char *command);

/* The command must exit with 2, print nothing, and have these words in its message. */
void refused(const char *command, const char *words);

void put_file(const char *name, const char *text);

/* Follows keys and indices, as in "contacts/0/normal/2". What they lead to must exist. */
json_t *at(json_t *json, const char *path);
double number_at(json_t *json, const char *path);

/* The contacts' pairs, as in "0-1 2-5 ". It lasts until the next call. */
const char *pairs_of(json_t *result);

#define CHECK_TEXT(actual, expected)                                                               \
    do {                                                                                           \
        const char *text_ = (actual);                                                              \
        CHECK(text_ &&strcmp(text_, expected) == 0, "got\n%s\nnot\n%s", text_, expected);          \
    } while (0)

#define CHECK_HOLDS(text, words) CHECK(strstr(text, words), "\"%s\" lacks \"%s\"", text, words)
