/* Numbers and the user's words, as text. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct NumberText {
    char text[32];
} NumberText;

/* A finite number in few digits, which read back as the same number. */
NumberText number_text(double value);

/* Steps over one character of UTF-8. A byte that is not part of one gives U+FFFD. */
uint32_t next_character(const char **text);
void put_character(FILE *out, uint32_t character);

/* Whether a terminal or an XML parser would take a character as something other than text. */
static inline bool is_control(uint32_t character) {
    return character < 0x20 || (character >= 0x7f && character < 0xa0) || (character | 1) == 0xffff;
}

/* Valid JSON whatever the bytes are. */
void put_json_string(FILE *out, const char *text);
void put_json_vector(FILE *out, const double *vector, int dimensions);

/* Whether `word` looks like a slip for `known`, which is in lower case. */
bool nearly_matches(const char *word, const char *known);

/* Whatever the letter case. */
bool has_suffix(const char *text, const char *suffix);

static inline const char *plural(size_t count, const char *one, const char *many) {
    return count == 1 ? one : many;
}
