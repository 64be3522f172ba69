/* A lock that needs no thread library and no setting up: all zero is unlocked. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#if defined(_WIN32)
#include <windows.h>
#define YIELD() SwitchToThread()
#elif defined(__wasm__)
#define YIELD() ((void)0)
#else
#include <sched.h>
#define YIELD() sched_yield()
#endif

typedef struct Lock {
    atomic_bool held;
} Lock;

static inline void lock_acquire(Lock *lock) {
    while (atomic_exchange_explicit(&lock->held, true, memory_order_acquire)) YIELD();
}

static inline void lock_release(Lock *lock) {
    atomic_store_explicit(&lock->held, false, memory_order_release);
}
