/* Passes a settle's progress on to Python now and then. Each visit takes the GIL, which a busy
   thread gives up only after some milliseconds. */
#include <abut/base.h>

#include <time.h>

static const double INTERVAL = 0.05; /* seconds */

typedef struct Watch {
    bool (*visit)(double done);
    double due; /* on the monotonic clock */
    bool cancelled;
} Watch;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* An abut_progress whose context is a Watch. The start and the end are always passed on. */
ABUT_API bool abut_python_watch(void *context, double done) {
    Watch *watch = context;
    if (!watch->cancelled && (done >= 1 || now() >= watch->due)) {
        watch->cancelled = !watch->visit(done);
        watch->due = now() + INTERVAL;
    }
    return !watch->cancelled;
}
