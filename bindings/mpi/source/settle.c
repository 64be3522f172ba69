/* Settling across ranks, in rounds. Each restless clump goes to its host, which settles it alone,
   from where its bodies began. If that makes it overlap others, they join it for the next round.
   No step looks at the partition, so the result cannot depend on it. */
#include "clumps.h"

typedef struct Recruit {
    uint64_t clump;
    Parcel parcel;
} Recruit;

typedef struct Exclusion {
    uint64_t clump;
    abut_mpi_pair pair;
} Exclusion;

typedef struct Outcome {
    uint64_t id;
    double position[3], depth;
    bool stuck;
} Outcome;

typedef struct Settle {
    abut_mpi_world *world;
    abut_settle_def def;
    Clumps clumps;
    LIST(Exclusion) exclusions; /* of the clumps that this rank hosts */
    LIST(double) sides;         /* the shortest of each own body's bounds */
    abut_mpi_settle_report report;
} Settle;

static abut_status read_def(const abut_settle_def *given, abut_settle_def *def) {
    *def = abut_settle_defaults();
    if (!given) return ABUT_OK;
    if (given->size <= sizeof given->size || given->size > sizeof *def)
        return REFUSE("def: its size is %zu; start from abut_settle_defaults", given->size);
    memcpy(def, given, given->size);
    def->size = sizeof *def;
    return def->ids || def->id_count != SIZE_MAX || def->progress
               ? REFUSE("def: ids and progress are not taken across ranks")
               : ABUT_OK;
}

/* A body is restless from the start if it must be snapped, or may stick out of the walls. */
static abut_status enrol(Settle *settle, uint32_t label) {
    const abut_mpi_world *world = settle->world;
    const uint8_t flags = world->roster.flags.items[label];
    Member *member = &settle->clumps.members.items[label];
    *member = (Member){{id_of(&world->roster, label), world->mail.rank}, label};
    double min[3], max[3], side = INFINITY;
    TRY(core(abut_world_get_poses(world->roster.world, 1, &label, abut_out_f64(member->origin, 0),
                                  abut_out_f64(NULL, 0))));
    TRY(core(abut_world_get_bounds(world->roster.world, 1, &label, abut_out_f64(min, 0),
                                   abut_out_f64(max, 0))));
    memcpy(member->position, member->origin, sizeof member->origin);
    bool restless = settle->def.snap > 0;
    for (int k = 0; k < world->def.dimensions; k++) {
        restless |= min[k] < world->def.walls.min[k] || max[k] > world->def.walls.max[k];
        side = fmin(side, max[k] - min[k]);
    }
    member->clump.restless = restless && is_movable(flags);
    return flags & ENABLED && isfinite(side) ? APPEND(settle->sides, side) : ABUT_OK;
}

static abut_status begin(Settle *settle, const abut_settle_def *def) {
    abut_mpi_world *world = settle->world;
    TRY(read_def(def, &settle->def));
    world->scratch_bodies.count = 0; /* an empty settle checks the rest of the def */
    TRY(abut_mpi_fill_scratch(world));
    TRY(core(abut_world_settle(world->scratch, &settle->def, NULL)));
    TRY(RESIZE(settle->clumps.members, world->roster.flags.count));
    for (size_t i = 0; i < world->roster.labels.count; i++)
        TRY(enrol(settle, world->roster.labels.items[i]));
    return ABUT_OK;
}

static uint64_t sum_over_ranks(const Settle *settle, uint64_t count) {
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_UINT64_T, MPI_SUM, settle->world->mail.communicator);
    return count;
}

/* Collective. Finds its bits one by one, since those of positive doubles rise with them. */
static double median_side(const Settle *settle) {
    const uint64_t total = sum_over_ranks(settle, settle->sides.count);
    union {
        uint64_t bits;
        double value;
    } median = {0}, trial;
    for (int bit = 62; total > 0 && bit >= 0; bit--) {
        trial.bits = median.bits | UINT64_C(1) << bit;
        uint64_t reaching = 0;
        for (size_t i = 0; i < settle->sides.count; i++)
            reaching += settle->sides.items[i] >= trial.value;
        if (2 * sum_over_ranks(settle, reaching) >= total) median = trial;
    }
    return median.value;
}

static const Clump *restless_clump(Settle *settle, uint32_t label) {
    if (label == NO_LABEL || !is_movable(settle->world->roster.flags.items[label])) return NULL;
    const Clump *clump = abut_clump_of(&settle->clumps, label);
    return clump->restless ? clump : NULL;
}

static abut_status write_exclusions(Settle *settle) {
    abut_mpi_world *world = settle->world;
    mail_begin(&world->mail, sizeof(Exclusion));
    for (size_t i = 0; i < 2 * world->excluded.count; i++) {
        const abut_mpi_pair pair = world->excluded.items[i / 2];
        const Clump *clump =
            restless_clump(settle, abut_roster_label(&world->roster, i % 2 ? pair.b : pair.a));
        if (clump) TRY(abut_mail_write(&world->mail, clump->host, &(Exclusion){clump->name, pair}));
    }
    return ABUT_OK;
}

static abut_status read_exclusions(Settle *settle) {
    Mail *mail = &settle->world->mail;
    const Exclusion *received = abut_mail_collect(mail);
    TRY(RESIZE(settle->exclusions, mail->received_count));
    memcpy(settle->exclusions.items, received, mail->received_count * sizeof *received);
    SORT(settle->exclusions, abut_mpi_compare_ids);
    return ABUT_OK;
}

static abut_status write_recruit(Settle *settle, uint32_t label, const Clump *clump) {
    Recruit recruit = {clump->name};
    TRY(abut_mpi_pack(settle->world, label, &recruit.parcel));
    memcpy(recruit.parcel.body.pose.position, settle->clumps.members.items[label].origin,
           sizeof recruit.parcel.body.pose.position);
    return abut_mail_write(&settle->world->mail, clump->host, &recruit);
}

/* Sends the members of restless clumps, and the anchored bodies that they have called for. */
static abut_status write_recruits(Settle *settle) {
    Mail *mail = &settle->world->mail;
    const Roster *roster = &settle->world->roster;
    Notice *calls = abut_mail_collect(mail);
    qsort(calls, mail->received_count, sizeof *calls, abut_mpi_compare_pairs);
    mail_begin(mail, sizeof(Recruit));
    for (size_t i = 0; i < mail->received_count; i++)
        if (i == 0 || abut_mpi_compare_pairs(&calls[i - 1], &calls[i]))
            TRY(write_recruit(settle, abut_roster_label(roster, calls[i].id), &calls[i].clump));
    for (size_t i = 0; i < roster->labels.count; i++) {
        const Clump *clump = restless_clump(settle, roster->labels.items[i]);
        if (clump) TRY(write_recruit(settle, roster->labels.items[i], clump));
    }
    return ABUT_OK;
}

/* Takes the clump's exclusions from the front of the list. */
static abut_status stage_clump(Settle *settle, const Recruit *recruits, size_t count,
                               size_t *next_exclusion) {
    abut_mpi_world *world = settle->world;
    TRY(RESIZE(world->scratch_bodies, count));
    for (size_t i = 0; i < count; i++)
        world->scratch_bodies.items[i] = abut_mpi_unpack(world, &recruits[i].parcel);
    TRY(abut_mpi_fill_scratch(world));

    world->scratch_pairs.count = 0;
    for (; *next_exclusion < settle->exclusions.count; ++*next_exclusion) {
        const Exclusion *exclusion = &settle->exclusions.items[*next_exclusion];
        if (exclusion->clump != recruits->clump) break;
        const uint64_t keys[2][2] = {{exclusion->clump, exclusion->pair.a},
                                     {exclusion->clump, exclusion->pair.b}};
        const Recruit *a = bsearch(keys[0], recruits, count, sizeof *a, abut_mpi_compare_pairs);
        const Recruit *b = bsearch(keys[1], recruits, count, sizeof *b, abut_mpi_compare_pairs);
        if (a && b)
            TRY(APPEND(world->scratch_pairs,
                       (abut_pair){(uint32_t)(a - recruits), (uint32_t)(b - recruits)}));
    }
    return core(abut_world_set_excluded(world->scratch, world->scratch_pairs.count,
                                        world->scratch_pairs.items, true));
}

static abut_status settle_clump(Settle *settle, const Recruit *recruits, size_t count) {
    abut_mpi_world *world = settle->world;
    const abut_settle_report *report;
    TRY(core(abut_world_settle(world->scratch, &settle->def, &report)));
    if (count > settle->report.largest_clump) settle->report.largest_clump = count;
    size_t next_stuck = 0;
    for (uint32_t i = 0; i < count; i++) {
        Outcome outcome = {recruits[i].parcel.id, .depth = report->depth};
        outcome.stuck =
            next_stuck < report->overlapping_count && report->overlapping[next_stuck] == i;
        next_stuck += outcome.stuck;
        if (!is_movable(recruits[i].parcel.flags)) continue;
        TRY(core(abut_world_get_poses(world->scratch, 1, &i, abut_out_f64(outcome.position, 0),
                                      abut_out_f64(NULL, 0))));
        TRY(abut_mail_write(&world->mail, recruits[i].parcel.owner, &outcome));
    }
    return ABUT_OK;
}

static abut_status settle_hosted(Settle *settle) {
    Mail *mail = &settle->world->mail;
    Recruit *recruits = abut_mail_collect(mail);
    const size_t count = mail->received_count;
    qsort(recruits, count, sizeof *recruits, abut_mpi_compare_pairs);
    mail_begin(mail, sizeof(Outcome));
    for (size_t first = 0, end = 0, next_exclusion = 0; first < count; first = end) {
        while (end < count && recruits[end].clump == recruits[first].clump) end++;
        TRY(stage_clump(settle, recruits + first, end - first, &next_exclusion));
        TRY(settle_clump(settle, recruits + first, end - first));
    }
    return ABUT_OK;
}

static abut_status move_member(Settle *settle, uint32_t label, const double *position) {
    Member *member = &settle->clumps.members.items[label];
    settle->world->border.intact = false;
    TRY(core(abut_world_set_poses(settle->world->roster.world, 1, &label, abut_f64(position, 0),
                                  abut_f64(NULL, 0))));
    memcpy(member->position, position, sizeof member->position);
    return ABUT_OK;
}

static abut_status read_outcomes(Settle *settle) {
    Mail *mail = &settle->world->mail;
    const Outcome *outcomes = abut_mail_collect(mail);
    for (size_t i = 0; i < mail->received_count; i++) {
        const uint32_t label = abut_roster_label(&settle->world->roster, outcomes[i].id);
        Member *member = &settle->clumps.members.items[label];
        member->stuck = outcomes[i].stuck;
        member->depth = outcomes[i].depth;
        member->clump.restless = false;
        TRY(move_member(settle, label, outcomes[i].position));
    }
    return ABUT_OK;
}

/* Collective. */
static abut_status run_rounds(Settle *settle) {
    abut_mpi_world *world = settle->world;
    Mail *mail = &world->mail;
    for (uint32_t *round = &settle->report.rounds;; ++*round) {
        TRY(abut_clumps_grow(&settle->clumps, *round, settle->def.gap - settle->def.slop));
        TRY(abut_mail_post(mail, write_exclusions(settle)));
        TRY(agree(world, read_exclusions(settle)));
        TRY(abut_clumps_call_anchors(&settle->clumps));
        TRY(abut_mail_post(mail, write_recruits(settle)));
        const bool ended = sum_over_ranks(settle, mail->received_count) == 0;
        TRY(abut_mail_post(mail, settle_hosted(settle)));
        TRY(agree(world, read_outcomes(settle)));
        if (ended) return ABUT_OK;
    }
}

static bool has_moved(const Member *member) {
    return member->position[0] != member->origin[0] || member->position[1] != member->origin[1] ||
           member->position[2] != member->origin[2];
}

static abut_status list_results(Settle *settle) {
    abut_mpi_world *world = settle->world;
    world->report = (abut_mpi_settle_report){0};
    world->moved.count = world->overlapping.count = 0;
    for (size_t i = 0; i < world->roster.ids.count; i++) {
        const Member *member = &settle->clumps.members.items[world->roster.labels.items[i]];
        if (has_moved(member)) TRY(APPEND(world->moved, world->roster.ids.items[i]));
        if (member->stuck) TRY(APPEND(world->overlapping, world->roster.ids.items[i]));
        settle->report.depth = fmax(settle->report.depth, member->depth);
    }
    return ABUT_OK;
}

/* Collective. */
static abut_status write_report(Settle *settle) {
    abut_mpi_world *world = settle->world;
    abut_mpi_settle_report *report = &settle->report;
    TRY(agree(world, list_results(settle)));
    report->moved = world->moved.items, report->moved_count = world->moved.count;
    report->overlapping = world->overlapping.items,
    report->overlapping_count = world->overlapping.count;
    report->overlapping_total = sum_over_ranks(settle, report->overlapping_count);
    report->slop = settle->def.slop;
    MPI_Comm communicator = world->mail.communicator;
    MPI_Allreduce(MPI_IN_PLACE, &report->depth, 1, MPI_DOUBLE, MPI_MAX, communicator);
    MPI_Allreduce(MPI_IN_PLACE, &report->largest_clump, 1, MPI_UINT64_T, MPI_MAX, communicator);
    world->report = *report;
    return ABUT_OK;
}

/* Collective. Contacts are found out to the gap while it lasts. */
static abut_status run(Settle *settle) {
    abut_mpi_world *world = settle->world;
    const abut_settle_def *def = &settle->def;
    const double numbers[] = {def->slop, def->gap, def->snap, def->snap_point, def->max_passes};
    TRY(abut_mpi_check_same(world, "def", numbers, sizeof numbers / sizeof *numbers));
    if (def->slop < 0) settle->def.slop = median_side(settle) / 100;

    const abut_world_def hosts = world->def;
    abut_world_def ours = hosts;
    ours.margin = def->gap;
    ours.report = 0;
    abut_status status = agree(world, abut_mpi_apply_def(world, &ours));
    if (status == ABUT_OK) status = run_rounds(settle);
    if (status == ABUT_OK) status = write_report(settle);
    abut_mpi_apply_def(world, &hosts);
    for (size_t i = 0; status != ABUT_OK && i < world->roster.labels.count; i++) {
        const uint32_t label = world->roster.labels.items[i];
        const Member *member = &settle->clumps.members.items[label];
        if (has_moved(member)) move_member(settle, label, member->origin);
    }
    return status;
}

abut_status abut_mpi_settle(abut_mpi_world *world, const abut_settle_def *def,
                            const abut_mpi_settle_report **report) {
    REQUIRE_WORLD(world);
    Settle settle = {world, .clumps.world = world};
    abut_status status = agree(world, begin(&settle, def));
    if (status == ABUT_OK) status = run(&settle);
    if (status == ABUT_OK && report) *report = &world->report;
    free(settle.clumps.members.items);
    free(settle.clumps.links.items);
    free(settle.exclusions.items);
    free(settle.sides.items);
    return status;
}
