#include "files/source.h"

#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Bytes with no name are taken as they are. */
typedef struct Encoding {
    const char *mark, *name;
} Encoding;

static const Encoding encodings[] = {
    {"\xef\xbb\xbf", NULL}, {"\xff\xfe", "UTF-16LE"}, {"\xfe\xff", "UTF-16BE"}, {"", NULL}};

/* Between UTF-8 and UTF-16, where neither takes more than twice the bytes of the other. */
static char *convert(const char *to, const char *from, const char *bytes, size_t *size) {
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1) return NULL;
    size_t room = 2 * *size;
    char *result = calloc(room + 1, 1), *in = (char *)bytes, *end = result;
    if (result && iconv(converter, &in, size, &end, &room) != (size_t)-1) {
        *size = (size_t)(end - result);
    } else {
        free(result);
        result = NULL;
    }
    iconv_close(converter);
    return result;
}

bool source_decode(Source *source, const char *bytes, size_t size, Problem *problem) {
    if (size == 0) bytes = "";
    const Encoding *encoding = encodings;
    while (size < strlen(encoding->mark) ||
           memcmp(bytes, encoding->mark, strlen(encoding->mark)) != 0)
        encoding++;
    bytes += strlen(encoding->mark);
    *source = (Source){NULL, size - strlen(encoding->mark), encoding};
    if (encoding->name) {
        source->text = convert("UTF-8", encoding->name, bytes, &source->size);
        return source->text || REFUSE(problem, "its byte-order mark says UTF-16, but it is not");
    }
    source->text = calloc(source->size + 1, 1);
    if (!source->text) return OUT_OF_MEMORY(problem);
    memcpy(source->text, bytes, source->size);
    return true;
}

bool source_encode(const Source *source, const char *text, size_t size, FILE *out) {
    const char *name = source->encoding->name;
    char *converted = name ? convert(name, "UTF-8", text, &size) : NULL;
    if (name && !converted) return false;
    fputs(source->encoding->mark, out);
    fwrite(name ? converted : text, 1, size, out);
    free(converted);
    return true;
}
