// Finds the texels around a point: address modes, filter weights and the faces of cubes.
#pragma once

#include "access.h"
#include "sampler.h"

namespace __tbc
{

enum class geometry { line, plane, volume, cube };

// A point on the face of a cube, before the division by `major`.
struct face_point {
    float across, down, major;
};

// +x, -x, +y, -y, +z, -z.
inline uint face_toward(float3 direction)
{
    const float ax = __builtin_fabsf(direction.x), ay = __builtin_fabsf(direction.y), az = __builtin_fabsf(direction.z);
    const uint on_x = signbit(direction.x), on_y = 2 + signbit(direction.y), on_z = 4 + signbit(direction.z);
    return ((az >= ax) & (az >= ay)) ? on_z : ay >= ax ? on_y : on_x;
}

inline face_point onto_face(uint face, float3 direction)
{
    const float dx = direction.x, dy = direction.y, dz = direction.z, side = face % 2 ? -1 : 1;
    const bool on_x = face < 2, on_y = face / 2 == 1;
    return {on_y ? dx : side * (on_x ? -dz : dx), on_y ? side * dz : -dy, side * (on_x ? dx : on_y ? dy : dz)};
}

inline float3 off_face(uint face, float across, float down)
{
    const float side = face % 2 ? -1 : 1;
    const bool on_x = face < 2, on_y = face / 2 == 1;
    return float3(on_x   ? side
                  : on_y ? across
                         : side * across,
                  on_y ? side : -down, on_x ? -side * across : side * (on_y ? down : 1));
}

// Normalised coordinates on the face.
inline float3 face_coordinates(face_point point)
{
    const float half_inverse = divide<false>(0.5f, point.major);
    return float3(mad(point.across, half_inverse, 0.5f), mad(point.down, half_inverse, 0.5f), 0);
}

// NaN gives 0.
inline int clamp_index(float index, float size)
{
    index = index > 0 ? index : 0;
    return int(index < size - 1 ? index : size - 1);
}

// A texel just past the edge of a face is the one along that edge on the next face.
inline void cross_cube_edge(uint &face, float &column, float &row, float size)
{
    const float step = 2 / size;
    const float3 direction = off_face(face, mad(column + 0.5f, step, -1), mad(row + 0.5f, step, -1));
    face = face_toward(direction);
    const float3 there = face_coordinates(onto_face(face, direction));
    column = there.x * size;
    row = there.y * size;
}

// The two texels that a filter blends along one axis. Indices are whole floats, and may still be outside.
struct span {
    float first, second, fraction, size;

    span(float coordinate, int offset, uint texels, bool pixels, bool linear, uint mode) : size(int(texels))
    {
        // A point such as x / width means the edge of texel x, even if it was rounded down.
        float at = pixels ? coordinate : linear ? coordinate * size : mad(coordinate, size, size * 0x1p-21f);
        at = offset ? at + offset : at;
        // Filter weights have eight bits, as in hardware, so a point that is nearly a texel's centre gives that texel.
        const float snapped = mad(__builtin_rintf(at * 256), 1.0f / 256, -0.5f),
                    whole = __builtin_floorf(linear ? snapped : at);
        fraction = linear ? __builtin_fmaxf(snapped - whole, 0) : 0;
        first = wrap(whole, mode);
        second = wrap(linear ? whole + 1 : whole, mode);
    }

    float wrap(float index, uint mode) const
    {
        if (mode == TBC_SAMPLER_REPEAT || mode == TBC_SAMPLER_MIRRORED_REPEAT) {
            const float period = mode == TBC_SAMPLER_REPEAT ? size : 2 * size;
            index = mad(__builtin_floorf((index + 0.5f) * divide<false>(1, period)), -period, index);
            const float mirrored = period - 1 - index;
            return mode == TBC_SAMPLER_MIRRORED_REPEAT && mirrored < index ? mirrored : index;
        }
        const float mirrored = -1 - index;
        return mode == TBC_SAMPLER_MIRROR_CLAMP_TO_EDGE && mirrored > index ? mirrored : index;
    }

    float index(bool is_second) const
    {
        return is_second ? second : first;
    }
    float weight(bool is_second) const
    {
        return is_second ? fraction : 1 - fraction;
    }
    bool outside(bool is_second) const
    {
        return (index(is_second) < 0) | (index(is_second) >= size);
    }
};

// Where to look. For a cube, `coordinates` are on `face`.
struct probe {
    float3 coordinates;
    int3 offset;
    uint layer, face;
};

// The texels of one level around a probe. Bits 0, 1 and 2 of a `corner` choose the second texel along each axis.
template <geometry Geometry> struct footprint {
    static constexpr uint axes = Geometry == geometry::line ? 1 : Geometry == geometry::volume ? 3 : 2;

    constant tbc_level_record &level;
    uint layout;
    sampling how;
    probe at;
    span across, down, deep;

    footprint(texture_record texture, uint level_index, sampling how, probe at, bool linear)
        : level(texture->levels[level_index]), layout(__tbc_record_state(texture)), how(how), at(at),
          across(at.coordinates.x, at.offset.x, level.width, pixels(), linear, mode(0)),
          down(at.coordinates.y, at.offset.y, level.height, pixels(), linear, mode(1)),
          deep(at.coordinates.z, at.offset.z, level.depth, pixels(), linear, mode(2))
    {
    }

    bool pixels() const
    {
        return Geometry != geometry::cube && how.get(TBC_SAMPLER_PIXEL_COORDINATES);
    }

    uint mode(uint axis) const
    {
        return Geometry == geometry::cube || axis >= axes ? TBC_SAMPLER_CLAMP_TO_EDGE : how.get(3 * axis, 3);
    }

    // Whether the corner is off the texture along an axis that has this address mode.
    bool off_edge(uint corner, uint address_mode) const
    {
        return ((mode(0) == address_mode) & across.outside(corner & 1)) |
               ((mode(1) == address_mode) & down.outside(corner & 2)) |
               ((mode(2) == address_mode) & deep.outside(corner & 4));
    }

    // False at a texel's centre, where the other corners have no weight.
    bool blends() const
    {
        return (across.fraction > 0) | ((axes > 1) & (down.fraction > 0)) | ((axes > 2) & (deep.fraction > 0));
    }

    float weight(uint corner) const
    {
        return across.weight(corner & 1) * (axes > 1 ? down.weight(corner & 2) : 1) *
               (axes > 2 ? deep.weight(corner & 4) : 1);
    }

    place locate(uint corner) const
    {
        float column = across.index(corner & 1), row = down.index(corner & 2);
        uint slice = at.layer;
        if constexpr (Geometry == geometry::volume)
            slice = clamp_index(deep.index(corner & 4), deep.size);
        if constexpr (Geometry == geometry::cube) {
            uint face = at.face;
            if (__builtin_expect(off_edge(corner, TBC_SAMPLER_CLAMP_TO_EDGE) & (across.first != across.second), false))
                cross_cube_edge(face, column, row, across.size);
            slice = 6 * slice + face;
        }
        return place_in(level, clamp_index(column, across.size), axes > 1 ? clamp_index(row, down.size) : 0, slice);
    }

    template <class S> vec<S, 4> fetch(uint corner) const
    {
        const bool border = off_edge(corner, TBC_SAMPLER_CLAMP_TO_BORDER);
        const uint kept = (border | off_edge(corner, TBC_SAMPLER_CLAMP_TO_ZERO)) ? 0 : ~0u;
        const texel stored = load_texel(layout, locate(corner));
        const vec<S, 4> color = decode<S>(
            layout, {stored.words[0] & kept, stored.words[1] & kept, stored.words[2] & kept, stored.words[3] & kept});
        const auto border_color = metal::border_color(how.get(TBC_SAMPLER_BORDER, 2));
        const bool opaque = border & (border_color != metal::border_color::transparent_black);
        const bool white = border & (border_color == metal::border_color::opaque_white);
        return vec<S, 4>(white ? 1 : color.x, white ? 1 : color.y, white ? 1 : color.z, opaque ? 1 : color.w);
    }
};

} // namespace __tbc
