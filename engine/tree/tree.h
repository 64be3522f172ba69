/* abut_tree: a box tree under the host's ids. */
#pragma once

#include "base/lock.h"
#include "tree/box_tree.h"

struct abut_tree {
    Runtime runtime;
    size_t max_pairs;
    Slots slots;
    BatchBuffers batch;
    BoxTree boxes;
    Pairs pairs;       /* by id, when those differ from the slots */
    atomic_bool fresh; /* whether the hierarchy is known to be up to date */
    Lock lock;         /* held by the one of many readers that refreshes */
};

/* What a function that takes a const tree calls before it searches. */
abut_status abut_tree_refresh(const abut_tree *tree);
