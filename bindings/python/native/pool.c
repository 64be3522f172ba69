/* The threads that every tree and world in a Python process shares.

   They take OpenMP's place, whose runtime hangs in a forked child, would have to be installed
   beside a wheel, and may clash with the copies that other packages bring. */
#include <abut/base.h>

#include <pthread.h>
#include <signal.h>

typedef struct Batch {
    abut_task *task;
    void *data;
    size_t count, started, ended;
    struct Batch *next;
} Batch;

typedef struct Pool {
    pthread_mutex_t lock; /* guards the rest, and every batch */
    pthread_cond_t posted, ended;
    Batch *open; /* those with a task that has not started */
    size_t workers;
} Pool;

#define IDLE_POOL                                                                                  \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER }

static Pool pool = IDLE_POOL;

/* Runs the next task of an open batch. The lock is held before and after. */
static void run_next(Batch *batch) {
    const size_t index = batch->started++;
    if (batch->started == batch->count) {
        Batch **link = &pool.open;
        while (*link != batch) link = &(*link)->next;
        *link = batch->next;
    }
    pthread_mutex_unlock(&pool.lock);
    batch->task(batch->data, index);
    pthread_mutex_lock(&pool.lock);
    if (++batch->ended == batch->count) pthread_cond_broadcast(&pool.ended);
}

static void *work(void *unused) {
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (!pool.open) pthread_cond_wait(&pool.posted, &pool.lock);
        run_next(pool.open);
    }
    return unused;
}

/* Workers block every signal, so that Ctrl-C reaches a thread of Python's. If the system has no
   more threads to give, the caller does their share. */
static void hire(size_t workers) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    for (; pool.workers < workers && pthread_create(&thread, NULL, work, NULL) == 0; pool.workers++)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* A child has none of the workers, and none of the threads that held the lock or own a batch. */
static void start_afresh(void) {
    pool = (Pool)IDLE_POOL;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, start_afresh);
}

/* An abut_pool's parallel_for. The caller takes tasks too, so it never waits for a worker that is
   asleep or busy with another world. */
ABUT_API void abut_python_parallel_for(void *context, size_t count, abut_task *task, void *data) {
    (void)context;
    if (count == 0) return;
    pthread_mutex_lock(&pool.lock);
    if (pool.workers < count - 1) hire(count - 1);
    Batch batch = {task, data, count, .next = pool.open};
    pool.open = &batch;
    pthread_cond_broadcast(&pool.posted);
    while (batch.started < count) run_next(&batch);
    while (batch.ended < count) pthread_cond_wait(&pool.ended, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}
