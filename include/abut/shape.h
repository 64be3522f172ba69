#ifndef ABUT_SHAPE_H
#define ABUT_SHAPE_H

#include "base.h"

#endif
