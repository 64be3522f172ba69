#include "narrow/meeting.h"

static Side side_of(const abut_shape *shape, Transform transform) {
    return (Side){shape, transform, mesh_of(shape), compound_of(shape)};
}

static bool is_curved(const abut_shape *shape) {
    if (compound_of(shape)) return compound_of(shape)->curved;
    return has_curved_faces(shape);
}

void abut_meeting_begin(Meeting *meeting, Narrow *narrow, const abut_shape *a,
                        const Transform *transform_a, const abut_shape *b,
                        const Transform *transform_b) {
    const int dimensions = narrow->dimensions;
    meeting->narrow = narrow;
    meeting->dimensions = dimensions;
    meeting->swapped = !is_concave(a) || (mesh_of(b) && !mesh_of(a));
    if (meeting->swapped) {
        SWAP(const abut_shape *, a, b);
        SWAP(const Transform *, transform_a, transform_b);
    }
    meeting->frame = transform_a;
    meeting->sides[0] = side_of(a, (Transform){.rotation = identity_rotation()});
    meeting->sides[1] = side_of(b, transform_within(transform_a, transform_b));

    /* These follow the accuracy of the convex narrow phase. */
    const double size_b = abut_shape_size(b, dimensions);
    const double reach_b = b->type == ABUT_SHAPE_PLANE ? 0 : abut_shape_reach(b, dimensions);
    const double apart = largest_part(vec3_abs(meeting->sides[1].transform.position));
    const bool curved = is_curved(a) || is_curved(b), exact = b->type == ABUT_SHAPE_SPHERE;
    meeting->rounding = 0x1p-47 * (a->geometry->reach + reach_b + apart);
    meeting->slack = meeting->rounding + MIN(a->geometry->size, size_b) * (curved  ? 1e-5
                                                                           : exact ? 0
                                                                                   : 1e-9);
    meeting->tilt = curved ? 1e-3 : exact ? 1e-10 : 1e-7;
}

void abut_pieces_begin(const Meeting *meeting, Piece pieces[2]) {
    for (int k = 0; k < 2; k++) {
        const Side *side = &meeting->sides[k];
        pieces[k].side = side;
        pieces[k].index = is_concave(side->shape) ? UINT32_MAX : 0;
        pieces[k].normal = vec3(0, 0, 0);
        pieces[k].gap = -INFINITY;
        pieces[k].part.shape = *side->shape;
        pieces[k].part.transform = side->mesh ? meeting->sides[0].transform : side->transform;
    }
}

static void load_piece(const Meeting *meeting, uint32_t index, Piece *piece) {
    const Side *side = piece->side;
    piece->index = index;
    if (side->compound) {
        abut_shape_part(side->shape, &side->transform, index, &piece->part);
        return;
    }
    facet_corners(side->mesh, index, piece->corners);
    for (int k = 0; k < 3 && side != meeting->sides; k++)
        piece->corners[k] = to_world(&side->transform, piece->corners[k]);
    const bool sliver = side->mesh->facets[index].flags & FACET_SLIVER;
    piece->normal = sliver ? vec3(0, 0, 0) : facet_normal(piece->corners, meeting->dimensions);
}

/* Sets a facet's gap, and gives a lower bound on the distance. */
static double measure_gap(const Meeting *meeting, Piece *piece, const Piece *other) {
    const uint32_t flags = piece->side->mesh->facets[piece->index].flags;
    piece->gap = -INFINITY;
    if (flags & FACET_SLIVER || other->part.shape.type == ABUT_SHAPE_PLANE) return -INFINITY;
    const double level = dot(piece->normal, piece->corners[0]);
    piece->gap = -piece_extent(other, negate(piece->normal), meeting->dimensions) - level;
    if (piece->gap > 0) return piece->gap;
    const double behind = level - piece_extent(other, piece->normal, meeting->dimensions);
    if (behind > piece->gap && !(flags & FACET_SIDED)) {
        piece->normal = leaving(1, piece->normal);
        piece->gap = behind;
    }
    return behind;
}

bool abut_pieces_load(const Meeting *meeting, abut_parts parts, double range, Piece pieces[2]) {
    const uint32_t indices[2] = {parts.a, parts.b};
    for (int k = 0; k < 2; k++) {
        /* A facet with two sides may have been turned to face the last piece. */
        const Mesh *mesh = pieces[k].side->mesh;
        if (pieces[k].index != indices[k] ||
            (mesh && !(mesh->facets[indices[k]].flags & FACET_SIDED)))
            load_piece(meeting, indices[k], &pieces[k]);
    }
    for (int k = 0; k < 2; k++)
        if (pieces[k].side->mesh &&
            measure_gap(meeting, &pieces[k], &pieces[!k]) > range + meeting->slack)
            return false;
    return true;
}

void abut_pieces_dress(const Meeting *meeting, Piece pieces[2]) {
    for (int k = 0; k < 2; k++)
        if (pieces[k].side->mesh)
            pieces[k].part.shape =
                abut_facet_shape(&pieces[k].part.storage, pieces[k].corners, meeting->dimensions);
}
