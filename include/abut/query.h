#ifndef ABUT_QUERY_H
#define ABUT_QUERY_H

#include "base.h"

#endif
