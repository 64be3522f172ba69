#ifndef ABUT_SETTLE_H
#define ABUT_SETTLE_H

#include "base.h"

#endif
