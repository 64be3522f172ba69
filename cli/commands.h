/* The commands, and what they share. */
#pragma once

#include "options.h"

typedef struct Job {
    const Options *options;
    const Document *document;
    abut_world *world;
    FILE *out, *picture; /* the picture's is null unless one was asked for */
    Problem *problem;

    /* A settle's, which is told once its result is safely written. */
    Problem summary;
    bool overlaps_left;
} Job;

bool run_detect(Job *job);
bool run_trace(Job *job);
bool run_settle(Job *job);

/* Passes on why a library call failed. */
bool succeeded(const Job *job, abut_status status);
