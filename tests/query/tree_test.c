/* Queries on a bare tree, against every box in turn. Whole numbers make ties and grazes common, and
   keep the brute force exact. */
#include "stage.h"

enum { BOXES = 400, QUERIES = 200 };

typedef struct Extents {
    double min[3], max[3];
} Extents;

typedef struct Yard {
    int dimensions;
    Extents boxes[BOXES], queries[QUERIES];
    double directions[QUERIES][3];
    abut_tree *tree;
    abut_hits *hits, *all;
} Yard;

static Extents random_extents(Random *random, int dimensions, double offset) {
    Extents extents = {0};
    for (int k = 0; k < dimensions; k++) {
        extents.min[k] = offset + random_below(random, 24);
        extents.max[k] = extents.min[k] + random_below(random, 4);
    }
    return extents;
}

static double gap_between(const Extents *a, const double *min, const double *max) {
    double squared = 0;
    for (int k = 0; k < 3; k++)
        squared += pow(fmax(0, fmax(a->min[k] - max[k], min[k] - a->max[k])), 2);
    return sqrt(squared);
}

/* Directions are whole numbers up to 2, so a ray first meets a box at a multiple of a half. */
static double first_inside(const Extents *box, const double *origin, const double *direction) {
    for (int halves = 0; halves < 60; halves++) {
        bool inside = true;
        for (int k = 0; k < 3; k++) {
            const double x = origin[k] + direction[k] * halves / 2;
            inside &= box->min[k] <= x && x <= box->max[k];
        }
        if (inside) return halves / 2.0;
    }
    return INFINITY;
}

typedef enum Question { NEAREST, RAYS } Question;

static void ask(const Yard *yard, Question question, size_t keep, abut_hits *hits) {
    abut_query_def def = detailed();
    def.max_distance = question == RAYS ? INFINITY : 5;
    const abut_view points = abut_f64(yard->queries->min, sizeof(Extents));
    const abut_view directions = abut_f64(yard->directions[0], sizeof *yard->directions);
    CHECK_OK(question == RAYS
                 ? abut_tree_cast_rays(yard->tree, &def, QUERIES, points, directions, keep, hits)
                 : abut_tree_nearest_to_points(yard->tree, &def, QUERIES, points, keep, hits));
}

static void check_ranked(const Yard *yard, Question question) {
    ask(yard, question, ABUT_ALL, yard->all);
    check_order(yard->all, yard->all->distances);
    cr_assert_gt(yard->all->count, QUERIES);
    for (size_t i = 0; i < QUERIES; i++)
        for (uint32_t id = 0; id < BOXES; id++) {
            const Extents *box = &yard->boxes[id];
            const double *point = yard->queries[i].min;
            const double distance = question == RAYS ? first_inside(box, point, yard->directions[i])
                                                     : gap_between(box, point, point);
            const ptrdiff_t hit = find_hit(yard->all, i, id);
            CHECK((hit >= 0) == (distance <= (question == RAYS ? 99 : 5)), "query %zu", i);
            if (hit < 0) continue;
            CHECK_NEAR(yard->all->distances[hit], distance, 0);
            CHECK_NEAR(gap_between(box, yard->all->points[hit], yard->all->points[hit]), 0, 0);
        }
    for (size_t k = 0; k < sizeof keeps / sizeof *keeps; k++) {
        ask(yard, question, keeps[k], yard->hits);
        check_first_of(yard->hits, keeps[k], yard->all);
    }
}

static void check_boxes(const Yard *yard, double margin) {
    abut_query_def def = abut_query_defaults();
    def.margin = margin;
    CHECK_OK(abut_tree_overlap_boxes(yard->tree, &def, QUERIES,
                                     abut_f64(yard->queries->min, sizeof(Extents)),
                                     abut_f64(yard->queries->max, sizeof(Extents)), yard->hits));
    check_order(yard->hits, NULL);
    for (size_t i = 0; i < QUERIES; i++)
        for (uint32_t id = 0; id < BOXES; id++) {
            const Extents *query = &yard->queries[i];
            const double gap = gap_between(&yard->boxes[id], query->min, query->max);
            CHECK((find_hit(yard->hits, i, id) >= 0) == (gap <= margin), "query %zu", i);
        }
}

Test(tree_queries, agree_with_brute_force_under_each_build_and_far_out) {
    for (int round = 0; round < 6; round++) {
        Random random = {(uint64_t)round};
        Yard yard = {.dimensions = 2 + round % 2, .hits = new_hits(), .all = new_hits()};
        const double offset = round < 3 ? 0 : 1e12;
        for (int i = 0; i < BOXES; i++)
            yard.boxes[i] = random_extents(&random, yard.dimensions, offset);
        for (int i = 0; i < QUERIES; i++) {
            yard.queries[i] = random_extents(&random, yard.dimensions, offset);
            for (int k = 0; k < yard.dimensions; k++)
                yard.directions[i][k] = (double)random_below(&random, 5) - 2;
            if (yard.directions[i][0] == 0 && yard.directions[i][1] == 0) yard.directions[i][0] = 1;
        }
        abut_tree_def def = abut_tree_defaults();
        def.dimensions = yard.dimensions;
        CHECK_OK(abut_tree_create(&def, &yard.tree));
        CHECK_OK(abut_tree_set(yard.tree, BOXES, NULL, abut_f64(yard.boxes->min, sizeof(Extents)),
                               abut_f64(yard.boxes->max, sizeof(Extents))));
        if (round % 3) CHECK_OK(abut_tree_rebuild(yard.tree, (abut_build)(round % 3)));
        check_boxes(&yard, 0);
        check_boxes(&yard, 2);
        check_ranked(&yard, NEAREST);
        check_ranked(&yard, RAYS);
        abut_hits_destroy(yard.hits);
        abut_hits_destroy(yard.all);
        abut_tree_destroy(yard.tree);
    }
}

Test(tree_queries, a_vertical_ray_misses_a_box_to_its_side_and_grazes_its_face) {
    abut_tree_def def = abut_tree_defaults();
    def.dimensions = 2;
    abut_tree *tree;
    CHECK_OK(abut_tree_create(&def, &tree));
    abut_hits *hits = new_hits();
    const float box[] = {21, 14, 23, 16}, origins[] = {6, 0, 23, 0}, up[] = {0, 1, 0, 1};
    for (size_t boxes = 0; boxes < 2; boxes++) {
        CHECK_OK(abut_tree_set(tree, boxes, NULL, abut_f32(box, 0), abut_f32(box + 2, 0)));
        CHECK_OK(abut_tree_cast_rays(tree, NULL, 2, abut_f32(origins, 0), abut_f32(up, 0),
                                     ABUT_NEAREST, hits));
        cr_assert(hits->offsets[1] == 0 && hits->count == boxes);
    }
    cr_assert_eq(hits->distances[0], 14);
    abut_hits_destroy(hits);
    abut_tree_destroy(tree);
}
