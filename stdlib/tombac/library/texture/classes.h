// <metal_texture>. A texture is the address of its record. The types differ only in their coordinates, so they share
// two bases, whose parameter packs stand for the face and array arguments.
#pragma once

#include "../atomic.h"
#include "sampling.h"

namespace metal
{
enum class access { sample, read, write, read_write };
enum memory_coherence { memory_coherence_threadgroup, memory_coherence_device };

// No texture is sparse, so every texel is resident.
template <class T> struct sparse_color {
    T __value;
    bool __resident;

    __TBC_INLINE constexpr sparse_color(T value, bool resident) : __value(value), __resident(resident)
    {
    }
    __TBC_INLINE constexpr bool resident() const
    {
        return __resident;
    }
    __TBC_INLINE constexpr T value() const
    {
        return __value;
    }
};
} // namespace metal

namespace __tbc
{

template <metal::access A>
concept readable = A != metal::access::write;
template <metal::access A>
concept writable = A == metal::access::write || A == metal::access::read_write;
template <metal::access A>
concept samplable = A == metal::access::sample;

struct no_offset {
};

template <geometry> struct arguments_of;
template <> struct arguments_of<geometry::line> {
    using real = float;
    using offset = no_offset;
};
template <> struct arguments_of<geometry::plane> {
    using real = float2;
    using offset = int2;
    using gradient = metal::gradient2d;
};
template <> struct arguments_of<geometry::volume> {
    using real = float3;
    using offset = int3;
    using gradient = metal::gradient3d;
};
template <> struct arguments_of<geometry::cube> {
    using real = float3;
    using offset = no_offset;
    using gradient = metal::gradientcube;
};

template <class Option, geometry Geometry>
concept lod_option =
    __is_same(Option, metal::level) || __is_same(Option, metal::bias) || __is_same(Option, metal::min_lod_clamp) ||
    __is_same(Option, typename arguments_of<Geometry>::gradient);

template <class S, class V> __TBC_INLINE vec<S, 3> pad_to_three(V value)
{
    if constexpr (__is_same(V, no_offset))
        return S(0);
    else if constexpr (lanes_of<V> == 1)
        return vec<S, 3>(value, 0, 0);
    else if constexpr (lanes_of<V> == 2)
        return vec<S, 3>(value.x, value.y, 0);
    else
        return vec<S, 3>(value);
}

// N coordinates of uint or ushort, in place of an overload of every method for each.
template <int N> struct whole_coordinates {
    uint3 value;

    template <vector_of<N> V>
        requires(__is_same(scalar_of<V>, uint) || __is_same(scalar_of<V>, ushort))
    __TBC_INLINE whole_coordinates(V coord) : value(pad_to_three<uint>(coord))
    {
    }
    __TBC_INLINE whole_coordinates(uint all) : value(all, N > 1 ? all : 0, N > 2 ? all : 0)
    {
    }
    __TBC_INLINE whole_coordinates(uint column, uint row, uint slice = 0)
        requires(N > 1)
        : value(column, row, slice)
    {
    }
};

#define __TBC_SPARSE(f)                                                                                                \
    template <class Self, class... Arguments> __TBC_INLINE auto sparse_##f(this Self self, Arguments... arguments)     \
    {                                                                                                                  \
        return metal::sparse_color(self.f(arguments...), true);                                                        \
    }

// Sizes, reads, writes and atomics. `Color` is a vector of four, or a depth.
template <class Color, metal::access A, geometry Geometry, class... Index> class texture
{
  protected:
    using scalar = scalar_of<Color>;
    using working = __type_pack_element<__is_integral(scalar), float, uint>;
    using whole = whole_coordinates<Geometry == geometry::cube ? 2 : int(Geometry) + 1>;
    static constexpr bool is_array = sizeof...(Index) > (Geometry == geometry::cube);

    __TBC_INLINE static position position_of(whole coord, Index... index, uint lod)
    {
        const uint3 at = coord.value;
        const uint indices[] = {index..., at.z, 0};
        if constexpr (Geometry != geometry::cube)
            return {at.x, at.y, indices[0], lod};
        return {at.x, at.y, indices[0] < 6 && indices[1] <= 0xFFFF ? 6 * indices[1] + indices[0] : ~0u, lod};
    }

    __TBC_INLINE static Color color_from(vec<working, 4> color)
    {
        if constexpr (lanes_of<Color> == 1)
            return color.x;
        else
            return Color(color);
    }

    __TBC_INLINE device metal::atomic<scalar> *atomic_at(whole coord, Index... index) const
    {
        static_assert(__is_integral(scalar) && sizeof(scalar) >= 4 && A == metal::access::read_write,
                      "atomics need a read_write texture of int, uint or ulong");
        place found;
        // A format of another size would be overrun.
        const bool fits = TBC_LAYOUT_BYTES(__tbc_record_state(__record)) == sizeof(scalar);
        const bool inside = locate(__record, position_of(coord, index..., 0), true, found);
        return inside && fits ? &found.as<metal::atomic<scalar>>() : nullptr;
    }

  public:
    texture_record __record = nullptr;

    __TBC_INLINE uint get_width(uint lod = 0) const
    {
        return size_at_level(__record->levels[0].width, lod);
    }
    __TBC_INLINE uint get_height(uint lod = 0) const
        requires(Geometry != geometry::line)
    {
        return size_at_level(__record->levels[0].height, lod);
    }
    __TBC_INLINE uint get_depth(uint lod = 0) const
        requires(Geometry == geometry::volume)
    {
        return size_at_level(__record->levels[0].depth, lod);
    }
    __TBC_INLINE uint get_array_size() const
        requires is_array
    {
        return __record->levels[0].depth / (Geometry == geometry::cube ? 6 : 1);
    }
    __TBC_INLINE uint get_num_mip_levels() const
    {
        return __record->level_count;
    }

    __TBC_INLINE Color read(whole coord, Index... index, uint lod = 0) const
        requires readable<A>
    {
        if constexpr (sizeof(scalar) == 8) {
            const uint4 halves = read_texture<uint>(__record, position_of(coord, index..., lod));
            return Color(ulong(halves.y) << 32 | halves.x, 0, 0, 1);
        } else {
            return color_from(read_texture<working>(__record, position_of(coord, index..., lod)));
        }
    }

    __TBC_INLINE void write(Color color, whole coord, Index... index, uint lod = 0) const
        requires writable<A>
    {
        if constexpr (sizeof(scalar) == 8)
            write_texture(__record, position_of(coord, index..., lod), uint4(color.x, color.x >> 32, 0, 0));
        else
            write_texture(__record, position_of(coord, index..., lod), vec<working, 4>(color));
    }

    __TBC_INLINE void fence() const
        requires(A == metal::access::read_write)
    {
        __tbc_fence(uint(metal::mem_flags::mem_texture), metal::thread_scope_thread);
    }

    // Outside the texture, an atomic changes nothing and finds zero.
    __TBC_INLINE Color atomic_load(whole coord, Index... index) const
    {
        const auto object = atomic_at(coord, index...);
        return Color(object ? metal::atomic_load_explicit(object, metal::memory_order_relaxed) : 0, 0, 0, 1);
    }
    __TBC_INLINE void atomic_store(Color color, whole coord, Index... index) const
    {
        if (const auto object = atomic_at(coord, index...))
            metal::atomic_store_explicit(object, color.x, metal::memory_order_relaxed);
    }
    __TBC_INLINE bool atomic_compare_exchange_weak(whole coord, Index... index, Color *expected, Color desired) const
    {
        if (const auto object = atomic_at(coord, index...))
            return metal::atomic_compare_exchange_weak_explicit(
                object, &expected->x, desired.x, metal::memory_order_relaxed, metal::memory_order_relaxed);
        const bool matched = expected->x == 0;
        expected->x = 0;
        return matched;
    }

#define __TBC_FETCH(f)                                                                                                 \
    __TBC_INLINE Color f(whole coord, Index... index, Color operand) const                                             \
    {                                                                                                                  \
        const auto object = atomic_at(coord, index...);                                                                \
        return Color(object ? metal::f##_explicit(object, operand.x, metal::memory_order_relaxed) : 0, 0, 0, 1);       \
    }
#define __TBC_EXTREME(f)                                                                                               \
    __TBC_INLINE void f(whole coord, Index... index, Color operand) const                                              \
    {                                                                                                                  \
        if (const auto object = atomic_at(coord, index...))                                                            \
            metal::f##_explicit(object, operand.x, metal::memory_order_relaxed);                                       \
    }

    // clang-format off
    __TBC_FETCH(atomic_exchange) __TBC_FETCH(atomic_fetch_add) __TBC_FETCH(atomic_fetch_sub)
    __TBC_FETCH(atomic_fetch_and) __TBC_FETCH(atomic_fetch_or) __TBC_FETCH(atomic_fetch_xor)
    __TBC_FETCH(atomic_fetch_min) __TBC_FETCH(atomic_fetch_max) __TBC_EXTREME(atomic_min) __TBC_EXTREME(atomic_max)
    __TBC_SPARSE(read)
    // clang-format on
#undef __TBC_FETCH
#undef __TBC_EXTREME
};

// Lookups through a sampler. `Base` is a `texture`.
template <class Base, class Color, metal::access A, geometry Geometry, class... Layer> class sampled : public Base
{
    using real = typename arguments_of<Geometry>::real;
    using offset_t = typename arguments_of<Geometry>::offset;
    using typename Base::working;
    using four = vec<scalar_of<Color>, 4>;
    static constexpr bool is_depth = lanes_of<Color> == 1, is_cube = Geometry == geometry::cube;

    __TBC_INLINE lookup<Geometry> start(metal::sampler s, real coord, Layer... layer, offset_t offset) const
    {
        return {this->__record, s.__bits, pad_to_three<float>(coord), pad_to_three<int>(offset), layer...};
    }

    template <class... Options> __TBC_INLINE static Color finish(lookup<Geometry> request, Options... options)
    {
        (request.with(options), ...);
        return Base::color_from(request.template sample<working>());
    }

  public:
    __TBC_INLINE Color sample(metal::sampler s, real coord, Layer... layer, offset_t offset = {}) const
        requires samplable<A>
    {
        return finish(start(s, coord, layer..., offset));
    }
    template <lod_option<Geometry> Option>
    __TBC_INLINE Color sample(metal::sampler s, real coord, Layer... layer, Option option, offset_t offset = {}) const
        requires samplable<A>
    {
        return finish(start(s, coord, layer..., offset), option);
    }
    template <lod_option<Geometry> Option>
    __TBC_INLINE Color sample(metal::sampler s, real coord, Layer... layer, Option option, metal::min_lod_clamp least,
                              offset_t offset = {}) const
        requires samplable<A>
    {
        return finish(start(s, coord, layer..., offset), option, least);
    }

    __TBC_INLINE Color sample_compare(metal::sampler s, real coord, Layer... layer, float reference,
                                      offset_t offset = {}) const
        requires samplable<A> && is_depth
    {
        return finish(start(s, coord, layer..., offset).comparing(reference));
    }
    template <lod_option<Geometry> Option>
    __TBC_INLINE Color sample_compare(metal::sampler s, real coord, Layer... layer, float reference, Option option,
                                      offset_t offset = {}) const
        requires samplable<A> && is_depth
    {
        return finish(start(s, coord, layer..., offset).comparing(reference), option);
    }
    template <lod_option<Geometry> Option>
    __TBC_INLINE Color sample_compare(metal::sampler s, real coord, Layer... layer, float reference, Option option,
                                      metal::min_lod_clamp least, offset_t offset = {}) const
        requires samplable<A> && is_depth
    {
        return finish(start(s, coord, layer..., offset).comparing(reference), option, least);
    }

    __TBC_INLINE four gather(metal::sampler s, real coord, Layer... layer, offset_t offset = {},
                             metal::component component = metal::component::x) const
        requires samplable<A> && (Geometry == geometry::plane || is_cube)
    {
        return four(start(s, coord, layer..., offset).template gather<working>(component));
    }
    __TBC_INLINE four gather(metal::sampler s, real coord, Layer... layer, metal::component component) const
        requires samplable<A> && is_cube
    {
        return gather(s, coord, layer..., {}, component);
    }
    __TBC_INLINE four gather_compare(metal::sampler s, real coord, Layer... layer, float reference,
                                     offset_t offset = {}) const
        requires samplable<A> && is_depth
    {
        return four(start(s, coord, layer..., offset).comparing(reference).template gather<float>(metal::component::x));
    }

    __TBC_INLINE float calculate_unclamped_lod(metal::sampler s, real coord) const
    {
        return start(s, coord, Layer()..., {}).measure(true).lod;
    }
    __TBC_INLINE float calculate_clamped_lod(metal::sampler s, real coord) const
    {
        lookup<Geometry> request = start(s, coord, Layer()..., {});
        return request.within_levels(request.clamped(request.measure(true).lod));
    }

    // clang-format off
    __TBC_SPARSE(sample) __TBC_SPARSE(sample_compare) __TBC_SPARSE(gather) __TBC_SPARSE(gather_compare)
    // clang-format on
};

#undef __TBC_SPARSE

template <class Color, metal::access A, geometry Geometry, class... Layer>
using flat_texture = sampled<texture<Color, A, Geometry, Layer...>, Color, A, Geometry, Layer...>;
template <class Color, metal::access A, class... Layer>
using cube_texture = sampled<texture<Color, A, geometry::cube, uint, Layer...>, Color, A, geometry::cube, Layer...>;

} // namespace __tbc

namespace metal
{

#define __TBC_TEXTURE(name, usual, ...)                                                                                \
    template <class T, access A = access::usual, memory_coherence = memory_coherence_threadgroup>                      \
    struct name : __tbc::__VA_ARGS__ {                                                                                 \
        static_assert(__tbc::set_of<T> & (__tbc::floats | __tbc::integers) && sizeof(T) > 1,                           \
                      "a texture holds half, float, short, ushort, int, uint or ulong");                               \
    }

__TBC_TEXTURE(texture1d, sample, flat_texture<vec<T, 4>, A, __tbc::geometry::line>);
__TBC_TEXTURE(texture1d_array, sample, flat_texture<vec<T, 4>, A, __tbc::geometry::line, uint>);
__TBC_TEXTURE(texture2d, sample, flat_texture<vec<T, 4>, A, __tbc::geometry::plane>);
__TBC_TEXTURE(texture2d_array, sample, flat_texture<vec<T, 4>, A, __tbc::geometry::plane, uint>);
__TBC_TEXTURE(texture3d, sample, flat_texture<vec<T, 4>, A, __tbc::geometry::volume>);
__TBC_TEXTURE(texturecube, sample, cube_texture<vec<T, 4>, A>);
__TBC_TEXTURE(texturecube_array, sample, cube_texture<vec<T, 4>, A, uint>);
__TBC_TEXTURE(texture_buffer, read, texture<vec<T, 4>, A, __tbc::geometry::line>);
__TBC_TEXTURE(depth2d, sample, flat_texture<T, A, __tbc::geometry::plane>);
__TBC_TEXTURE(depth2d_array, sample, flat_texture<T, A, __tbc::geometry::plane, uint>);
__TBC_TEXTURE(depthcube, sample, cube_texture<T, A>);
__TBC_TEXTURE(depthcube_array, sample, cube_texture<T, A, uint>);
#undef __TBC_TEXTURE

template <class Texture> __TBC_INLINE auto is_null_texture(Texture texture) -> decltype(texture.__record == nullptr)
{
    return texture.__record == nullptr;
}

} // namespace metal
