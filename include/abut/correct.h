#ifndef ABUT_CORRECT_H
#define ABUT_CORRECT_H

#include "base.h"

#endif
