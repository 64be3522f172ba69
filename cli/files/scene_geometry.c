/* The shapes of a scene that have geometry: hulls, meshes, height fields and compounds. */
#include "files/scene.h"

/* Compounds of named compounds can double with each line of a file, so their size has a limit. */
enum { MAX_DEPTH = 32, MAX_NESTED_CHILDREN = 1 << 16 };

static bool grow(const Field *field, Buffer *buffer, const void *bytes, size_t size) {
    return buffer_append(buffer, bytes, size) || OUT_OF_MEMORY(field->context->problem);
}

/* Gives the scene what a library call made, or passes on why it failed. */
static bool adopt(ShapeReader *reader, const Field *field, abut_status status,
                  abut_geometry *const *geometry, abut_shape *shape) {
    if (status != ABUT_OK) return REFUSE_FIELD(field, "%s", abut_last_error());
    *shape = abut_shape_of(*geometry);
    if (grow(field, &reader->scene->geometry, geometry, sizeof(abut_geometry *))) return true;
    abut_geometry_release(*geometry);
    return false;
}

static bool expect_items(const Field *list, const char *wanted) {
    return expect(list, JSON_ARRAY, wanted) &&
           (json_array_size(list->json) > 0 || REFUSE_FIELD(list, "the list is empty"));
}

/* Appends a list of lists, each of `length` numbers. */
static bool read_rows(const Field *shape, const char *key, size_t length, Buffer *numbers) {
    Field list = member(shape, key);
    if (!expect_items(&list, "a list of lists of numbers")) return false;
    for (size_t i = 0; i < json_array_size(list.json); i++) {
        Field row = element(&list, i);
        if (!buffer_reserve(numbers, length * sizeof(double)))
            return OUT_OF_MEMORY(shape->context->problem);
        double *end = (double *)numbers->data + numbers->size / sizeof(double);
        if (!get_vector(&row, length, ANY_SIGN, end)) return false;
        numbers->size += length * sizeof(double);
    }
    return true;
}

static size_t point_count(const ShapeReader *reader, const Buffer *points) {
    return points->size / sizeof(double) / (size_t)reader->dimensions;
}

bool read_hull(ShapeReader *reader, const Field *field, abut_shape *shape) {
    Buffer points = {0};
    abut_geometry *hull;
    bool read = read_rows(field, "points", (size_t)reader->dimensions, &points) &&
                adopt(reader, field,
                      abut_hull_create(reader->dimensions, point_count(reader, &points),
                                       abut_f64(points.data, 0), NULL, &hull),
                      &hull, shape);
    free(points.data);
    return read;
}

static bool read_mode(const Field *field, abut_mesh_mode *mode) {
    static const char *const names[] = {[ABUT_MESH_SOLID] = "solid",
                                        [ABUT_MESH_CONTAINER] = "container",
                                        [ABUT_MESH_SURFACE] = "surface"};
    const char *name = names[ABUT_MESH_SOLID];
    if (!optional_text(field, "mode", &name)) return false;
    for (*mode = ABUT_MESH_SOLID; *mode <= ABUT_MESH_SURFACE; ++*mode)
        if (strcmp(name, names[*mode]) == 0) return true;
    Field wrong = member(field, "mode");
    return REFUSE_FIELD(&wrong, "must be solid, container or surface, not \"%.40s\"", name);
}

static bool make_mesh(ShapeReader *reader, const Field *field, const Buffer *points,
                      const Buffer *indices, abut_shape *shape) {
    abut_mesh_def def = abut_mesh_defaults();
    def.dimensions = reader->dimensions;
    def.point_count = point_count(reader, points);
    def.points = abut_f64(points->data, 0);
    def.part_count = indices->size / sizeof(uint32_t) / (size_t)def.dimensions;
    def.indices = indices->data;
    abut_geometry *mesh;
    return read_mode(field, &def.mode) &&
           adopt(reader, field, abut_mesh_create(&def, &mesh), &mesh, shape);
}

bool read_outline(ShapeReader *reader, const Field *field, abut_shape *shape) {
    Buffer points = {0}, edges = {0};
    bool read = read_rows(field, "points", 2, &points);
    uint32_t count = (uint32_t)point_count(reader, &points);
    read = read && (count >= 3 || REFUSE_FIELD(field, "an outline needs three points or more"));
    for (uint32_t i = 0; read && i < count; i++)
        read = grow(field, &edges, (uint32_t[]){i, (i + 1) % count}, sizeof(uint32_t[2]));
    read = read && make_mesh(reader, field, &points, &edges, shape);
    free(points.data);
    free(edges.data);
    return read;
}

static bool read_listed_mesh(ShapeReader *reader, const Field *field, Buffer *points,
                             Buffer *indices) {
    size_t corners = (size_t)reader->dimensions;
    Field list = member(field, corners == 2 ? "edges" : "triangles");
    if (!read_rows(field, "points", corners, points) ||
        !expect_items(&list, "a list of lists of indices"))
        return false;
    for (size_t i = 0; i < json_array_size(list.json); i++) {
        Field part = element(&list, i);
        if (!expect_list(&part, corners, "indices")) return false;
        for (size_t k = 0; k < corners; k++) {
            Field corner = element(&part, k);
            int64_t index;
            if (!get_whole(&corner, 0, (int64_t)point_count(reader, points) - 1, &index) ||
                !grow(field, indices, &(uint32_t){(uint32_t)index}, sizeof(uint32_t)))
                return false;
        }
    }
    return true;
}

static bool read_mesh_file(ShapeReader *reader, const Field *field, Buffer *points,
                           Buffer *indices) {
    Field file = member(field, "file");
    const char *folder = field->context->options->folder, *name = json_string_value(file.json);
    if (!expect(&file, JSON_STRING, "text")) return false;
    if (member(field, "points").json || member(field, "triangles").json)
        return REFUSE_FIELD(field, "a mesh has either a file, or points and triangles");
    if (reader->dimensions != 3) return REFUSE_FIELD(&file, "a mesh file needs a 3D scene");
    if (!folder) return REFUSE_FIELD(&file, "this scene has no folder to find a mesh file in");

    Buffer path = {0};
    bool read = (*name == '/' ||
                 (grow(field, &path, folder, strlen(folder)) && grow(field, &path, "/", 1))) &&
                grow(field, &path, name, strlen(name) + 1);
    Problem why;
    if (read && !mesh_file_read(path.data, points, indices, &why))
        read = REFUSE_FIELD(&file, "cannot read %s: %s", (char *)path.data, why.text);
    free(path.data);
    return read;
}

static bool build_mesh(ShapeReader *reader, const Field *field, bool from_file, abut_shape *shape) {
    Buffer points = {0}, indices = {0};
    double scale = 1;
    bool read = optional_number(field, "scale", POSITIVE, &scale) &&
                (from_file ? read_mesh_file : read_listed_mesh)(reader, field, &points, &indices);
    for (size_t i = 0; i < points.size / sizeof(double); i++) ((double *)points.data)[i] *= scale;
    read = read && make_mesh(reader, field, &points, &indices, shape);
    free(points.data);
    free(indices.data);
    return read;
}

/* Bodies that name one file in the same way share its mesh. */
bool read_mesh(ShapeReader *reader, const Field *field, abut_shape *shape) {
    if (!member(field, "file").json) return build_mesh(reader, field, false, shape);
    char *key = json_dumps(field->json, JSON_COMPACT | JSON_SORT_KEYS);
    if (!key) return OUT_OF_MEMORY(field->context->problem);
    bool read = recall_shape(reader, reader->by_file, key, shape) ||
                (build_mesh(reader, field, true, shape) &&
                 (remember_shape(reader, reader->by_file, key, shape) ||
                  OUT_OF_MEMORY(field->context->problem)));
    free(key);
    return read;
}

bool read_height_field(ShapeReader *reader, const Field *field, abut_shape *shape) {
    abut_height_field_def def = abut_height_field_defaults();
    Field list = member(field, "heights");
    if (!expect_items(&list, "a list of rows of numbers")) return false;
    def.rows = json_array_size(list.json);
    def.columns = json_array_size(json_array_get(list.json, 0));
    if (def.rows < 2 || def.columns < 2)
        return REFUSE_FIELD(&list, "must be two rows or more, of two numbers or more");
    Buffer heights = {0};
    bool read = read_rows(field, "heights", def.columns, &heights) &&
                optional_vector(field, "spacing", 2, POSITIVE, def.spacing) &&
                optional_number(field, "thickness", NOT_NEGATIVE, &def.thickness);
    def.heights = abut_f64(heights.data, 0);
    abut_geometry *ground;
    read = read && adopt(reader, field, abut_height_field_create(&def, &ground), &ground, shape);
    free(heights.data);
    return read;
}

static bool read_child(ShapeReader *reader, const Field *field, abut_child *child, size_t *nested) {
    static const char *const keys[] = {"shape", "position", "rotation", "angle", "name", NULL};
    Field shape = member(field, "shape");
    if (!expect_object(field, keys) || !read_shape(reader, &shape, &child->shape) ||
        !read_pose(field, reader->dimensions, &child->pose))
        return false;
    const abut_child *children;
    size_t count;
    if (child->shape.type == ABUT_SHAPE_COMPOUND &&
        abut_compound_get(child->shape.geometry, &children, &count) == ABUT_OK)
        *nested += count;
    return *nested <= MAX_NESTED_CHILDREN ||
           REFUSE_FIELD(field, "inner compounds bring more than %d children; list them directly",
                        MAX_NESTED_CHILDREN);
}

bool read_compound(ShapeReader *reader, const Field *field, abut_shape *shape) {
    Field list = member(field, "children");
    if (!expect_items(&list, "a list of children")) return false;
    if (reader->depth == MAX_DEPTH)
        return REFUSE_FIELD(field, "compounds nest more than %d deep, or hold themselves",
                            MAX_DEPTH);
    size_t count = json_array_size(list.json), nested = 0;
    abut_child *children = calloc(count, sizeof *children);
    bool read = children || OUT_OF_MEMORY(field->context->problem);
    reader->depth++;
    for (size_t i = 0; read && i < count; i++) {
        Field child = element(&list, i);
        read = read_child(reader, &child, &children[i], &nested);
    }
    reader->depth--;
    abut_geometry *compound;
    read = read && adopt(reader, field,
                         abut_compound_create(reader->dimensions, count, children, NULL, &compound),
                         &compound, shape);
    free(children);
    return read;
}
