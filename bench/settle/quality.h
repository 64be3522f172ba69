/* How well a 2D layout survived being settled. Positions are packed rows of two. */
#pragma once

#include <stddef.h>

/* Of the centres, after taking away their mean shift. */
double mean_squared_displacement(size_t count, const double *before, const double *after);

/* The mean share of an item's ten nearest centres that are still among its ten nearest. */
double neighbours_kept(size_t count, const double *before, const double *after);

/* The pairs whose x order reversed, plus those whose y order did, over n(n-1). */
double order_flips(size_t count, const double *before, const double *after);
