/* What becomes of parts that overlap along no real normal. Most lie beside a real contact, and are
   cleared by the move that clears it. The rest are lifted off along a face's normal. */
#include "narrow/meeting.h"

enum { MAX_LIFT_STEPS = 24, MAX_SIDEWAYS_DESCENTS = 32 };

void abut_note_push(Pushes *pushes, const abut_manifold *manifold) {
    const Vec3 normal = vec3_load(manifold->normal);
    const double depth = -manifold->distance;
    int place = 0;
    for (int i = 0; i < pushes->count; i++)
        if (pushes->items[i].depth < pushes->items[place].depth) place = i;
    if (pushes->count < MAX_PUSHES)
        place = pushes->count++;
    else if (depth <= pushes->items[place].depth)
        return;
    pushes->items[place].normal = normal;
    pushes->items[place].depth = depth;
}

/* Tries the axes that are to hand: the ghost's, the faces' and the push's. */
static bool is_cleared(const Meeting *meeting, const Pushes *pushes, const Ghost *ghost,
                       Piece pieces[2]) {
    const double slack = meeting->slack;
    for (int i = 0; i < pushes->count; i++) {
        const double gained = pushes->items[i].depth * dot(pushes->items[i].normal, ghost->normal);
        if (ghost->distance + gained >= -slack) return true;
    }
    abut_pieces_load(meeting, ghost->parts, INFINITY, pieces);
    for (int i = 0; i < pushes->count; i++) {
        const Vec3 normal = pushes->items[i].normal;
        const double depth = pushes->items[i].depth;
        for (int k = 0; k < 2; k++)
            if (pieces[k].gap + depth * dot(normal, leaving(k, pieces[k].normal)) >= -slack)
                return true;
        if (gap_along(pieces, normal, meeting->dimensions) + depth >= -slack) return true;
    }
    return false;
}

/* How far b must go along a normal to clear a, by Newton's method from where a plane parts them.
   Distance is convex in the lift, so no step goes too far. */
static abut_manifold lift(const Meeting *meeting, const Piece pieces[2], Vec3 normal, double gap) {
    const Part *a = &pieces[0].part, *b = &pieces[1].part;
    double height = -gap;
    Separation separation;
    for (int step = 1;; step++) {
        const Transform lifted = {add_scaled(b->transform.position, normal, height),
                                  b->transform.rotation};
        abut_convex_separation(meeting->narrow, &a->shape, &a->transform, &b->shape, &lifted,
                               INFINITY, &separation);
        const double rate = dot(separation.normal, normal);
        if (step == MAX_LIFT_STEPS || separation.distance <= meeting->slack ||
            separation.distance >= rate * height)
            return lone_point(0, separation.on_a, normal, -height);
        height -= separation.distance / rate;
    }
}

/* The least lift along the normal of a face that is on the outside. False if there is none. */
static bool lift_off_faces(const Meeting *meeting, const Piece pieces[2], abut_manifold *best) {
    best->distance = -INFINITY;
    for (int k = 0; k < 2; k++) {
        Vec3 outward;
        for (uint32_t face = 0; abut_face_normal(&pieces[k], face, meeting->dimensions, &outward);
             face++) {
            const double gap = gap_along(pieces, leaving(k, outward), meeting->dimensions);
            if (gap <= best->distance) continue;
            const abut_manifold lifted = lift(meeting, pieces, leaving(k, outward), gap);
            if (abut_is_exposed(meeting, pieces[k].side, pieces[k].index, witness(&lifted, 0, k),
                                outward, false) &&
                (k == meeting->ground ||
                 abut_is_exposed(meeting, pieces[!k].side, pieces[!k].index,
                                 witness(&lifted, 0, !k), negate(outward), false)))
                *best = lifted;
        }
    }
    return best->distance > -INFINITY;
}

static const Ghost *ghost_at(const ConcaveScratch *scratch, size_t rank) {
    return &scratch->ghosts.items[scratch->ranks.items[rank].index];
}

/* Two meshes cross only along a line, which says little of how deep the one is in the other. */
static abut_status sound_depths(const Meeting *meeting, Pushes *pushes, Piece pieces[2]) {
    const ConcaveScratch *scratch = meeting->scratch;
    PartContact sideways = {.manifold.distance = -INFINITY}, contact;
    int tries = 0;
    for (size_t i = 0; i < scratch->ghosts.count && tries < MAX_SIDEWAYS_DESCENTS; i++) {
        /* A prime stride spreads the first tries along the whole line. */
        const Ghost *ghost =
            ghost_at(scratch, (size_t)(i * UINT64_C(2654435761) % scratch->ghosts.count));
        for (int turn = 0; turn < 2 && !is_cleared(meeting, pushes, ghost, pieces); turn++) {
            const int k = turn ? meeting->ground : !meeting->ground;
            const Descent descent =
                abut_descend(meeting, k, k ? ghost->parts.b : ghost->parts.a, &contact);
            tries += descent == DESCENT_SIDEWAYS;
            if (descent == DESCENT_SIDEWAYS &&
                contact.manifold.distance > sideways.manifold.distance)
                sideways = contact;
            if (descent != DESCENT_FACING) continue;
            TRY(add_contact(meeting, contact.parts, &contact.manifold));
            abut_note_push(pushes, &contact.manifold);
        }
    }
    if (pushes->count > 0 || tries == 0) return ABUT_OK;
    abut_note_push(pushes, &sideways.manifold);
    return add_contact(meeting, sideways.parts, &sideways.manifold);
}

/* The convex hull of the facets of side a that have ghosts or contacts. */
typedef struct Cluster {
    abut_geometry geometry;
    const Meeting *meeting;
} Cluster;

static size_t cluster_size(const ConcaveScratch *scratch) {
    return scratch->ghosts.count + scratch->found.count;
}

static uint32_t cluster_facet(const Meeting *meeting, size_t index, Vec3 corners[3]) {
    const ConcaveScratch *scratch = meeting->scratch;
    const size_t ghosts = scratch->ghosts.count;
    const PartContact *found = index < ghosts ? NULL : &scratch->found.items[index - ghosts];
    const bool crosses = found && found->manifold.distance < -meeting->slack;
    const uint32_t facet = crosses ? found->parts.a : ghost_at(scratch, found ? 0 : index)->parts.a;
    facet_corners(meeting->sides[0].mesh, facet, corners);
    return facet;
}

static Vec3 cluster_support(const abut_geometry *geometry, Vec3 direction) {
    const Meeting *meeting = ((const Cluster *)geometry)->meeting;
    Vec3 best = geometry->centre, corners[3];
    for (size_t i = 0; i < cluster_size(meeting->scratch); i++) {
        cluster_facet(meeting, i, corners);
        for (int k = 0; k < 3; k++)
            if (dot(corners[k], direction) > dot(best, direction)) best = corners[k];
    }
    return best;
}

/* A convex body that is deeper in a mesh than its facets are wide has a real contact with none of
   them. Where the mesh is convex, it has one with their hull. */
static abut_status meet_cluster(const Meeting *meeting, Pushes *pushes) {
    static const GeometryKind kind = {ABUT_SHAPE_SUPPORT, cluster_support};
    const Side *sides = meeting->sides;
    Vec3 corners[3];
    cluster_facet(meeting, 0, corners);
    Cluster cluster = {{.kind = &kind, .dimensions = meeting->dimensions, .centre = corners[0]},
                       meeting};
    const Bounds bounds = abut_bounds_by_support(&cluster.geometry, &sides[0].transform.rotation);
    cluster.geometry.size = largest_part(sub(bounds.max, bounds.min)) / 2;
    cluster.geometry.reach = sides[0].shape->geometry->reach;
    const abut_shape hull = abut_shape_of(&cluster.geometry);
    Separation met;
    if (!abut_convex_separation(meeting->narrow, &hull, &sides[0].transform, sides[1].shape,
                                &sides[1].transform, 0, &met))
        return ABUT_OK;

    for (size_t i = 0; i < cluster_size(meeting->scratch); i++) {
        const uint32_t facet = cluster_facet(meeting, i, corners);
        const Vec3 on_facet = abut_facet_nearest(corners, met.on_a);
        const Vec3 face = facet_normal(corners, meeting->dimensions);
        if (length(sub(on_facet, met.on_a)) > 4 * meeting->slack ||
            !abut_is_exposed(meeting, sides, facet, on_facet, met.normal, false))
            continue;
        const Vec3 along = leaving(dot(face, met.normal) < 0, face);
        const bool is_face = length(sub(along, met.normal)) <= 4 * meeting->tilt;
        const abut_manifold manifold =
            lone_point(0, on_facet, is_face ? along : met.normal, met.distance);
        abut_note_push(pushes, &manifold);
        return add_contact(meeting, (abut_parts){facet, 0}, &manifold);
    }
    return ABUT_OK;
}

abut_status abut_lay_ghosts(const Meeting *meeting, Pushes *pushes) {
    ConcaveScratch *scratch = meeting->scratch;
    TRY(RESET(&scratch->allocator, scratch->ranks, scratch->ghosts.count));
    for (size_t i = 0; i < scratch->ghosts.count; i++) {
        const Ghost *ghost = &scratch->ghosts.items[i];
        const double gap = ghost->face_gap > -INFINITY ? ghost->face_gap : ghost->distance;
        scratch->ranks.items[i] = (Rank){-gap, parts_key(ghost->parts), i};
    }
    abut_sort_ranks(scratch->ranks.items, scratch->ranks.count);

    Piece pieces[2];
    abut_pieces_begin(meeting, pieces);
    if (meeting->sides[1].mesh) TRY(sound_depths(meeting, pushes, pieces));
    bool clustered = !meeting->sides[0].mesh || is_concave(meeting->sides[1].shape);
    for (size_t i = 0; i < scratch->ghosts.count; i++) {
        const Ghost *ghost = ghost_at(scratch, i);
        if (ghost->turned || ghost->distance >= -meeting->slack) continue;
        if (is_cleared(meeting, pushes, ghost, pieces)) continue;
        if (!clustered) {
            clustered = true;
            TRY(meet_cluster(meeting, pushes));
            if (is_cleared(meeting, pushes, ghost, pieces)) continue;
        }
        abut_pieces_dress(meeting, pieces);
        abut_manifold manifold;
        if (!lift_off_faces(meeting, pieces, &manifold)) continue;
        TRY(add_contact(meeting, ghost->parts, &manifold));
        abut_note_push(pushes, &manifold);
    }
    return ABUT_OK;
}
