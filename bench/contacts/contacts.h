/* Engines that take the poses of Bodies, and list their contacts as FoundContact. */
#pragma once

#include "support/bodies.h"
#include "support/finder.h"

typedef struct FoundContact {
    abut_pair pair;
    float normal[3];
    int count;
    float points[4][3];
    float depths[4]; /* negative for a gap */
} FoundContact;

static inline FoundContact *add_contact(List *contacts, abut_pair pair, double x, double y,
                                        double z) {
    FoundContact *contact = (FoundContact *)list_extend(contacts, 1, sizeof *contact);
    contact->pair = pair;
    contact->normal[0] = (float)x, contact->normal[1] = (float)y, contact->normal[2] = (float)z;
    contact->count = 0;
    return contact;
}

static inline void add_point(FoundContact *contact, double x, double y, double z, double depth) {
    if (contact->count == 4) return;
    float *point = contact->points[contact->count];
    point[0] = (float)x, point[1] = (float)y, point[2] = (float)z;
    contact->depths[contact->count++] = (float)depth;
}

#ifdef __cplusplus
extern "C" {
#endif

void add_contact_finder(const char *name, const Finder *finder);

#ifdef __cplusplus
}
#endif
