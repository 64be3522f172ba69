/* Fast motion: which bodies would meet during a time step, and when. */
#ifndef ABUT_SWEEP_H
#define ABUT_SWEEP_H

#include "query.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Finds each pair's first touch if the given bodies kept their velocities for `time_step`, and the
   others stood still. The world does not change. Null ids mean 0..count-1.

   An angular velocity is in radians a unit of time, about the body's position: a vector in the
   world's axes, or one anticlockwise number in 2D. Null rows in either view mean zero.

   The hits are those of one query: the pairs (`ids`, `others`) with at least one given body, under
   the world's filters as well as the def's, earliest first. `times` run from 0, for a pair that
   touches already, to time_step. Details are as they will be at that time. A time may be early by
   the accuracy of a distance, and is never late, so no impact is missed.

   Errors and thread safety are as in query.h. The def's `owners` and `max_distance` are unused. A
   body that turns over 10,000 radians, or covers over 32 periods, gives ABUT_LIMIT_EXCEEDED. */
ABUT_API abut_status abut_world_sweep(const abut_world *world, const abut_query_def *def,
                                      size_t count, const uint32_t *ids, abut_view velocities,
                                      abut_view angular_velocities, double time_step,
                                      abut_hits *hits);

#ifdef __cplusplus
}
#endif

#endif
