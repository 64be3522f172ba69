#ifndef ABUT_CONTACTS_H
#define ABUT_CONTACTS_H

#include "base.h"

#endif
