// The types on which the rest of the library stands.
#pragma once

#include "core/scalars.h"

#include "format/texture_abi.h"
#include "intrinsics.h"

#include "core/adaptor.h"
#include "core/array.h"
#include "core/matrix.h"
#include "core/simd_names.h"
#include "core/type_traits.h"
#include "core/vector.h"
