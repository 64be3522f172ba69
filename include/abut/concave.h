#ifndef ABUT_CONCAVE_H
#define ABUT_CONCAVE_H

#include "base.h"

#endif
