#ifndef ABUT_WORLD_H
#define ABUT_WORLD_H

#include "base.h"

#endif
