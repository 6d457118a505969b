// <metal_logging>. A kernel stores the format and the arguments, and the host prints them.
#pragma once

#include "format/log_abi.h"
#include "lanewise.h"

namespace __tbc
{

inline uint string_bytes(const char *text)
{
    uint length = 0;
    while (text[length])
        length++;
    return length + 1;
}

inline device char *put_string(device char *to, const char *text)
{
    const uint bytes = string_bytes(text);
#pragma nounroll
    for (uint i = 0; i < bytes; i++)
        to[i] = text[i];
    return to + bytes;
}

template <class T> inline ulong log_word(T value)
{
    if constexpr (__is_floating_point(T))
        return as_type<uint>(float(value));
    else
        return ulong(value);
}

template <class T> inline device ulong *put_argument(device ulong *to, T value)
{
    using S = scalar_of<T>;
    static_assert(set_of<S> || __is_enum(S) || __is_pointer(S), "os_log prints scalars, vectors and pointers");
    *to++ = TBC_LOG_ARGUMENT(lanes_of<T>, (sizeof(S) < 4 && lanes_of<T> == 1 ? 4 : sizeof(S)), __is_floating_point(S));
    if constexpr (shape<T>::is_vector) {
#pragma unroll
        for (int i = 0; i < lanes_of<T>; i++)
            *to++ = log_word(value[i]);
    } else {
        *to++ = log_word(value);
    }
    return to;
}

template <class... Arguments>
inline void log_message(uint type, const char *subsystem, const char *category, const char *format,
                        Arguments... arguments)
{
    device tbc_log_buffer *buffer = (device tbc_log_buffer *)__tbc_log_buffer();
    // Once it is full, `used` stops rising, so it cannot wrap.
    if (!buffer || __atomic_load_n(&buffer->used, __ATOMIC_RELAXED) > TBC_LOG_WORDS)
        return;
    const uint text_words = (string_bytes(subsystem) + string_bytes(category) + string_bytes(format) + 7) / 8;
    const uint words = ((TBC_LOG_HEADER_WORDS + text_words) + ... + (1 + lanes_of<Arguments>));
    const uint first = __atomic_fetch_add(&buffer->used, words, __ATOMIC_RELAXED);
    if (ulong(first) + words > TBC_LOG_WORDS)
        return;
    device ulong *to = buffer->words + first;
    *to++ = words;
    *to++ = type;
    *to++ = sizeof...(Arguments);
    ((to = put_argument(to, arguments)), ...);
    put_string(put_string(put_string((device char *)to, subsystem), category), format);
}

} // namespace __tbc

namespace metal
{

enum log_type { log_type_debug, log_type_info, log_type_default, log_type_error, log_type_fault };

struct os_log {
    const char *__subsystem, *__category;

    __TBC_INLINE constexpr os_log(const char *subsystem, const char *category)
        : __subsystem(subsystem), __category(category)
    {
    }

    template <class... Arguments>
    __TBC_INLINE void log_with_type(log_type type, const char *format, Arguments... arguments) const
    {
        __tbc::log_message(type, __subsystem, __category, format, arguments...);
    }

#define __TBC_LOG(f, type)                                                                                             \
    template <class... Arguments> __TBC_INLINE void f(const char *format, Arguments... arguments) const                \
    {                                                                                                                  \
        log_with_type(log_type_##type, format, arguments...);                                                          \
    }
    __TBC_LOG(log_debug, debug)
    __TBC_LOG(log_info, info)
    __TBC_LOG(log, default)
    __TBC_LOG(log_error, error)
    __TBC_LOG(log_fault, fault)
#undef __TBC_LOG
};

inline constexpr os_log os_log_default("", "");

} // namespace metal
