/* Trees and worlds whose state is the same by every route. */
#include "golden.h"

#include <stdlib.h>

enum { HISTORY_FRAMES = 4, HULL_POINTS = 14, FIELD_SIDE = 12 };

static const size_t ROW = 3 * sizeof(double);

double *random_rows(Random *random, size_t count, double low, double high) {
    double *rows = allocate(count, ROW);
    for (size_t i = 0; i < 3 * count; i++) rows[i] = random_between(random, low, high);
    return rows;
}

abut_pose random_pose(Random *random, double side) {
    abut_pose pose;
    double square = 0;
    for (int k = 0; k < 3; k++) pose.position[k] = random_between(random, 0, side);
    for (int k = 0; k < 4; k++) {
        pose.rotation[k] = random_between(random, -1, 1);
        square += pose.rotation[k] * pose.rotation[k];
    }
    for (int k = 0; k < 4; k++) pose.rotation[k] /= sqrt(square);
    pose.angle = random_between(random, -7, 7);
    return pose;
}

static uint32_t *order_of_insertion(const Route *route, size_t count) {
    uint32_t *ids = allocate(count, sizeof *ids);
    for (uint32_t i = 0; i < count; i++) ids[i] = i;
    if (route->shuffled) random_shuffle(&(Random){1}, ids, count);
    return ids;
}

/* How far a body is from its final place, some frames before the end. First it jumps, and then it
   creeps, so that both a rebuilt hierarchy and a kept one are in its past. */
static double offset(uint32_t id, int axis, int frames_left) {
    const double speed = frames_left == HISTORY_FRAMES ? 0.2 : 0.002;
    return speed * frames_left * ((int)((id + 2 * axis) % 5) - 2);
}

abut_tree *make_tree(const Route *route, Recipe recipe) {
    abut_tree_def def = abut_tree_defaults();
    def.dimensions = recipe.dimensions, def.threads = route->threads, def.pool = route->pool;
    abut_tree *tree;
    require(abut_tree_create(&def, &tree));

    const size_t count = recipe.count;
    Random random = {2};
    double *corners = random_rows(&random, count, 0, recipe.side);
    double *edges = random_rows(&random, count, 0.2, 1.8);
    double *min = allocate(count, ROW), *max = allocate(count, ROW);
    uint32_t *ids = order_of_insertion(route, count);
    for (int left = route->history ? HISTORY_FRAMES : 0; left >= 0; left--) {
        for (size_t i = 0; i < count; i++)
            for (int k = 0; k < 3; k++) {
                min[3 * i + k] = corners[3 * ids[i] + k] + offset(ids[i], k, left);
                max[3 * i + k] = min[3 * i + k] + edges[3 * ids[i] + k];
            }
        require(abut_tree_set(tree, count, ids, abut_f64(min, ROW), abut_f64(max, ROW)));
        if (left == 0) break;
        const abut_pair *pairs;
        size_t pair_count;
        require(abut_tree_pairs(tree, &pairs, &pair_count));
        require(abut_tree_remove(tree, count / 200, ids + left * count / 10));
    }
    free(corners), free(edges), free(min), free(max), free(ids);
    return tree;
}

typedef struct Geometries {
    abut_geometry *hull, *support, *mesh, *compound, *ground;
} Geometries;

/* A ball of radius 0.2 swept along x. */
static void support(void *context, const double direction[3], double point[3]) {
    (void)context;
    for (int k = 0; k < 3; k++) point[k] = 0.2 * direction[k];
    point[0] += direction[0] < 0 ? -0.3 : 0.3;
}

static void make_convex_geometries(Geometries *made, Random *random, int dimensions) {
    double *points = random_rows(random, HULL_POINTS, -0.5, 0.5);
    require(abut_hull_create(dimensions, HULL_POINTS, abut_f64(points, ROW), NULL, &made->hull));
    free(points);
    abut_support_def def = abut_support_defaults();
    def.dimensions = dimensions, def.support = support;
    require(abut_support_create(&def, &made->support));
}

static void make_concave_geometries(Geometries *made, Random *random, Recipe recipe) {
    const abut_child children[] = {{abut_box(1, 0.3, 0.3), abut_pose_at(0, 0.3, 0)},
                                   {abut_sphere(0.3), abut_pose_at(0.3, -0.2, 0)}};
    require(abut_compound_create(recipe.dimensions, 2, children, NULL, &made->compound));

    /* A dart, or an octahedron with one corner pushed in. */
    static const double points[][3] = {{0.7, 0, 0},     {-0.5, 0.6, 0}, {-0.1, 0, 0},
                                       {-0.5, -0.6, 0}, {0.1, 0, 0.6},  {0.1, 0, -0.6}};
    static const uint32_t triangles[] = {0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4,
                                         1, 0, 5, 2, 1, 5, 3, 2, 5, 0, 3, 5};
    if (recipe.dimensions == 2) {
        require(
            abut_outline_create(4, abut_f64(points[0], ROW), ABUT_MESH_SOLID, NULL, &made->mesh));
        return;
    }
    abut_mesh_def mesh = abut_mesh_defaults();
    mesh.point_count = 6, mesh.points = abut_f64(points[0], ROW);
    mesh.part_count = 8, mesh.indices = triangles;
    require(abut_mesh_create(&mesh, &made->mesh));

    double *heights = random_rows(random, (size_t)FIELD_SIDE * FIELD_SIDE, 0, 0.6);
    abut_height_field_def field = abut_height_field_defaults();
    field.columns = field.rows = FIELD_SIDE, field.heights = abut_f64(heights, ROW);
    field.spacing[0] = field.spacing[1] = recipe.side / (FIELD_SIDE - 1);
    require(abut_height_field_create(&field, &made->ground));
    free(heights);
}

static abut_shape pick_shape(Random *random, Recipe recipe, const Geometries *made) {
    double size[3];
    for (int k = 0; k < 3; k++) size[k] = random_between(random, 0.5, 1.3);
    const bool solid = recipe.dimensions == 3;
    const abut_shape shapes[] = {
        abut_sphere(size[0] / 2),
        abut_box(size[0], size[1], size[2]),
        abut_capsule(size[0] / 4, size[1]),
        solid ? abut_cylinder(size[0] / 2, size[1]) : abut_box(size[0], 0.1, 0),
        solid ? abut_cone(size[0] / 2, size[1]) : abut_capsule(0.1, size[1]),
        abut_ellipsoid(size[0] / 2, size[1] / 2, size[2] / 2),
        abut_shape_of(made->hull),
        abut_shape_of(made->support),
        abut_shape_of(made->mesh),
        abut_shape_of(made->compound)};
    if (recipe.mix == MIX_SPHERES) return shapes[0];
    if (recipe.mix == MIX_ALIGNED_BOXES) return shapes[1];
    return shapes[random_below(random, recipe.mix == MIX_CONVEX ? 8 : 10)];
}

static abut_body_def *make_bodies(Random *random, Recipe recipe, const Geometries *made) {
    abut_body_def *bodies = allocate(recipe.count, sizeof *bodies);
    for (size_t i = 0; i < recipe.count; i++) {
        abut_body_def *body = &bodies[i];
        *body = abut_body_defaults();
        body->shape = pick_shape(random, recipe, made);
        body->pose = random_pose(random, recipe.side);
        const double *at = body->pose.position;
        if (recipe.mix == MIX_ALIGNED_BOXES || i % 4 == 0)
            body->pose = abut_pose_at(at[0], at[1], at[2]);
        body->mass = random_between(random, 1, 3);
        body->anchored = i % 50 == 0;
    }
    if (recipe.mix >= MIX_CONVEX && !recipe.periodic) {
        bodies[0].shape = made->ground ? abut_shape_of(made->ground) : abut_plane(0, 1, 0, 0);
        bodies[0].pose = abut_pose_at(0, 0, 0);
    }
    return bodies;
}

static void add_bodies(abut_world *world, const Route *route, size_t count,
                       const abut_body_def *bodies) {
    uint32_t *ids = order_of_insertion(route, count);
    abut_body_def *rows = allocate(count, sizeof *rows);
    const int frames = route->history ? HISTORY_FRAMES : 0;
    for (int left = frames; left >= 0; left--) {
        for (size_t i = 0; i < count; i++) {
            rows[i] = bodies[ids[i]];
            for (int k = 0; k < 3; k++) rows[i].pose.position[k] += offset(ids[i], k, left);
        }
        require(left == frames ? abut_world_add(world, count, ids, rows)
                               : abut_world_set_poses(world, count, ids,
                                                      abut_f64(rows->pose.position, sizeof *rows),
                                                      abut_f64(NULL, 0)));
        if (left == 0) break;
        const abut_contacts *contacts;
        require(abut_world_detect(world, &contacts));
        const size_t first = left * count / 10, leaving = count / 200 + 1;
        require(abut_world_remove(world, leaving, ids + first));
        require(abut_world_add(world, leaving, ids + first, rows + first));
    }
    free(ids), free(rows);
}

abut_world *make_world(const Route *route, Recipe recipe) {
    abut_world_def def = abut_world_defaults();
    def.dimensions = recipe.dimensions, def.threads = route->threads, def.pool = route->pool;
    def.margin = 0.02;
    def.report |= ABUT_REPORT_PARTS | ABUT_REPORT_IMAGES;
    if (recipe.periodic) def.period[0] = def.period[1] = recipe.side;
    abut_world *world;
    require(abut_world_create(&def, &world));

    Random random = {3};
    Geometries made = {0};
    make_convex_geometries(&made, &random, recipe.dimensions);
    if (recipe.mix == MIX_CONCAVE) make_concave_geometries(&made, &random, recipe);
    abut_body_def *bodies = make_bodies(&random, recipe, &made);
    add_bodies(world, route, recipe.count, bodies);
    free(bodies);
    abut_geometry *const all[] = {made.hull, made.support, made.mesh, made.compound, made.ground};
    for (int i = 0; i < 5; i++) abut_geometry_release(all[i]);
    return world;
}
