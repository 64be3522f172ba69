/* A host's allocator that counts, and refuses on request. Its blocks are dirty and misaligned. */
#pragma once

#include <abut/abut.h>

#include <stdatomic.h>
#include <stdlib.h>

typedef struct Ledger {
    atomic_size_t requests, refusals;
    atomic_size_t bytes, peak; /* in use now, and at most */
    size_t first_refused;      /* the number of a request, from 1; 0: none */
    bool stays_empty;          /* whether the requests after that one are refused too */
} Ledger;

enum { LEDGER_HEADER = sizeof(size_t) + 1, LEDGER_DIRT = 1 << 20 };

/* Relaxed, since ordering the threads that allocate would hide their races from ThreadSanitizer. */
static inline size_t ledger_add(atomic_size_t *counter, size_t amount) {
    return atomic_fetch_add_explicit(counter, amount, memory_order_relaxed) + amount;
}

static inline void *ledger_allocate(void *context, size_t size) {
    Ledger *ledger = context;
    const size_t number = ledger_add(&ledger->requests, 1), first = ledger->first_refused;
    if (first && (number == first || (number > first && ledger->stays_empty))) {
        ledger_add(&ledger->refusals, 1);
        return NULL;
    }
    char *block = malloc(LEDGER_HEADER + size);
    if (!block) return NULL;
    memcpy(block, &size, sizeof size);
    const size_t bytes = ledger_add(&ledger->bytes, size);
    size_t peak = 0;
    while (peak < bytes &&
           !atomic_compare_exchange_weak_explicit(&ledger->peak, &peak, bytes, memory_order_relaxed,
                                                  memory_order_relaxed))
        continue;
    return memset(block + LEDGER_HEADER, 0xa5, size < LEDGER_DIRT ? size : LEDGER_DIRT);
}

static inline void ledger_release(void *context, void *block) {
    char *start = (char *)block - LEDGER_HEADER;
    size_t size;
    memcpy(&size, start, sizeof size);
    ledger_add(&((Ledger *)context)->bytes, 0 - size);
    free(start);
}

static inline abut_allocator ledger_allocator(Ledger *ledger) {
    return (abut_allocator){ledger_allocate, ledger_release, ledger};
}
