/* From a world's lengths to a panel's pixels, and shapes drawn there. */
#pragma once

#include <abut/abut.h>

#include <stdio.h>

typedef struct Vector {
    double x, y, z;
} Vector;

static inline Vector vector_of(const double *numbers) {
    return (Vector){numbers[0], numbers[1], numbers[2]};
}

/* a + b * scale */
static inline Vector step(Vector a, Vector b, double scale) {
    return (Vector){a.x + b.x * scale, a.y + b.y * scale, a.z + b.z * scale};
}

static inline Vector scaled(Vector a, double scale) {
    return (Vector){a.x * scale, a.y * scale, a.z * scale};
}

static inline double dot(Vector a, Vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline Vector cross(Vector a, Vector b) {
    return (Vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/* Three axes and an origin. A camera is one whose z points at the viewer and whose y points down.
 */
typedef struct Frame {
    Vector x, y, z, origin;
} Frame;

static inline Vector to_local(const Frame *frame, Vector direction) {
    return (Vector){dot(frame->x, direction), dot(frame->y, direction), dot(frame->z, direction)};
}

static inline Vector turn(const Frame *frame, Vector direction) {
    return step(step(scaled(frame->x, direction.x), frame->y, direction.y), frame->z, direction.z);
}

static inline Vector place(const Frame *frame, Vector point) {
    return step(frame->origin, turn(frame, point), 1);
}

typedef struct Canvas {
    FILE *out;
    int dimensions;
    Frame camera; /* its origin is at the middle of the panel */
    double scale; /* pixels for each unit of length */
    double width, height;
    Vector min, max; /* the box that holds what is drawn, and to which planes are cut */
} Canvas;

/* In pixels from the panel's top left, with z rising towards the viewer. */
static inline Vector project(const Canvas *canvas, Vector point) {
    Vector seen = to_local(&canvas->camera, step(point, canvas->camera.origin, -1));
    return step((Vector){canvas->width / 2, canvas->height / 2, 0}, seen, canvas->scale);
}

/* Bit k of the index chooses the side on axis k. */
static inline Vector box_corner(Vector min, Vector max, int index) {
    return (Vector){index & 1 ? max.x : min.x, index & 2 ? max.y : min.y,
                    index & 4 ? max.z : min.z};
}

Frame frame_of(const abut_pose *pose, int dimensions);

/* Writes elements that take their colours from the group around them. False if memory runs out. */
bool draw_shape(const Canvas *canvas, const abut_shape *shape, const Frame *frame);

/* A line between two points of the world, as a part of a path's data. */
void put_segment(const Canvas *canvas, Vector from, Vector to);
