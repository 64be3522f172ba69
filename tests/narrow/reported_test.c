/* Pairs that broke other libraries, from a file beside the project. Skipped without it. */
#include "support/check.h"

#include <jansson.h>

static double number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static void read_numbers(const json_t *object, const char *key, double *numbers) {
    const json_t *array = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(array); i++)
        numbers[i] = json_number_value(json_array_get(array, i));
}

static abut_shape read_shape(const json_t *shape) {
    const char *type = json_string_value(json_object_get(shape, "type"));
    const double radius = number(shape, "radius"), length = number(shape, "length");
    double v[3] = {0};
    read_numbers(shape, "size", v);
    read_numbers(shape, "normal", v);
    if (!strcmp(type, "sphere")) return abut_sphere(radius);
    if (!strcmp(type, "capsule")) return abut_capsule(radius, length);
    if (!strcmp(type, "cylinder")) return abut_cylinder(radius, length);
    if (!strcmp(type, "plane")) return abut_plane(v[0], v[1], v[2], number(shape, "offset"));
    CHECK(!strcmp(type, "box"), "no reader for a %s", type);
    return abut_box(v[0], v[1], v[2]);
}

static void check_pair(const json_t *pair, int first) {
    const char *name = json_string_value(json_object_get(pair, "name"));
    abut_shape shapes[2];
    abut_pose poses[2] = {abut_pose_at(0, 0, 0), abut_pose_at(0, 0, 0)};
    for (int i = 0; i < 2; i++) {
        const json_t *body = json_object_get(pair, i == first ? "a" : "b");
        shapes[i] = read_shape(json_object_get(body, "shape"));
        read_numbers(body, "position", poses[i].position);
        read_numbers(body, "rotation", poses[i].rotation);
        poses[i].angle = number(body, "angle");
    }
    abut_manifold found;
    CHECK_OK(abut_collide((int)number(pair, "dimensions"), shapes, poses, shapes + 1, poses + 1,
                          INFINITY, &found));
    CHECK(fabs(found.distance - number(pair, "distance")) < 1e-7, "%s: distance %.17g", name,
          found.distance);
    if (json_is_null(json_object_get(pair, "normal"))) return;
    double normal[3] = {0};
    read_numbers(pair, "normal", normal);
    for (int k = 0; k < 3; k++)
        CHECK(fabs(found.normal[k] - (first ? -normal[k] : normal[k])) < 1e-4,
              "%s: the normal has %.17g", name, found.normal[k]);
}

Test(reported, each_pair_has_its_distance_and_normal_in_both_orders) {

    json_error_t error;
    json_t *pairs = json_load_file(REPORTED_PAIRS, 0, &error);
    if (!pairs && json_error_code(&error) == json_error_cannot_open_file) cr_skip_test("no file");
    CHECK(json_array_size(pairs) > 0, "no pairs were read: %s", error.text);
    for (size_t i = 0; i < 2 * json_array_size(pairs); i++)
        check_pair(json_array_get(pairs, i / 2), (int)(i % 2));
    json_decref(pairs);
}
