// The vector and the packed vector of __TBC_LANES lanes.

template <class T> struct alignas(sizeof(T) * (__TBC_LANES == 2 ? 2 : 4)) vector<T[__TBC_LANES]> {
#define __TBC_SELF vector
#define __TBC_PADDED (__TBC_LANES == 3)
#include "vector_members.h"
#include "vector_operators.h"
#undef __TBC_SELF
#undef __TBC_PADDED
};

template <class T> struct packed_vector<vector<T[__TBC_LANES]>> {
#define __TBC_SELF packed_vector
#define __TBC_PADDED 0
#include "vector_members.h"
#undef __TBC_SELF
#undef __TBC_PADDED

    using __value = vector<T[__TBC_LANES]>;
    __TBC_UPDATES(&)
};

#undef __TBC_LANES
#undef __TBC_MAKE
