#ifndef ABUT_SWEEP_H
#define ABUT_SWEEP_H

#include "base.h"

#endif
