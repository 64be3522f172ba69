#include "leash.h"

#include "jobs.h"

abut_status abut_leash_reset(Leash *leash, const Roster *roster, bool tied) {
    leash->tied = false;
    leash->moved = leash->turned = 0;
    if (!tied) return ABUT_OK;
    TRY(RESIZE(leash->positions, roster->flags.count));
    TRY(RESIZE(leash->turns, roster->flags.count));
    leash->tied = true;
    return ABUT_OK;
}

/* A point at distance r moves by at most r times a change of angle, and 2 r times one of a unit
   quaternion. A mesh's bounds follow a cover, whose corners can be sqrt(3) times as far out. */
static double lever_of(const Extent *extent, const Position *position, int dimensions) {
    double square = 0;
    for (int k = 0; k < dimensions; k++) {
        const double arm =
            higher(extent->max[k] - position->at[k], position->at[k] - extent->min[k]);
        square += arm * arm;
    }
    return sqrt(square) * (dimensions == 3 ? 3.5 : 1.75);
}

void abut_leash_tie(Leash *leash, const Roster *roster, int dimensions, size_t count,
                    const uint32_t *labels, const Extent *extents) {
    for (size_t i = 0; i < count; i++) {
        Position *position = &leash->positions.items[labels[i]];
        for (int k = 0; k < 3; k++) position->at[k] = (extents[i].min[k] + extents[i].max[k]) * 0.5;
        if (roster->flags.items[labels[i]] & SPHERE) continue;
        Turn *turn = &leash->turns.items[labels[i]];
        abut_world_get_poses(roster->world, 1, &labels[i], abut_out_f64(position->at, 0),
                             abut_out_f64(turn->rotation, 0));
        turn->lever = lever_of(&extents[i], position, dimensions);
    }
}

/* A host's rows need not be aligned. */
static inline double number_at(abut_view view, int width, size_t row, int column) {
    const size_t size = view.scalar == ABUT_F32 ? sizeof(float) : sizeof(double);
    const char *at = (const char *)view.rows + row * (view.stride ? view.stride : width * size);
    float single;
    double number;
    if (view.scalar == ABUT_F32)
        return *(float *)memcpy(&single, at + column * size, sizeof single);
    return *(double *)memcpy(&number, at + column * size, sizeof number);
}

typedef struct Pursuit {
    const Leash *leash;
    const uint8_t *flags;
    const uint32_t *labels;
    Space space;
    abut_view positions, rotations;
    double moved[MAX_SPANS], turned[MAX_SPANS];
} Pursuit;

/* A host that wraps its positions into the period has not moved them, but for rounding and
   the slight tilt that a plane may have along a period. */
static inline double furthest_move(const Pursuit *pursuit, Span span, int dimensions) {
    const abut_view view = pursuit->positions;
    const Position *surveyed = pursuit->leash->positions.items;
    double furthest = pursuit->leash->moved;
    for (size_t row = span.begin; row < span.end; row++) {
        const size_t label = pursuit->labels ? pursuit->labels[row] : row;
        double moves[3], longest = 0;
        for (int k = 0; k < dimensions; k++) {
            moves[k] = number_at(view, dimensions, row, k) - surveyed[label].at[k];
            longest = higher(fabs(moves[k]), longest);
        }
        if (longest <= furthest || !(pursuit->flags[label] & ENABLED)) continue;
        for (int k = 0; k < dimensions; k++) {
            const double periods = whole_periods(&pursuit->space, k, moves[k]);
            furthest = higher(furthest, fabs(moves[k] - periods) + 1e-6 * fabs(periods));
        }
    }
    return furthest;
}

static double furthest_turn(const Pursuit *pursuit, Span span) {
    const int width = pursuit->space.dimensions == 3 ? 4 : 1;
    double furthest = 0;
    for (size_t row = span.begin; row < span.end; row++) {
        const size_t label = pursuit->labels ? pursuit->labels[row] : row;
        if ((pursuit->flags[label] & (ENABLED | SPHERE)) != ENABLED) continue;
        const Turn *turn = &pursuit->leash->turns.items[label];
        double square = 0;
        bool turned = false; /* a plane's lever is infinite, so no change is too small */
        for (int k = 0; k < width; k++) {
            const double change = number_at(pursuit->rotations, width, row, k) - turn->rotation[k];
            square += change * change;
            turned |= change != 0;
        }
        if (turned) furthest = higher(furthest, turn->lever * (sqrt(square) + 1e-100));
    }
    return furthest;
}

static void follow_span(void *data, Span span) {
    Pursuit *pursuit = data;
    if (pursuit->positions.rows)
        pursuit->moved[span.index] = pursuit->space.dimensions == 3
                                         ? furthest_move(pursuit, span, 3)
                                         : furthest_move(pursuit, span, 2);
    if (pursuit->rotations.rows) pursuit->turned[span.index] = furthest_turn(pursuit, span);
}

void abut_leash_follow(Leash *leash, const Roster *roster, const abut_world_def *def, size_t count,
                       const uint32_t *labels, abut_view positions, abut_view rotations) {
    if (count == 0) return;
    if (!leash->tied || roster->edited) {
        leash->moved = INFINITY;
        return;
    }
    Pursuit pursuit = {leash, roster->flags.items, labels, space_of(def), positions, rotations};
    const size_t spans = abut_mpi_run_spans(def, count, follow_span, &pursuit);
    for (size_t i = 0; i < spans; i++) {
        leash->moved = higher(leash->moved, pursuit.moved[i]);
        leash->turned = higher(leash->turned, pursuit.turned[i]);
    }
}
