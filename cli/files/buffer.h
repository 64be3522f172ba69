/* A growing run of bytes, or of items of one type. All zero is empty. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct Buffer {
    void *data; /* the owner frees it */
    size_t size, capacity;
} Buffer;

static inline bool buffer_reserve(Buffer *buffer, size_t more) {
    if (buffer->data && more <= buffer->capacity - buffer->size) return true;
    size_t capacity = 2 * buffer->size + more + 64;
    void *data = realloc(buffer->data, capacity);
    if (!data) return false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

static inline bool buffer_append(Buffer *buffer, const void *bytes, size_t size) {
    if (!buffer_reserve(buffer, size)) return false;
    memcpy((char *)buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    return true;
}
