/* EPA (van den Bergen, 2001). The polytope's nearest face bounds the depth from below, and each
   direction from above.

   When a shape sits near the centre of a round one, nearly all directions are nearly as good, and
   no polytope of a fixed size can tell them apart. Then the directions are cut into cells, and each
   gets a polytope of its own, which only grows inside it. The most promising cell goes first, and
   one that overflows is cut again. */
#include "narrow/epa_start.h"
#include "narrow/polytope.h"

enum { PATIENT_VERTICES = 80, MAX_WAITING = 128, MAX_CELL_LEVEL = 15 };

/* How many cells are tried. A search of polytopes ends by itself; one of a ball never would. */
enum { CURVED_CELLS = 160, POLYTOPE_CELLS = 1 << 14 };

static int nearest_face(const Polytope *polytope) {
    int nearest = 0;
    double least = polytope->distances[0];
    for (int i = 1; i < polytope->face_count; i++) {
        nearest = polytope->distances[i] < least ? i : nearest;
        least = MIN(polytope->distances[i], least);
    }
    return nearest;
}

static void copy_corners(const Polytope *polytope, int face, Vertex corners[3]) {
    for (int k = 0; k < 3; k++) corners[k] = polytope->vertices[polytope->faces[face].corners[k]];
}

/* Leaves the furthest vertex along a face's normal after the polytope's last. */
static ALWAYS_INLINE Bound probe_face(Difference *difference, Polytope *polytope, int face) {
    const Vec3 normal = polytope->faces[face].normal;
    Vertex *found = &polytope->vertices[polytope->vertex_count];
    const Bound bound = {normal, probe(difference, normal, found)};
    if (difference->trace) {
        Vertex corners[3];
        copy_corners(polytope, face, corners);
        abut_trace_step(difference, ABUT_STEP_EPA, corners, 3, bound, found);
    }
    return bound;
}

/* The foot of the origin is in the nearest face, or else in another in the same plane. */
static Outcome finish(const Polytope *polytope, int nearest, Bound bound, double tolerance,
                      Gap *gap) {
    const double distance = polytope->distances[nearest];
    const Vec3 foot = scale(bound.direction, distance);
    *gap = (Gap){bound.direction, bound.gap};
    for (int i = -1; i < polytope->face_count; i++) {
        if (i >= 0 && (i == nearest || polytope->distances[i] > distance + tolerance)) continue;
        Vertex corners[3];
        copy_corners(polytope, i < 0 ? nearest : i, corners);
        if (abut_simplex_arms(corners, 3, foot, gap) <= tolerance * tolerance) return SEARCH_SOLVED;
    }
    return SEARCH_BOUNDED;
}

/* A square on one side of a cube about the origin, which is 2^level such squares wide. */
typedef struct Cell {
    uint8_t side, level;
    uint16_t column, row;
    double promise; /* the widest gap seen in it, once it has been tried */
} Cell;

/* A bit for each of the four planes through the cell's edges that a point is outside. */
static uint8_t outside_cell(const Cell *cell, Vec3 point) {
    const int axis = cell->side / 2;
    const double depth = cell->side % 2 ? -point.at[axis] : point.at[axis];
    const double width = 2.0 / (1 << cell->level);
    const double left = cell->column * width - 1, bottom = cell->row * width - 1;
    const double x = point.at[(axis + 1) % 3], y = point.at[(axis + 2) % 3];
    return (uint8_t)((x < left * depth) | (x > (left + width) * depth) << 1 |
                     (y < bottom * depth) << 2 | (y > (bottom + width) * depth) << 3);
}

/* The nearest face that may reach into the cell and hide something better, or -1. Which way a face
   lies from the origin means nothing while the origin is near it. */
static int open_face(const Difference *difference, const Polytope *polytope,
                     const uint8_t *outside) {
    const double depth = -difference->best.gap;
    double least = depth - difference->loose;
    int nearest = -1;
    for (int i = 0; i < polytope->face_count; i++) {
        const uint8_t *corners = polytope->faces[i].corners;
        const double distance = polytope->distances[i];
        const bool elsewhere = outside[corners[0]] & outside[corners[1]] & outside[corners[2]];
        if ((distance < least) & (!elsewhere | (distance < GRID_DOUBT)))
            least = distance, nearest = i;
    }
    return nearest;
}

/* Tells whether the cell was shown to hold nothing better. Notes its promise if not. */
static bool clear_cell(Difference *difference, Polytope *polytope, const Vertex start[4],
                       Cell *cell) {
    uint8_t outside[MAX_VERTICES];
    start_polytope(polytope, start);
    for (int i = 0; i < 4; i++) outside[i] = outside_cell(cell, polytope->vertices[i].point);
    cell->promise = -INFINITY;
    while (polytope->vertex_count < MAX_VERTICES) {
        const int face = open_face(difference, polytope, outside), last = polytope->vertex_count;
        if (face < 0) return true;
        const Bound bound = probe_face(difference, polytope, face);
        if (!outside_cell(cell, bound.direction)) cell->promise = MAX(cell->promise, bound.gap);
        outside[last] = outside_cell(cell, polytope->vertices[last].point);
        if (!expand_polytope(polytope, face) &&
            polytope->distances[face] + difference->best.gap < -difference->loose)
            return false;
    }
    return false;
}

typedef struct Cells {
    int count;
    Cell waiting[MAX_WAITING];
} Cells;

_Static_assert(MAX_WAITING >= 6 + 3 * MAX(CURVED_CELLS / 4, MAX_CELL_LEVEL), "a cut adds three");

static Cell take_cell(Cells *cells, bool by_promise) {
    int next = cells->count - 1;
    for (int i = 0; i < cells->count && by_promise; i++)
        if (cells->waiting[i].promise > cells->waiting[next].promise) next = i;
    const Cell cell = cells->waiting[next];
    cells->waiting[next] = cells->waiting[--cells->count];
    return cell;
}

static Outcome search_cells(Difference *difference, Polytope *polytope, const Vertex start[4]) {
    Cells cells = {0};
    for (uint8_t side = 0; side < 6; side++) {
        Cell cell = {.side = side};
        if (!clear_cell(difference, polytope, start, &cell)) cells.waiting[cells.count++] = cell;
    }
    Outcome outcome = SEARCH_BOUNDED;
    const int budget = difference->curved ? CURVED_CELLS : POLYTOPE_CELLS;
    for (int tried = 0; cells.count > 0; tried += 4) {
        if (tried >= budget) return SEARCH_UNCONVERGED;
        /* Going deep first keeps the list short, for a search that will reach every cell anyway. */
        const Cell whole = take_cell(&cells, difference->curved);
        if (whole.level == MAX_CELL_LEVEL) {
            outcome = SEARCH_UNCONVERGED;
            continue;
        }
        for (int i = 0; i < 4; i++) {
            Cell cell = {whole.side, (uint8_t)(whole.level + 1),
                         (uint16_t)(2 * whole.column + i % 2), (uint16_t)(2 * whole.row + i / 2)};
            if (!clear_cell(difference, polytope, start, &cell))
                cells.waiting[cells.count++] = cell;
        }
    }
    return outcome;
}

Outcome abut_epa(Difference *difference, const Simplex *simplex, Gap *gap) {
    Simplex start = *simplex;
    if (!fill_simplex(difference, &start, gap)) return SEARCH_SOLVED;
    Polytope polytope;
    start_polytope(&polytope, start.vertices);
    while (polytope.vertex_count < MAX_VERTICES) {
        const double tolerance =
            polytope.vertex_count < PATIENT_VERTICES ? difference->tight : difference->loose;
        const int face = nearest_face(&polytope);
        const Bound bound = probe_face(difference, &polytope, face);
        if (polytope.distances[face] + bound.gap >= -tolerance || !expand_polytope(&polytope, face))
            return finish(&polytope, face, bound, tolerance, gap);
    }
    return search_cells(difference, &polytope, start.vertices);
}
