// Barriers and fences.
#pragma once

#include "../core.h"

namespace metal
{

enum class mem_flags {
    mem_none = 0,
    mem_device = 1,
    mem_threadgroup = 2,
    mem_device_and_threadgroup = 3,
    mem_texture = 4,
    mem_threadgroup_imageblock = 8,
    mem_object_data = 16,
};

#define __TBC_FLAG_OPERATOR(op)                                                                                        \
    __TBC_INLINE constexpr mem_flags operator op(mem_flags a, mem_flags b)                                             \
    {                                                                                                                  \
        return mem_flags(int(a) op int(b));                                                                            \
    }                                                                                                                  \
    __TBC_INLINE constexpr mem_flags &operator op##=(mem_flags & a, mem_flags b)                                       \
    {                                                                                                                  \
        return a = a op b;                                                                                             \
    }
__TBC_FLAG_OPERATOR(|)
__TBC_FLAG_OPERATOR(&)
__TBC_FLAG_OPERATOR(^)
#undef __TBC_FLAG_OPERATOR

enum memory_order {
    memory_order_relaxed,
    memory_order_acquire,
    memory_order_release,
    memory_order_acq_rel,
    memory_order_seq_cst,
};

enum thread_scope { thread_scope_thread, thread_scope_simdgroup, thread_scope_threadgroup, thread_scope_device };

// Flags that are only known at run time order everything.
__TBC_INLINE inline unsigned __ordered_memory(mem_flags flags)
{
    return __builtin_constant_p(flags) ? unsigned(flags) & 7 : 7;
}

__TBC_INLINE inline void atomic_thread_fence(mem_flags flags, memory_order order,
                                             thread_scope scope = thread_scope_device)
{
    if (order != memory_order_relaxed)
        __tbc_fence(__ordered_memory(flags), __builtin_constant_p(scope) ? scope : thread_scope_device);
}

__TBC_INLINE inline void threadgroup_barrier(mem_flags flags)
{
    __tbc_barrier(__ordered_memory(flags));
}

__TBC_INLINE inline void simdgroup_barrier(mem_flags flags)
{
    __tbc_simd_barrier(__ordered_memory(flags));
}

} // namespace metal
