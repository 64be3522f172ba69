/* Giving bodies to a rank, changing them and reading them back. */
#include "world.h"

/* 0 for none, or for geometry that is not registered. */
static uint32_t handle_of(const abut_mpi_world *world, const abut_geometry *geometry) {
    const uint64_t address = (uintptr_t)geometry;
    if (!geometry || world->registered.count == 0) return 0;
    const Registered *entry = bsearch(&address, world->registered.items, world->registered.count,
                                      sizeof *entry, abut_mpi_compare_ids);
    return entry ? (uint32_t)entry->place : 0;
}

abut_status abut_mpi_pack(const abut_mpi_world *world, uint32_t label, Parcel *parcel) {
    parcel->id = id_of(&world->roster, label);
    parcel->owner = world->mail.rank;
    TRY(abut_roster_body(&world->roster, label, &parcel->body));
    parcel->geometry = handle_of(world, parcel->body.shape.geometry);
    parcel->body.shape.geometry = NULL;
    parcel->flags = world->roster.flags.items[label];
    return ABUT_OK;
}

abut_body_def abut_mpi_unpack(const abut_mpi_world *world, const Parcel *parcel) {
    abut_body_def body = parcel->body;
    body.shape.geometry = parcel->geometry ? world->geometry.items[parcel->geometry - 1] : NULL;
    return body;
}

static abut_status check_registered(const abut_mpi_world *world, size_t count,
                                    const abut_body_def *bodies) {
    for (size_t row = 0; bodies && row < count; row++) {
        const abut_geometry *geometry = abut_def_at(bodies, row).shape.geometry;
        if (geometry && !handle_of(world, geometry))
            return REFUSE("bodies, row %zu: its geometry has not been through abut_mpi_register",
                          row);
    }
    return ABUT_OK;
}

/* Adds on every rank or on none. */
abut_status abut_mpi_add(abut_mpi_world *world, size_t count, const uint64_t *ids,
                         const abut_body_def *bodies) {
    REQUIRE_WORLD(world);
    abut_status status = check_registered(world, count, bodies);
    if (status == ABUT_OK) status = abut_roster_add(&world->roster, count, ids, bodies);
    const abut_status agreed = agree(world, status);
    if (agreed != ABUT_OK && status == ABUT_OK) abut_roster_remove(&world->roster, count, ids);
    return agreed;
}

abut_status abut_mpi_set_poses(abut_mpi_world *world, size_t count, const uint64_t *ids,
                               abut_view positions, abut_view rotations) {
    REQUIRE_WORLD(world);
    const uint32_t *labels;
    abut_status status = abut_roster_find(&world->roster, count, ids, &labels);
    if (status == ABUT_OK)
        status =
            core(abut_world_set_poses(world->roster.world, count, labels, positions, rotations));
    if (status == ABUT_OK) {
        abut_leash_follow(&world->border.leash, &world->roster, &world->def, count, labels,
                          positions, rotations);
        world->border.rotated |= count > 0 && rotations.rows;
    }
    return agree(world, status);
}

abut_status abut_mpi_set_bodies(abut_mpi_world *world, size_t count, const uint64_t *ids,
                                const abut_body_def *bodies) {
    REQUIRE_WORLD(world);
    const abut_status status = check_registered(world, count, bodies);
    return agree(world, status ? status : abut_roster_set(&world->roster, count, ids, bodies));
}

abut_status abut_mpi_get_ids(const abut_mpi_world *world, const uint64_t **ids, size_t *count) {
    REQUIRE_WORLD(world);
    if (!ids || !count) return REFUSE("%s is null", ids ? "count" : "ids");
    *ids = world->roster.ids.items;
    *count = world->roster.ids.count;
    return ABUT_OK;
}

abut_status abut_mpi_get_poses(abut_mpi_world *world, size_t count, const uint64_t *ids,
                               abut_out_view positions, abut_out_view rotations) {
    REQUIRE_WORLD(world);
    const uint32_t *labels;
    TRY(abut_roster_find(&world->roster, count, ids, &labels));
    return core(abut_world_get_poses(world->roster.world, count, labels, positions, rotations));
}

abut_status abut_mpi_get_bodies(abut_mpi_world *world, size_t count, const uint64_t *ids,
                                abut_body_def *bodies) {
    REQUIRE_WORLD(world);
    const uint32_t *labels;
    TRY(abut_roster_find(&world->roster, count, ids, &labels));
    return core(abut_world_get_bodies(world->roster.world, count, labels, bodies));
}
