#include "skin.h"

/* A skin is meant to last this many frames. Its share of a body's size is at most one that doubles
   the number of ghosts. */
enum { SKIN_FRAMES = 16 };
#define LEAST_SKIN 0.02
#define MOST_SKIN 0.5

bool abut_skin_renew(Skin *skin, unsigned news) {
    if (skin->length > 0) {
        const bool wasted = skin->frames == 1 && (skin->share == MOST_SKIN || !(news & STRAYED));
        skin->pause = wasted ? skin->next_pause : 0;
        skin->next_pause = wasted ? (uint32_t)least(2 * skin->next_pause + 1, SKIN_FRAMES) : 0;
        if (news & STRAYED)
            skin->share =
                lower(higher(skin->share * SKIN_FRAMES / skin->frames, LEAST_SKIN), MOST_SKIN);
    }
    if (skin->share == 0) skin->share = MOST_SKIN;
    skin->frames = 0;
    if (skin->pause == 0) return news & MOVED;
    skin->pause--;
    return false;
}
