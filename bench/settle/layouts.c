/* Settles each table in the folder that ABUT_LAYOUTS names, at slop 0, and measures the result.

   If the folder has a peers.txt, with rows of layout,n,peer,overlaps_left,msd and so on, the mean
   squared displacement is also given as a ratio to that of the peer "vpsc". */
#define _XOPEN_SOURCE 700 /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#include "quality.h"
#include "support/harness.h"

#include "files/document.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_SIZE = 4096 };

typedef struct Quality {
    double overlaps, displacement, neighbours, flips, passes;
} Quality;

static glob_t tables;

/* 0 if it is not known. */
static double vpsc_displacement(const char *table) {
    const char *name = strrchr(table, '/') + 1;
    char path[PATH_SIZE], line[PATH_SIZE];
    snprintf(path, sizeof path, "%.*speers.txt", (int)(name - table), table);
    FILE *peers = fopen(path, "r");
    const size_t length = strlen(name) - strlen(".csv");
    double displacement = 0;
    while (peers && fgets(line, sizeof line, peers)) {
        const char *peer = strstr(line, ",vpsc,");
        const char *field = peer ? strchr(peer + strlen(",vpsc,"), ',') : NULL;
        if (field && strncmp(line, name, length) == 0 && line[length] == ',')
            displacement = strtod(field + 1, NULL);
    }
    if (peers) fclose(peers);
    return displacement;
}

static Quality settle_table(Bench *bench, const char *path) {
    Document table;
    Problem problem;
    abut_world *world;
    if (!document_load(&table, path, NULL, &problem)) bench_fail(problem.text, path);
    if (table.world.dimensions != 2) bench_fail("a layout must be in 2D", path);
    table.world.threads = bench_threads(bench);
    if (!document_make_world(&table, &world, &problem)) bench_fail(problem.text, path);
    const size_t count = table.count;
    double *before = bench_allocate(4 * count, sizeof *before), *after = before + 2 * count;
    const abut_out_view none = {0};
    bench_check(abut_world_get_poses(world, count, NULL, abut_out_f64(before, 0), none));

    abut_settle_def def = abut_settle_defaults();
    def.slop = 0;
    const abut_settle_report *report;
    bench_start(bench);
    bench_check(abut_world_settle(world, &def, &report));
    bench_stop(bench);

    bench_check(abut_world_get_poses(world, count, NULL, abut_out_f64(after, 0), none));
    Quality quality = {0, mean_squared_displacement(count, before, after),
                       neighbours_kept(count, before, after), order_flips(count, before, after),
                       report->passes};
    const abut_contacts *contacts;
    bench_check(abut_world_detect(world, &contacts));
    for (size_t i = 0; i < contacts->count; i++)
        quality.overlaps += contacts->items[i].distance < 0;
    bench_result(bench, quality.displacement);
    free(before);
    abut_world_destroy(world);
    document_free(&table);
    return quality;
}

/* A workload is one table, or with no data all of them. Ratios are geometric means. */
static void settle_tables(Bench *bench, const Workload *workload) {
    while (bench_next(bench)) {
        Quality sum = {0};
        double logarithms = 0, compared = 0, count = 0;
        for (size_t i = 0; i < tables.gl_pathc; i++) {
            if (workload->data && workload->data != tables.gl_pathv[i]) continue;
            const Quality quality = settle_table(bench, tables.gl_pathv[i]);
            const double of_vpsc = vpsc_displacement(tables.gl_pathv[i]);
            if (of_vpsc > 0) logarithms += log(quality.displacement / of_vpsc), compared++;
            sum.overlaps += quality.overlaps, sum.displacement += quality.displacement;
            sum.neighbours += quality.neighbours, sum.flips += quality.flips;
            sum.passes += quality.passes, count++;
        }
        bench_counter(bench, "overlaps", sum.overlaps);
        if (workload->data) bench_counter(bench, "msd", sum.displacement);
        if (compared > 0) bench_counter(bench, "msd/vpsc", exp(logarithms / compared));
        bench_counter(bench, "knn10", sum.neighbours / count);
        bench_counter(bench, "flips", sum.flips / count);
        bench_counter(bench, "passes", sum.passes / count);
    }
}

BENCH_REGISTER(layouts) {
    const char *folder = getenv("ABUT_LAYOUTS");
    if (!folder) return;
    char pattern[PATH_SIZE];
    snprintf(pattern, sizeof pattern, "%s/*.csv", folder);
    if (glob(pattern, 0, NULL, &tables) != 0) bench_fail("no table matches", pattern);
    for (size_t i = 0; i < tables.gl_pathc; i++) {
        const char *path = tables.gl_pathv[i];
        bench_add_workload(
            (Workload){"layouts", strrchr(path, '/') + 1, 1, 1, "abut", .data = path});
    }
    bench_add_workload((Workload){"layouts", "all", tables.gl_pathc, 1, "abut"});
    bench_add_engine("layouts", "abut", settle_tables, NULL);
}
