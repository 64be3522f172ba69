/* The narrow phase of abut.touching_spheres, which NumPy would take several passes over. */
#include <abut/base.h>

#include <math.h>

enum { LOOK_AHEAD = 16 }; /* pairs; their second spheres lie anywhere in memory */

/* As a world measures it. Offsets whose squares would underflow are scaled up first. */
static double length(double x, double y, double z) {
    const double square = x * x + y * y + z * z, up = 0x1p600;
    if (square > 0x1p-900) return sqrt(square);
    return sqrt((x * up) * (x * up) + (y * up) * (y * up) + (z * up) * (z * up)) / up;
}

/* Writes the pairs whose spheres touch, in order, and returns how many. `touching` has room for
   all. A sphere is its x, y, z and radius. */
ABUT_API size_t abut_python_keep_touching(const double (*spheres)[4], const abut_pair *pairs,
                                          size_t count, int64_t (*touching)[2]) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count) __builtin_prefetch(spheres[pairs[i + LOOK_AHEAD].b]);
        const double *a = spheres[pairs[i].a], *b = spheres[pairs[i].b];
        touching[kept][0] = pairs[i].a;
        touching[kept][1] = pairs[i].b;
        kept += length(b[0] - a[0], b[1] - a[1], b[2] - a[2]) <= a[3] + b[3];
    }
    return kept;
}
