#include "pool.h"

#include <pthread.h>
#include <stdlib.h>

struct Pool {
    pthread_mutex_t mutex; /* guards all but the threads */
    pthread_cond_t posted, finished;
    abut_task *task; /* of the loop in progress; null between loops */
    void *data;
    size_t count, started, ended;
    bool closing;
    int thread_count;
    pthread_t threads[];
};

/* Called with the mutex held. */
static void run_tasks(Pool *pool) {
    while (pool->started < pool->count) {
        const size_t index = pool->started++;
        pthread_mutex_unlock(&pool->mutex);
        pool->task(pool->data, index);
        pthread_mutex_lock(&pool->mutex);
        if (++pool->ended == pool->count) pthread_cond_signal(&pool->finished);
    }
}

static void *serve(void *context) {
    Pool *pool = context;
    pthread_mutex_lock(&pool->mutex);
    for (run_tasks(pool); !pool->closing; run_tasks(pool))
        pthread_cond_wait(&pool->posted, &pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

void pool_parallel_for(void *context, size_t count, abut_task *task, void *data) {
    Pool *pool = context;
    pthread_mutex_lock(&pool->mutex);
    if (pool->task) {
        /* Busy with another caller's loop. No task waits for another, so these can run here. */
        pthread_mutex_unlock(&pool->mutex);
        for (size_t i = 0; i < count; i++) task(data, i);
        return;
    }
    pool->task = task, pool->data = data;
    pool->count = count, pool->started = pool->ended = 0;
    pthread_cond_broadcast(&pool->posted);
    run_tasks(pool);
    while (pool->ended < count) pthread_cond_wait(&pool->finished, &pool->mutex);
    pool->task = NULL;
    pthread_mutex_unlock(&pool->mutex);
}

Pool *pool_create(int threads) {
    Pool *pool = malloc(sizeof *pool + (size_t)threads * sizeof(pthread_t));
    if (!pool) return NULL;
    *pool = (Pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER};
    for (; pool->thread_count < threads - 1; pool->thread_count++)
        if (pthread_create(&pool->threads[pool->thread_count], NULL, serve, pool) != 0) {
            pool_destroy(pool);
            return NULL;
        }
    return pool;
}

void pool_destroy(Pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    pool->closing = true;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->mutex);
    for (int i = 0; i < pool->thread_count; i++) pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->posted);
    pthread_cond_destroy(&pool->finished);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}
