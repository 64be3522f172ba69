#include "files/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool reads_back(NumberText *number, int digits, double value) {
    snprintf(number->text, sizeof number->text, "%.*g", digits, value);
    return strtod(number->text, NULL) == value;
}

NumberText number_text(double value) {
    NumberText number, shorter;
    if (fabs(value) < 1e15 && value == trunc(value)) {
        snprintf(number.text, sizeof number.text, "%lld", (long long)value);
    } else if (!reads_back(&number, 16, value)) {
        snprintf(number.text, sizeof number.text, "%.17g", value);
    } else if (strlen(number.text) > 16 && reads_back(&shorter, 15, value)) {
        return shorter; /* 9.3, whose 16 digits are 9.300000000000001 */
    }
    return number;
}

uint32_t next_character(const char **text) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80) return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4) return 0xfffd;
    int more = bytes[0] < 0xe0 ? 1 : bytes[0] < 0xf0 ? 2 : 3;
    uint32_t character = bytes[0] & (0x3fU >> more);
    for (int i = 1; i <= more; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 0xfffd;
        character = character << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = character >= 0xd800 && character < 0xe000;
    if (character < least[more] || character > 0x10ffff || surrogate) return 0xfffd;
    *text += more;
    return character;
}

void put_character(FILE *out, uint32_t character) {
    static const uint32_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    putc((int)(lead[more] | character >> 6 * more), out);
    while (more--) putc((int)(0x80 | (character >> 6 * more & 0x3f)), out);
}

void put_json_string(FILE *out, const char *text) {
    putc('"', out);
    while (*text) {
        uint32_t character = next_character(&text);
        if (character == '"' || character == '\\') putc('\\', out);
        if (is_control(character)) {
            fprintf(out, "\\u%04x", (unsigned)character);
        } else {
            put_character(out, character);
        }
    }
    putc('"', out);
}

void put_json_vector(FILE *out, const double *vector, int dimensions) {
    for (int k = 0; k < dimensions; k++) {
        fputs(k ? ", " : "[", out);
        fputs(number_text(vector[k]).text, out);
    }
    putc(']', out);
}

/* An edit drops, adds or changes a letter, or swaps two neighbours. */
static bool within_edits(const char *word, const char *known, int edits) {
    while (*word && tolower((unsigned char)*word) == *known) word++, known++;
    if (!*word && !*known) return true;
    if (edits-- == 0) return false;
    if (*word && within_edits(word + 1, known, edits)) return true;
    if (*known && within_edits(word, known + 1, edits)) return true;
    if (!*word || !*known) return false;
    bool swapped = word[0] == known[1] && word[1] == known[0];
    return within_edits(word + 1, known + 1, edits) ||
           (swapped && within_edits(word + 2, known + 2, edits));
}

bool nearly_matches(const char *word, const char *known) {
    return within_edits(word, known, strlen(known) >= 6 ? 2 : 1);
}

bool has_suffix(const char *text, const char *suffix) {
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcasecmp(text + length - tail, suffix) == 0;
}
