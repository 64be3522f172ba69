/* A host's own pool of POSIX threads, in the form that abut_pool takes. */
#pragma once

#include <abut/base.h>

typedef struct Pool Pool;

/* `threads` counts the caller's own, which works too. Null if they cannot be started. */
Pool *pool_create(int threads);
void pool_destroy(Pool *pool);

/* Safe on many threads at once, as queries on one world need. */
void pool_parallel_for(void *context, size_t count, abut_task *task, void *data);
