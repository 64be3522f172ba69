/* How much room to move a survey leaves the bodies. Every rank works out the same. */
#pragma once

#include "basics.h"

/* What has happened on any rank since the last survey. */
enum {
    MOVED = 1,
    ROTATED = 2, /* since the last detect */
    STRAYED = 4, /* a body has used up the skin */
    CHANGED = 8  /* something other than a pose */
};

typedef struct Skin {
    double share, length; /* of the median body's size, and what that came to; 0 without a leash */
    uint32_t frames;      /* that it has served */
    uint32_t pause, next_pause; /* surveys to go without, after one that did not last */
} Skin;

/* Sets the next skin by how the last one fared, and tells whether to have one at all. Bodies that
   have not been moved since the last survey get none, so a lone detect does not pay for it. */
bool abut_skin_renew(Skin *skin, unsigned news);
