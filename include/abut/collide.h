#ifndef ABUT_COLLIDE_H
#define ABUT_COLLIDE_H

#include "base.h"

#endif
