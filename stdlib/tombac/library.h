// The functions of the standard library, and the types that only they use.
#pragma once

#include "library/atomic.h"
#include "library/barriers.h"
#include "library/builtins.h"
#include "library/geometric.h"
#include "library/graphics.h"
#include "library/integer.h"
#include "library/limits.h"
#include "library/macros.h"
#include "library/math.h"
#include "library/pack.h"
#include "library/relational.h"
#include "library/simdgroup.h"
#include "library/simdgroup_matrix.h"
#include "library/texture/classes.h"
