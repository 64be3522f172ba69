/* Run under mpirun. Every rank also holds each scene whole, in a plain world, as the oracle. */
#include "support/random.h"

#include <abut/mpi.h>

#include <stdio.h>
#include <stdlib.h>

static int rank, ranks;

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (condition) break;                                                                      \
        fprintf(stderr, "rank %d, line %d: %s\n  %s\n", rank, __LINE__, #condition,                \
                abut_mpi_last_error());                                                            \
        MPI_Abort(MPI_COMM_WORLD, 1);                                                              \
        abort();                                                                                   \
    } while (0)
#define CHECK_OK(call) CHECK((call) == ABUT_OK)
#define CHECK_REFUSED(call, words)                                                                 \
    CHECK((call) == ABUT_INVALID_ARGUMENT && strstr(abut_mpi_last_error(), words))

enum { COUNT = 900, EXCLUDED = 300 };

typedef enum Partition { SLABS, SCATTERED, ONE_RANK, PARTITIONS } Partition;
enum { FLAT = 1, PERIODIC = 2, VARIED = 4, VARIANTS = 8 };

typedef struct Scene {
    abut_world_def def;
    double side;
    abut_geometry *geometry[2];
    abut_body_def bodies[COUNT];
    abut_pair excluded[EXCLUDED];
    int owners[COUNT];
    Random random;
    abut_world *whole;
    abut_mpi_world *shared;
} Scene;

/* Rising, and far past 32 bits. */
#define ID_STEP UINT64_C(10000000000001)

static void make_geometry(Scene *scene) {
    const double corners[4][3] = {
        {0.6, 0, -0.3}, {-0.3, 0.5, -0.3}, {-0.3, -0.5, -0.3}, {0, 0, 0.5}};
    const uint32_t triangles[] = {0, 2, 1, 0, 1, 3, 1, 2, 3, 2, 0, 3}, edges[] = {0, 1, 1, 2, 2, 0};
    abut_mesh_def mesh = abut_mesh_defaults();
    mesh.dimensions = scene->def.dimensions;
    mesh.point_count = 4;
    mesh.points = abut_f64(*corners, sizeof *corners);
    mesh.part_count = mesh.dimensions == 3 ? 4 : 3;
    mesh.indices = mesh.dimensions == 3 ? triangles : edges;
    CHECK_OK(abut_hull_create(mesh.dimensions, 4, mesh.points, NULL, &scene->geometry[0]));
    CHECK_OK(abut_mesh_create(&mesh, &scene->geometry[1]));
}

static void vary(Scene *scene, abut_body_def *body, size_t index) {
    Random *random = &scene->random;
    const abut_shape shapes[] = {abut_sphere(0.4), abut_box(0.9, 0.5, 0.7), abut_capsule(0.2, 0.7),
                                 abut_shape_of(scene->geometry[index % 20 == 3])};
    const double turn = random_between(random, 0, 3);
    body->shape = shapes[index % 4];
    body->pose = (abut_pose){{0}, {0.6 * sin(turn), 0, 0.8 * sin(turn), cos(turn)}, turn};
    body->anchored = index % 11 == 0;
    body->enabled = index % 23 != 0;
    body->sensor = index % 29 == 0;
    body->margin = index % 7 == 0 ? 0.2 : 0;
    body->category = 1 + random_below(random, 3);
    body->mask = index % 5 ? UINT64_MAX : 1;
    body->actor = random_below(random, 3);
    body->self_collision = index % 3 != 0;
    if (index == 400) body->shape = abut_box(0.4 * scene->side, 1, 1);
    if (index == 401 && scene->def.period[0] == 0) body->shape = abut_box(3 * scene->side, 2, 2);
}

static void build_scene(Scene *scene, int variant, double room) {
    *scene = (Scene){abut_world_defaults(), room * (variant & FLAT ? 30 : 10), .random = {1}};
    scene->def.dimensions = variant & FLAT ? 2 : 3;
    scene->def.threads = 1 + rank % 2;
    scene->def.report = ABUT_REPORT_POINTS | ABUT_REPORT_PARTS | ABUT_REPORT_IMAGES;
    scene->def.margin = variant & VARIED ? 0.05 : 0;
    scene->def.period[0] = variant & PERIODIC ? scene->side : 0;
    make_geometry(scene);
    for (size_t i = 0; i < COUNT; i++) {
        abut_body_def *body = &scene->bodies[i];
        *body = abut_body_defaults();
        body->shape = abut_sphere(0.45);
        if (variant & VARIED) vary(scene, body, i);
        for (int k = 0; k < scene->def.dimensions; k++)
            body->pose.position[k] = random_between(&scene->random, 0, scene->side);
        if (i % 300 >= 298) body->pose = abut_pose_at(1e6 + 0.01 * (double)i, 1, 1);
    }
    scene->bodies[500] = abut_body_defaults();
    scene->bodies[500].shape = abut_plane(0, 2, 0, 1);
    CHECK_OK(abut_world_create(&scene->def, &scene->whole));
    CHECK_OK(abut_world_add(scene->whole, COUNT, NULL, scene->bodies));

    const abut_pair *pairs;
    size_t count;
    CHECK_OK(abut_world_pairs(scene->whole, &pairs, &count));
    for (size_t i = 0; i < EXCLUDED; i++) scene->excluded[i] = pairs[i / 3 * 3 * count / EXCLUDED];
    CHECK_OK(abut_world_set_excluded(scene->whole, EXCLUDED, scene->excluded, true));
}

static void choose_owners(Scene *scene, Partition partition) {
    for (size_t i = 0; i < COUNT; i++) {
        const double share = fmin(fabs(scene->bodies[i].pose.position[0]) / scene->side, 0.999);
        scene->owners[i] = partition == SLABS ? (int)(share * ranks)
                           : partition == SCATTERED
                               ? (int)random_below(&scene->random, (size_t)ranks)
                               : ranks - 1;
    }
}

/* Adds the own bodies by falling id, in three calls, so that labels must make way. */
static void share_scene(Scene *scene, MPI_Comm communicator, int own) {
    static abut_body_def bodies[COUNT];
    uint64_t ids[COUNT];
    CHECK_OK(abut_mpi_create(communicator, &scene->def, &scene->shared));
    CHECK_OK(abut_mpi_register(scene->shared, 2, scene->geometry));
    for (size_t part = 0; part < 3; part++) {
        size_t count = 0;
        for (size_t i = COUNT; i-- > 0;) {
            if ((own >= 0 && scene->owners[i] != own) || (i % 50 == 0 ? 2 : i % 2) != part)
                continue;
            ids[count] = i * ID_STEP;
            bodies[count++] = scene->bodies[i];
        }
        CHECK_OK(abut_mpi_add(scene->shared, count, ids, bodies));
    }
    abut_mpi_pair excluded[EXCLUDED];
    size_t count = 0;
    for (const abut_pair *pair = scene->excluded; pair < scene->excluded + EXCLUDED; pair++)
        if (own < 0 || scene->owners[pair->a] == own || scene->owners[pair->b] == own)
            excluded[count++] = (abut_mpi_pair){pair->b * ID_STEP, pair->a * ID_STEP};
    CHECK_OK(abut_mpi_set_excluded(scene->shared, count, excluded, true));
}

static void destroy_scene(Scene *scene) {
    abut_mpi_destroy(scene->shared);
    abut_world_destroy(scene->whole);
    abut_geometry_release(scene->geometry[0]);
    abut_geometry_release(scene->geometry[1]);
}

static bool same_bytes(const void *a, const void *b, size_t size) {
    return memcmp(a, b, size) == 0;
}

static void check_contacts(Scene *scene, abut_mpi_audience audience) {
    const abut_contacts *whole;
    const abut_mpi_contacts *own;
    CHECK_OK(abut_world_detect(scene->whole, &whole));
    CHECK_OK(abut_mpi_detect(scene->shared, audience, &own));
    CHECK(whole->count > 100);
    size_t next = 0;
    for (size_t i = 0; i < whole->count; i++) {
        const abut_contact *expected = &whole->items[i];
        if (scene->owners[expected->a] != rank &&
            (audience == ABUT_MPI_OWNER_OF_A || scene->owners[expected->b] != rank))
            continue;
        CHECK(next < own->count);
        const abut_mpi_contact *item = &own->items[next];
        CHECK(item->a == expected->a * ID_STEP && item->b == expected->b * ID_STEP);
        CHECK(same_bytes(item->normal, expected->normal, sizeof item->normal));
        CHECK(item->distance == expected->distance && item->point_count == expected->point_count);
        CHECK(same_bytes(own->points + item->first_point, whole->points + expected->first_point,
                         item->point_count * sizeof(abut_point)));
        CHECK(same_bytes(&own->parts[next], &whole->parts[i], sizeof(abut_parts)));
        CHECK(same_bytes(&own->images[next++], &whole->images[i], sizeof(abut_image)));
    }
    CHECK(next == own->count);
    abut_counters sum = own->counters;
    MPI_Allreduce(MPI_IN_PLACE, &sum, sizeof sum / sizeof(uint64_t), MPI_UINT64_T, MPI_SUM,
                  MPI_COMM_WORLD);
    CHECK(same_bytes(&sum, &whole->counters, sizeof sum));
}

static void move_and_hand_over(Scene *scene, Partition partition) {
    static double positions[COUNT][3];
    int owners[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        for (int k = 0; k < scene->def.dimensions; k++)
            scene->bodies[i].pose.position[k] += random_between(&scene->random, -0.3, 0.3);
    CHECK_OK(abut_world_set_bodies(scene->whole, COUNT, NULL, scene->bodies));
    choose_owners(scene, partition);

    const uint64_t *ids;
    size_t count;
    CHECK_OK(abut_mpi_get_ids(scene->shared, &ids, &count));
    for (size_t i = 0; i < count; i++) {
        memcpy(positions[i], scene->bodies[ids[i] / ID_STEP].pose.position, sizeof *positions);
        owners[i] = scene->owners[ids[i] / ID_STEP];
    }
    CHECK_OK(abut_mpi_set_poses(scene->shared, count, ids, abut_f64(*positions, sizeof *positions),
                                abut_f64(NULL, 0)));
    CHECK_OK(abut_mpi_hand_over(scene->shared, count, NULL, owners));
}

static void contacts_are_those_of_one_world(Scene *scene) {
    const Partition partitions[] = {SLABS, SCATTERED, ONE_RANK, SLABS};
    for (int variant = 0; variant < VARIANTS; variant++) {
        build_scene(scene, variant, 1);
        choose_owners(scene, SLABS);
        share_scene(scene, MPI_COMM_WORLD, rank);
        check_contacts(scene, ABUT_MPI_OWNER_OF_A);
        for (int frame = 0; frame < 4; frame++) {
            move_and_hand_over(scene, partitions[frame]);
            check_contacts(scene, frame % 2 ? ABUT_MPI_OWNER_OF_A : ABUT_MPI_BOTH_OWNERS);
        }
        destroy_scene(scene);
    }
}

/* The floor reaches every slab, and must not draw their bodies to its owner. */
static void only_bodies_near_a_border_travel(Scene *scene) {
    build_scene(scene, FLAT, 1);
    choose_owners(scene, SLABS);
    share_scene(scene, MPI_COMM_WORLD, rank);
    const abut_mpi_contacts *contacts;
    CHECK_OK(abut_mpi_detect(scene->shared, ABUT_MPI_OWNER_OF_A, &contacts));
    CHECK(contacts->ghosts < COUNT / 10);
    destroy_scene(scene);
}

static void check_apart(Scene *scene, const abut_settle_def *def) {
    const abut_contacts *contacts;
    scene->def.margin = def->gap;
    CHECK_OK(abut_world_set_def(scene->whole, &scene->def));
    CHECK_OK(abut_world_set_bodies(scene->whole, COUNT, NULL, scene->bodies));
    CHECK_OK(abut_world_detect(scene->whole, &contacts));
    for (const abut_contact *item = contacts->items; item < contacts->items + contacts->count;
         item++)
        CHECK(item->distance >= def->gap - def->slop - 1e-9 || scene->bodies[item->a].sensor ||
              scene->bodies[item->b].sensor);
}

static void a_settle_ends_apart_and_as_on_one_rank(Scene *scene) {
    static abut_body_def settled[COUNT];
    for (int variant = FLAT; variant < VARIANTS; variant += 3) {
        abut_settle_def def = abut_settle_defaults();
        def.gap = variant & PERIODIC ? 0.05 : 0;
        const abut_mpi_settle_report *report;
        build_scene(scene, variant, 1.7);
        share_scene(scene, MPI_COMM_SELF, -1);
        CHECK_OK(abut_mpi_settle(scene->shared, &def, &report));
        CHECK(report->overlapping_total == 0 && report->moved_count > 100 &&
              report->largest_clump < COUNT / 2);
        const double slop = report->slop;
        settled[0] = abut_body_defaults();
        CHECK_OK(abut_mpi_get_bodies(scene->shared, COUNT, NULL, settled));

        for (Partition partition = SLABS; partition <= SCATTERED; partition++) {
            abut_mpi_destroy(scene->shared);
            choose_owners(scene, partition);
            share_scene(scene, MPI_COMM_WORLD, rank);
            CHECK_OK(abut_mpi_settle(scene->shared, &def, NULL));
            for (size_t i = 0; i < COUNT; i++) {
                abut_body_def body = abut_body_defaults();
                if (scene->owners[i] != rank) continue;
                CHECK_OK(abut_mpi_get_bodies(scene->shared, 1, &(uint64_t){i * ID_STEP}, &body));
                CHECK(same_bytes(&body.pose, &settled[i].pose, sizeof body.pose));
            }
        }
        memcpy(scene->bodies, settled, sizeof settled);
        def.slop = slop;
        check_apart(scene, &def);
        destroy_scene(scene);
    }
}

static void an_error_on_one_rank_is_returned_on_all(Scene *scene) {
    build_scene(scene, 0, 1);
    choose_owners(scene, SLABS);
    share_scene(scene, MPI_COMM_WORLD, rank);
    abut_mpi_world *world = scene->shared;
    const bool last = rank == ranks - 1;
    const abut_mpi_contacts *contacts;
    const uint64_t id = 1 + (uint64_t)rank;
    abut_body_def body = abut_body_defaults();
    body.mass = last ? -1 : 1;
    char named[32];
    snprintf(named, sizeof named, "rank %d: ", ranks - 1);
    CHECK_REFUSED(abut_mpi_add(world, 1, &id, &body), named);
    CHECK_REFUSED(abut_mpi_remove(world, 1, last ? &id : NULL), "is not this rank's");
    CHECK_REFUSED(abut_mpi_hand_over(world, 1, NULL, &(int){rank + 1}), "there is no rank");
    CHECK_REFUSED(abut_mpi_set_poses(world, last, NULL, abut_f64((double[]){0, NAN, 0}, 0),
                                     abut_f64(NULL, 0)),
                  "NaN");
    CHECK_REFUSED(abut_mpi_detect(world, ABUT_MPI_OWNER_OF_A, last ? NULL : &contacts), "null");

    abut_world_def def = scene->def;
    def.margin = rank;
    if (ranks > 1) CHECK_REFUSED(abut_mpi_set_def(world, &def), "def differs");
    def.margin = 0;
    def.max_pairs = last ? 1 : 0;
    CHECK_OK(abut_mpi_set_def(world, &def));
    CHECK(abut_mpi_detect(world, ABUT_MPI_OWNER_OF_A, &contacts) == ABUT_LIMIT_EXCEEDED);
    CHECK(abut_mpi_settle(world, NULL, NULL) == ABUT_LIMIT_EXCEEDED);
    CHECK_OK(abut_mpi_set_def(world, &scene->def));
    check_contacts(scene, ABUT_MPI_BOTH_OWNERS);

    body.mass = 1;
    CHECK_OK(abut_mpi_add(world, 1, &(uint64_t){1}, &body));
    if (ranks > 1)
        CHECK_REFUSED(abut_mpi_detect(world, ABUT_MPI_OWNER_OF_A, &contacts), "owned by both");
    destroy_scene(scene);
}

#define RUN(test)                                                                                  \
    test(&scene);                                                                                  \
    if (rank == 0) printf("passed on %d ranks: " #test "\n", ranks)

int main(int argc, char **argv) {
    static Scene scene;
    int threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    RUN(contacts_are_those_of_one_world);
    RUN(only_bodies_near_a_border_travel);
    RUN(an_error_on_one_rank_is_returned_on_all);
    RUN(a_settle_ends_apart_and_as_on_one_rank);
    MPI_Finalize();
    return 0;
}
