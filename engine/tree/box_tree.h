/* Boxes by slot, in hierarchies that are kept up to date, and the sorted pairs that overlap. It is
   the engine of abut_tree and of a world's broad phase.

   Writing a box only notes it. A refresh then brings the hierarchies up to date by whichever is
   cheaper: a path for each box, or a new build. */
#pragma once

#include "base/slots.h"
#include "tree/bvh.h"

/* Fixed boxes have a hierarchy of their own, built for queries, and pair only with moving ones
   unless asked. While they stay put they cost nothing. */
typedef enum Layer { LAYER_MOVING, LAYER_FIXED, LAYER_NONE } Layer;

typedef struct BoxTree {
    const Runtime *runtime;
    int dimensions;
    size_t slot_count;

    /* By slot. */
    Bounds *bounds; /* as given; null until doubles are */
    Box *boxes;     /* in the frame; with bounds, as of the last refresh */
    uint8_t *layers;

    Frame frame;
    Bvh bvh[2]; /* by layer, over slots; its boxes may be larger than `boxes` */
} BoxTree;

/* The runtime must outlive the tree. */
void abut_box_tree_init(BoxTree *tree, const Runtime *runtime, int dimensions);
void abut_box_tree_free(BoxTree *tree);

/* Makes room for slots below slot_count, new ones in LAYER_NONE, so that the next two cannot fail.
   With ABUT_F64, `bounds` exists from then on. */
abut_status abut_box_tree_reserve(BoxTree *tree, size_t slot_count, abut_scalar scalar);

/* Notes that the caller wrote these slots' `bounds` (or `boxes`, while there are no bounds), or
   will before the next refresh. Bounds may be infinite, as a plane's are, but not NaN. */
void abut_box_tree_touch(BoxTree *tree, Batch batch);

/* Adds a slot, moves it between layers, or with LAYER_NONE takes it out. Touches it too. */
void abut_box_tree_place(BoxTree *tree, uint32_t slot, Layer layer);

/* Brings the hierarchies up to date, as searches need. After a failure it can be tried again. */
abut_status abut_box_tree_refresh(BoxTree *tree);

/* The same, building the moving layer anew by the given method. */
abut_status abut_box_tree_rebuild(BoxTree *tree, abut_build method);

typedef struct PairRequest {
    const uint32_t *ids; /* by slot; null if slots are in the order of their ids */
    size_t max_pairs;    /* 0: 2^24 plus 64 a box */
    bool fixed_pairs;    /* whether two fixed boxes pair */
} PairRequest;

/* Refreshes, and gives the pairs of slots whose boxes overlap or touch, ordered by id within each
   pair and along the list. The list lasts until the next of these calls. */
abut_status abut_box_tree_pairs(BoxTree *tree, PairRequest request, const abut_pair **pairs,
                                size_t *count);

/* As abut_tree_nodes, for both layers of a refreshed tree. */
size_t abut_box_tree_nodes(const BoxTree *tree, size_t capacity, abut_node *nodes);

static inline Bounds box_tree_bounds(const BoxTree *tree, uint32_t slot) {
    return tree->bounds ? tree->bounds[slot] : box_bounds(&tree->boxes[slot]);
}

/* The slots of a refreshed tree whose boxes overlap or touch the given bounds, exactly, in no
   particular order. Used as a BvhSearch is. */
typedef struct BoxSearch {
    const BoxTree *tree;
    Bounds bounds;
    Layer layer;
    BvhSearch bvh;
} BoxSearch;

static inline void box_search_begin(BoxSearch *search, const BoxTree *tree, const Bounds *bounds) {
    const Box box = frame_box(&tree->frame, bounds);
    search->tree = tree;
    search->bounds = *bounds;
    search->layer = LAYER_MOVING;
    bvh_search_begin(&search->bvh, &tree->bvh[LAYER_MOVING], &box);
}

static inline bool box_search_next(BoxSearch *search, uint32_t *slot) {
    for (;;) {
        while (bvh_search_next(&search->bvh, slot)) {
            const Bounds bounds = box_tree_bounds(search->tree, *slot);
            if (bounds_overlap(&bounds, &search->bounds)) return true;
        }
        if (search->layer == LAYER_FIXED) return false;
        const Box box = search->bvh.box;
        search->layer = LAYER_FIXED;
        bvh_search_begin(&search->bvh, &search->tree->bvh[LAYER_FIXED], &box);
    }
}
