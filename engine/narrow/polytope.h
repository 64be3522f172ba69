/* The convex polytope that EPA grows inside the difference. Its tests of sides are exact, so the
   faces that a new vertex sees are always a disc, and no face is ever degenerate. */
#pragma once

#include "narrow/difference.h"

enum { MAX_VERTICES = 128, MAX_FACES = 2 * MAX_VERTICES - 4 };

typedef struct Face {
    Vec3 normal;
    uint8_t corners[3];    /* anticlockwise from outside */
    uint8_t neighbours[3]; /* across the edge from each corner to the next */
    uint8_t seen_by;       /* the latest vertex that was found to be above it */
} Face;

typedef struct Polytope {
    int vertex_count, face_count;
    Vertex vertices[MAX_VERTICES];
    Face faces[MAX_FACES];
    double distances[MAX_FACES]; /* of the faces' planes from the origin */
} Polytope;

static ALWAYS_INLINE void set_face(Polytope *polytope, int index, uint8_t a, uint8_t b, uint8_t c) {
    const Vertex *vertices = polytope->vertices;
    const Vec3 base = vertices[a].point;
    const Vec3 across = grid_cross(sub(vertices[b].point, base), sub(vertices[c].point, base));
    Face *face = &polytope->faces[index];
    face->normal = divide(across, length(across));
    face->corners[0] = a, face->corners[1] = b, face->corners[2] = c;
    face->seen_by = 0;
    polytope->distances[index] = dot(face->normal, base);
}

static inline void start_polytope(Polytope *polytope, const Vertex corners[4]) {
    const Vec3 base = corners[0].point;
    const bool inverted = abut_exact_side(sub(corners[1].point, base), sub(corners[2].point, base),
                                          sub(corners[3].point, base)) > 0;
    for (int i = 0; i < 4; i++) polytope->vertices[i] = corners[i < 2 ? i ^ inverted : i];
    for (int i = 0; i < 4; i++) {
        const uint8_t *face = tetrahedron_corners[i];
        set_face(polytope, i, face[0], face[1], face[2]);
        memcpy(polytope->faces[i].neighbours, tetrahedron_neighbours[i], 3);
    }
    polytope->vertex_count = polytope->face_count = 4;
}

static inline bool is_above(const Polytope *polytope, int index, Vec3 point) {
    const Face *face = &polytope->faces[index];
    const double height = dot(face->normal, point) - polytope->distances[index];
    if (fabs(height) > GRID_DOUBT) return height > 0;
    const Vertex *vertices = polytope->vertices;
    const Vec3 base = vertices[face->corners[0]].point;
    return abut_exact_side(sub(vertices[face->corners[1]].point, base),
                           sub(vertices[face->corners[2]].point, base), sub(point, base)) > 0;
}

/* An edge between a face that a new vertex sees and one that it does not, which is kept. */
typedef struct Rim {
    uint8_t from, to, kept;
} Rim;

/* Takes in the vertex after the last, which is above the given face. False if it is not, after all.
   The first new face takes that one's place, and each has the next as its second neighbour.
   Vertices that it buries leave faces unused, whose distances become infinite. */
static inline bool expand_polytope(Polytope *polytope, int first) {
    const uint8_t eye = (uint8_t)polytope->vertex_count;
    const Vec3 point = polytope->vertices[eye].point;
    if (!is_above(polytope, first, point)) return false;
    Face *faces = polytope->faces;
    uint8_t seen[MAX_FACES + 1], fan[MAX_VERTICES];
    Rim rims[MAX_VERTICES + 1];
    int seen_count = 1, rim_count = 0;
    seen[0] = (uint8_t)first;
    faces[first].seen_by = eye;
    for (int i = 0; i < seen_count; i++) {
        const Face *face = &faces[seen[i]];
        for (int k = 0; k < 3; k++) {
            /* Both lists are written to, and at most one grows: which is too random to branch on.
             */
            const uint8_t next = face->neighbours[k];
            const bool above = is_above(polytope, next, point);
            rims[rim_count] = (Rim){face->corners[k], face->corners[(k + 1) % 3], next};
            rim_count += !above;
            seen[seen_count] = next;
            seen_count += above & (faces[next].seen_by != eye);
            faces[next].seen_by = (uint8_t)(eye * above);
        }
    }
    for (int i = rim_count; i < seen_count; i++) polytope->distances[seen[i]] = INFINITY;
    for (int i = seen_count; i < rim_count; i++) seen[i] = (uint8_t)polytope->face_count++;

    for (int i = 0; i < rim_count; i++) fan[rims[i].from] = seen[i];
    for (int i = 0; i < rim_count; i++) {
        const Rim rim = rims[i];
        Face *kept = &faces[rim.kept];
        set_face(polytope, seen[i], rim.from, rim.to, eye);
        kept->neighbours[(kept->corners[1] == rim.to) + 2 * (kept->corners[2] == rim.to)] = seen[i];
        faces[seen[i]].neighbours[0] = rim.kept;
        faces[seen[i]].neighbours[1] = fan[rim.to];
        faces[fan[rim.to]].neighbours[2] = seen[i];
    }
    polytope->vertex_count++;
    return true;
}
