/* The last resort, once pushing has jammed: lift every awake member, and put each down again where
   there is room, the hardest to fit first. */
#include "solve/spots.h"

#include <string.h>

/* What bounds the time when there is no room: positions tried in one attempt. */
enum { PROBES_A_MEMBER = 1024, PROBES_TO_SPARE = 1 << 20 };

struct Placer {
    SpotFinder finder;
    ARRAY(Vec3) relaxed; /* by member: where pushing left it */
};

void abut_placer_free(Placer *placer, const abut_allocator *allocator) {
    if (!placer) return;
    RELEASE(allocator, placer->finder.heap);
    RELEASE(allocator, placer->relaxed);
    abut_release(allocator, placer);
}

/* Falls as x rises, for x of 0 or more. */
static uint64_t falling(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return ~bits >> INDEX_BITS;
}

typedef enum Criterion { BY_VOLUME, BY_HEIGHT, BY_PRIORITY } Criterion;

static abut_status sort_by(Clump *clump, Criterion criterion) {
    const Rules *rules = clump->rules;
    for (size_t i = 0; i < clump->keys.count; i++) {
        const uint32_t index = key_index(clump->keys.items[i]);
        const Piece *piece = &clump->members.items[index].piece;
        const Vec3 half = piece->half;
        const uint64_t key =
            criterion == BY_PRIORITY
                ? (uint64_t)((int64_t)INT32_MAX - clump->members.items[index].priority)
            : criterion == BY_HEIGHT
                ? falling(half.at[rules->dimensions - 1])
                : falling(half.x * half.y * (rules->dimensions == 3 ? half.z : 1));
        clump->keys.items[i] = key << INDEX_BITS | index;
    }
    return clump_sort_keys(clump);
}

/* Leaves the awake members in the keys, in the order to put them down. */
static abut_status lift_members(Clump *clump, Preference preference) {
    TRY(abut_clump_sort(clump));
    TRY(abut_index_reset(clump));
    TRY(RESET(clump->allocator, clump->placer->relaxed, clump->members.count));
    clump->keys.count = 0;
    for (uint32_t i = 0; i < clump->members.count; i++) {
        abut_index_drop(clump, i);
        clump->placer->relaxed.items[i] = clump->members.items[i].piece.position;
        if (clump->members.items[i].awake) clump->keys.items[clump->keys.count++] = i;
    }
    if (preference == PREFER_PACKED) return sort_by(clump, BY_HEIGHT);
    TRY(sort_by(clump, BY_VOLUME));
    return sort_by(clump, BY_PRIORITY);
}

typedef enum Outcome {
    ALL_PLACED,
    SOME_HOPELESS, /* the rest are placed, and these have no room even among the anchors alone */
    OUT_OF_ROOM
} Outcome;

/* Packing looks near the shelf that is being filled, and below it only if it has to. */
static abut_status find_packed(Clump *clump, SpotRequest request, double *shelf, Vec3 *position,
                               bool *found) {
    const int up = clump->rules->dimensions - 1;
    const double height = 2 * request.piece.half.at[up], floor = request.range.min.at[up];
    const double low = abut_snap(clump->rules, &request.piece, up, *shelf - 4 * height, ROUND_UP);
    if (floor > -INFINITY) request.range.min.at[up] = clamp(low, floor, request.range.max.at[up]);
    TRY(abut_find_spot(clump, &clump->placer->finder, &request, position, found));
    if (*found) *shelf = position->at[up];
    if (*found || request.range.min.at[up] == floor) return ABUT_OK;
    request.range.min.at[up] = floor;
    return abut_find_spot(clump, &clump->placer->finder, &request, position, found);
}

static abut_status put_down(Clump *clump, Preference preference, Outcome *outcome) {
    SpotFinder *finder = &clump->placer->finder;
    TRY(lift_members(clump, preference));
    finder->budget = PROBES_A_MEMBER * (int64_t)clump->keys.count + PROBES_TO_SPARE;
    double shelf = -INFINITY;
    *outcome = ALL_PLACED;
    for (size_t i = 0; i < clump->keys.count && *outcome != OUT_OF_ROOM; i++) {
        const uint32_t index = key_index(clump->keys.items[i]);
        Member *member = &clump->members.items[index];
        SpotRequest request = {member->piece, .preference = preference};
        abut_piece_range(clump->rules, &member->piece, &request.range);
        Vec3 position;
        bool found;
        if (preference == PREFER_PACKED)
            TRY(find_packed(clump, request, &shelf, &position, &found));
        else
            TRY(abut_find_spot(clump, finder, &request, &position, &found));
        if (found) {
            member_move(member, position);
            abut_index_put(clump, index, 0);
        } else {
            request.preference = PREFER_NEAREST, request.obstacles = ANCHORS_ONLY;
            TRY(abut_find_spot(clump, finder, &request, &position, &found));
            *outcome = found || finder->budget < 0 ? OUT_OF_ROOM : SOME_HOPELESS;
        }
        if (i % 64 == 63) TRY(clump_report(clump, 0.9));
    }

    /* With no room for all, overlaps that are shallow and shared are the better result. */
    for (size_t i = 0; i < clump->members.count && *outcome == OUT_OF_ROOM; i++)
        member_move(&clump->members.items[i], clump->placer->relaxed.items[i]);
    return ABUT_OK;
}

/* Bodies that sleep can cut the free space into scraps. Tells whether there were any. */
static abut_status wake_all(Clump *clump, bool *woke) {
    const Rules *rules = clump->rules;
    Bounds region = rules->walls;
    for (int k = 0; k < rules->dimensions; k++) {
        if (rules->broad->domain.period.at[k] > 0)
            region.min.at[k] = 0, region.max.at[k] = rules->broad->domain.period.at[k];
        if (region.max.at[k] - region.min.at[k] == INFINITY) return ABUT_OK;
    }
    TRY(abut_clump_gather_region(clump, &region));
    for (size_t i = 0; i < clump->members.count; i++) {
        Member *member = &clump->members.items[i];
        if (member->awake || !member->piece.movable) continue;
        member->awake = *woke = true;
        member_move(member, abut_allowed_position(rules, &member->piece, member->origin));
    }
    return ABUT_OK;
}

abut_status abut_place(Clump *clump, bool *settled) {
    TRY(abut_stage_create(clump->allocator, &clump->placer, sizeof(Placer)));
    Outcome outcome;
    TRY(put_down(clump, PREFER_NEAREST, &outcome));
    if (outcome == OUT_OF_ROOM && clump->rules->repack) {
        bool woke = false;
        TRY(wake_all(clump, &woke));
        if (woke) TRY(put_down(clump, PREFER_NEAREST, &outcome));
        if (outcome == OUT_OF_ROOM) TRY(put_down(clump, PREFER_PACKED, &outcome));
    }
    *settled = outcome == ALL_PLACED;
    return ABUT_OK;
}
