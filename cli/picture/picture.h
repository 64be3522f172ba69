/* SVG pictures of a document's bodies: a panel for each state, all at one scale. */
#pragma once

#include "files/document.h"

/* The state of a world. */
typedef struct Panel {
    const char *title;
    double (*positions)[3], (*min)[3], (*max)[3]; /* of each body, and its bounds */
    bool *overlapping;
    size_t overlaps;               /* pairs; SIZE_MAX if they could not be counted */
    const abut_contacts *contacts; /* optional: their points and normals are drawn */
} Panel;

/* Marks the bodies of the contacts, which may be null, that are deeper than the slop. Free the
   panel after a failure too. Both calls fail only if memory runs out. */
bool panel_capture(Panel *panel, const Document *document, const abut_world *world,
                   const abut_contacts *contacts, double slop);
void panel_free(Panel *panel);

/* A second panel also shows what has moved since the first. */
bool picture_write(FILE *out, const Document *document, const Panel *panels, int count);
