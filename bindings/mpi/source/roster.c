#include "roster.h"

#include <inttypes.h>

enum { MARGIN_BATCH = 256 };

void abut_roster_free(Roster *roster) {
    abut_world_destroy(roster->world);
    free(roster->ids.items);
    free(roster->labels.items);
    free(roster->rows.items);
    free(roster->flags.items);
    free(roster->asked.items);
    free(roster->found.items);
}

uint32_t abut_roster_label(const Roster *roster, uint64_t id) {
    if (roster->ids.count == 0) return NO_LABEL;
    const uint64_t *at =
        bsearch(&id, roster->ids.items, roster->ids.count, sizeof id, abut_mpi_compare_ids);
    return at ? roster->labels.items[at - roster->ids.items] : NO_LABEL;
}

/* Follows any change to the list of labels. */
static void index_labels(Roster *roster) {
    for (uint32_t row = 0; row < roster->labels.count; row++)
        roster->rows.items[roster->labels.items[row]] = row;
    roster->asked.count = 0;
    roster->relabelled = roster->edited = true;
}

static abut_status refuse_row(size_t row, uint64_t id, const char *cause) {
    return REFUSE("ids, row %zu: id %" PRIu64 " is %s", row, id, cause);
}

static abut_status look_up(Roster *roster, size_t count, const uint64_t *ids) {
    roster->asked.count = 0;
    TRY(MAKE_ROOM(roster->asked, count));
    TRY(RESIZE(roster->found, count));
    uint32_t *found = roster->found.items;
    uint8_t *flags = roster->flags.items;
    size_t row = 0;
    for (; row < count; row++) {
        found[row] = abut_roster_label(roster, ids[row]);
        if (found[row] == NO_LABEL || flags[found[row]] & LISTED) break;
        flags[found[row]] |= LISTED;
    }
    for (size_t i = 0; i < row; i++) flags[found[i]] &= ~LISTED;
    if (row < count)
        return refuse_row(row, ids[row], found[row] == NO_LABEL ? "not this rank's" : "repeated");
    memcpy(roster->asked.items, ids, count * sizeof *ids);
    roster->asked.count = count;
    return ABUT_OK;
}

abut_status abut_roster_find(Roster *roster, size_t count, const uint64_t *ids,
                             const uint32_t **labels) {
    *labels = NULL;
    if (count == 0) return ABUT_OK;
    if (!ids) {
        if (count > roster->ids.count)
            return REFUSE("count is %zu, but this rank has %zu bodies", count, roster->ids.count);
        if (roster->labels.items[count - 1] != count - 1) *labels = roster->labels.items;
        return ABUT_OK;
    }
    if (count != roster->asked.count || memcmp(ids, roster->asked.items, count * sizeof *ids) != 0)
        TRY(look_up(roster, count, ids));
    *labels = roster->found.items;
    return ABUT_OK;
}

abut_body_def abut_def_at(const abut_body_def *bodies, size_t row) {
    abut_body_def body = abut_body_defaults();
    const size_t size = bodies->size < sizeof body ? bodies->size : sizeof body;
    memcpy(&body, (const char *)bodies + row * size, size);
    body.size = sizeof body;
    return body;
}

abut_status abut_roster_body(const Roster *roster, uint32_t label, abut_body_def *body) {
    *body = abut_body_defaults();
    return core(abut_world_get_bodies(roster->world, 1, &label, body));
}

/* Planes and containers have no bounds, and are always anchored. */
static uint8_t body_flags(const abut_body_def *body) {
    abut_mesh_data mesh = {ABUT_MESH_SOLID};
    if (body->shape.type == ABUT_SHAPE_MESH) abut_mesh_get(body->shape.geometry, &mesh);
    const bool anchored = body->anchored || body->shape.type == ABUT_SHAPE_PLANE ||
                          (mesh.closed && mesh.mode == ABUT_MESH_CONTAINER);
    return (uint8_t)(body->enabled * ENABLED | anchored * ANCHORED | body->sensor * SENSOR |
                     (body->shape.type == ABUT_SHAPE_SPHERE) * SPHERE);
}

static void note_bodies(Roster *roster, size_t count, const uint32_t *labels,
                        const abut_body_def *bodies) {
    for (size_t row = 0; row < count; row++) {
        const abut_body_def body = abut_def_at(bodies, row);
        roster->flags.items[labels ? labels[row] : row] = body_flags(&body);
        roster->max_margin = fmax(roster->max_margin, body.margin);
    }
}

void abut_roster_measure_margins(Roster *roster) {
    if (roster->max_margin == 0) return;
    roster->max_margin = 0;
    for (size_t row = 0; row < roster->labels.count; row += MARGIN_BATCH) {
        double margins[MARGIN_BATCH];
        const size_t count = least(roster->labels.count - row, MARGIN_BATCH);
        abut_world_get_property(roster->world, ABUT_PROPERTY_MARGIN, count,
                                roster->labels.items + row, abut_out_f64(margins, 0));
        for (size_t i = 0; i < count; i++)
            roster->max_margin = higher(roster->max_margin, margins[i]);
    }
}

abut_status abut_roster_set(Roster *roster, size_t count, const uint64_t *ids,
                            const abut_body_def *bodies) {
    const uint32_t *labels;
    TRY(abut_roster_find(roster, count, ids, &labels));
    TRY(core(abut_world_set_bodies(roster->world, count, labels, bodies)));
    note_bodies(roster, count, labels, bodies);
    roster->edited |= count > 0;
    return ABUT_OK;
}

abut_status abut_roster_remove(Roster *roster, size_t count, const uint64_t *ids) {
    const uint32_t *labels;
    TRY(abut_roster_find(roster, count, ids, &labels));
    if (count == 0) return ABUT_OK;
    TRY(core(abut_world_remove(roster->world, count, labels)));
    for (size_t row = 0; row < count; row++)
        roster->flags.items[labels ? labels[row] : row] = LISTED;
    size_t kept = 0;
    for (size_t i = 0; i < roster->ids.count; i++) {
        const uint32_t label = roster->labels.items[i];
        roster->ids.items[kept] = roster->ids.items[i];
        roster->labels.items[kept] = label;
        kept += roster->flags.items[label] != LISTED;
        roster->flags.items[label] &= ~LISTED;
    }
    roster->ids.count = roster->labels.count = kept;
    index_labels(roster);
    return ABUT_OK;
}

/* How many labels lie between gaps. Gaps cost every frame their share, so they are few until
   arrivals have shown that more are needed. */
enum { FIRST_RUN = 64, CROWDED_RUN = 16 };

typedef struct Arrival {
    uint64_t id, row;
} Arrival;

typedef struct Move {
    uint32_t row, label;
} Move;

/* Where everything goes when some bodies join. */
typedef struct Plan {
    LIST(Arrival) arrivals; /* by id */
    Labels by_row;          /* their labels, by the caller's row */
    LIST(Move) moves;       /* of those already here, by row */
    size_t label_end;       /* above all labels */
    Labels fresh, taken, vacated;
    Defs fresh_bodies, taken_bodies;
} Plan;

static abut_status list_arrivals(const Roster *roster, Plan *plan, size_t count,
                                 const uint64_t *ids) {
    TRY(RESIZE(plan->arrivals, count));
    Arrival *arrivals = plan->arrivals.items;
    for (size_t row = 0; row < count; row++) arrivals[row] = (Arrival){ids[row], row};
    SORT(plan->arrivals, abut_mpi_compare_pairs);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && arrivals[i].id == arrivals[i - 1].id)
            return refuse_row(arrivals[i].row, arrivals[i].id, "repeated");
        if (abut_roster_label(roster, arrivals[i].id) != NO_LABEL)
            return refuse_row(arrivals[i].row, arrivals[i].id, "already in use");
    }
    return ABUT_OK;
}

/* Each body keeps its label unless one before it needs that. Unless `run` is 0 they start afresh
   instead, with room in front and a gap after each so many. */
static abut_status assign_labels(const Roster *roster, Plan *plan, size_t run) {
    const size_t total = roster->ids.count + plan->arrivals.count;
    size_t old = 0, arrival = 0, end = 0;
    plan->moves.count = 0;
    for (size_t i = 0; i < total; i++) {
        const bool arrives =
            old == roster->ids.count || (arrival < plan->arrivals.count &&
                                         plan->arrivals.items[arrival].id < roster->ids.items[old]);
        const size_t wanted = run       ? total / 64 + i + i / run
                              : arrives ? 0
                                        : roster->labels.items[old];
        const uint32_t label = (uint32_t)(wanted > end ? wanted : end);
        end = (size_t)label + 1;
        if (arrives)
            plan->by_row.items[plan->arrivals.items[arrival++].row] = label;
        else if (label != roster->labels.items[old++])
            TRY(APPEND(plan->moves, (Move){(uint32_t)(old - 1), label}));
    }
    plan->label_end = end;
    return ABUT_OK;
}

/* Sorts the moves into those to a free label and those to one that another body is leaving. Both
   their old and their new labels rise, so each are searched by a cursor. */
static abut_status list_moves(const Roster *roster, Plan *plan) {
    const uint32_t *labels = roster->labels.items;
    const Move *moves = plan->moves.items;
    const size_t count = plan->moves.count;
    for (size_t i = 0, leaving = 0, coming = 0; i < count; i++) {
        const uint32_t from = labels[moves[i].row], to = moves[i].label;
        while (leaving < count && labels[moves[leaving].row] < to) leaving++;
        while (coming < count && moves[coming].label < from) coming++;
        const bool taken = leaving < count && labels[moves[leaving].row] == to;
        Labels *targets = taken ? &plan->taken : &plan->fresh;
        Defs *bodies = taken ? &plan->taken_bodies : &plan->fresh_bodies;
        abut_body_def body;
        TRY(abut_roster_body(roster, from, &body));
        TRY(APPEND(*targets, to));
        TRY(APPEND(*bodies, body));
        if (coming == count || moves[coming].label != from) TRY(APPEND(plan->vacated, from));
    }
    return ABUT_OK;
}

/* Nothing that a host can see changes here. Removing bodies needs no memory. */
static abut_status relabel(Roster *roster, Plan *plan) {
    abut_world *world = roster->world;
    TRY(list_moves(roster, plan));
    TRY(core(
        abut_world_add(world, plan->fresh.count, plan->fresh.items, plan->fresh_bodies.items)));
    const abut_status status = core(abut_world_set_bodies(
        world, plan->taken.count, plan->taken.items, plan->taken_bodies.items));
    const Labels *left = status ? &plan->fresh : &plan->vacated;
    TRY(core(abut_world_remove(world, left->count, left->items)));
    TRY(status);
    for (size_t i = 0; i < plan->vacated.count; i++)
        roster->flags.items[plan->vacated.items[i]] = 0;
    note_bodies(roster, plan->fresh.count, plan->fresh.items, plan->fresh_bodies.items);
    note_bodies(roster, plan->taken.count, plan->taken.items, plan->taken_bodies.items);
    for (size_t i = 0; i < plan->moves.count; i++)
        roster->labels.items[plan->moves.items[i].row] = plan->moves.items[i].label;
    index_labels(roster);
    return ABUT_OK;
}

/* Merges from the back, so it needs no second list. */
static void list_in_order(Roster *roster, const Plan *plan) {
    uint64_t *ids = roster->ids.items;
    uint32_t *labels = roster->labels.items;
    size_t old = roster->ids.count;
    roster->labels.count = roster->ids.count += plan->arrivals.count;
    for (size_t left = plan->arrivals.count; left > 0; left--) {
        const Arrival *last = &plan->arrivals.items[left - 1];
        for (; old > 0 && ids[old - 1] > last->id; old--)
            ids[old - 1 + left] = ids[old - 1], labels[old - 1 + left] = labels[old - 1];
        ids[old - 1 + left] = last->id;
        labels[old - 1 + left] = plan->by_row.items[last->row];
    }
    index_labels(roster);
}

static abut_status carry_out(Roster *roster, Plan *plan, size_t count, const uint64_t *ids,
                             const abut_body_def *bodies) {
    const size_t total = roster->ids.count + count;
    TRY(list_arrivals(roster, plan, count, ids));
    TRY(RESIZE(plan->by_row, count));
    TRY(assign_labels(roster, plan, roster->expects_arrivals && count == total ? FIRST_RUN : 0));
    if (plan->moves.count > total / 8 || plan->label_end > total + total / 2 + 64)
        TRY(assign_labels(roster, plan, CROWDED_RUN));

    const size_t labelled = roster->flags.count;
    if (plan->label_end > labelled) {
        TRY(RESIZE(roster->rows, plan->label_end));
        TRY(RESIZE(roster->flags, plan->label_end));
        memset(roster->flags.items + labelled, 0, plan->label_end - labelled);
    }
    TRY(MAKE_ROOM(roster->labels, total));
    TRY(MAKE_ROOM(roster->ids, total));
    TRY(MAKE_ROOM(roster->asked, total)); /* for a removal */
    TRY(MAKE_ROOM(roster->found, total));
    if (plan->moves.count) TRY(relabel(roster, plan));
    TRY(core(abut_world_add(roster->world, count, plan->by_row.items, bodies)));
    note_bodies(roster, count, plan->by_row.items, bodies);
    list_in_order(roster, plan);
    return ABUT_OK;
}

abut_status abut_roster_add(Roster *roster, size_t count, const uint64_t *ids,
                            const abut_body_def *bodies) {
    if (count == 0) return ABUT_OK;
    if (!ids) return REFUSE("ids is null");
    Plan plan = {0};
    const abut_status status = carry_out(roster, &plan, count, ids, bodies);
    void *const lists[] = {plan.arrivals.items,     plan.moves.items,       plan.by_row.items,
                           plan.fresh.items,        plan.taken.items,       plan.vacated.items,
                           plan.fresh_bodies.items, plan.taken_bodies.items};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) free(lists[i]);
    return status;
}
