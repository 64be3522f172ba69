/* Why a call failed, in words for the user. */
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Problem {
    char text[1024];
} Problem;

#ifdef __GNUC__
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#else
#define PRINTF_LIKE(format_index)
#endif

/* The arguments may point into the problem's own text. */
PRINTF_LIKE(2) void problem_set(Problem *problem, const char *format, ...);

/* Sets the problem and is false, for `return REFUSE(...)`. */
#define REFUSE(problem, ...) (problem_set(problem, __VA_ARGS__), false)
#define OUT_OF_MEMORY(problem) REFUSE(problem, "out of memory")

#ifdef __cplusplus
}
#endif
