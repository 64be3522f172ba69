#ifndef ABUT_DRAG_H
#define ABUT_DRAG_H

#include "base.h"

#endif
