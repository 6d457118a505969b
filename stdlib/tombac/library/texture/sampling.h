// Filtered lookups: the level of detail, blending of texels, levels and anisotropic probes, comparison and gather.
#pragma once

#include "../graphics.h"
#include "../scalar/exponential.h"
#include "footprint.h"
#include "units.h"

namespace __tbc
{

// One call of sample or gather, whichever options it was given.
template <geometry Geometry> struct lookup {
    texture_record texture;
    sampling how;
    float3 coordinates;
    probe at;
    bool compares = false, has_level = false, has_gradient = false;
    float reference = 0;
    float level = 0; // Without `has_level`, the bias.
    float least_level = -infinity;
    float3 along_x = 0, along_y = 0;

    lookup(texture_record texture, ulong sampler, float3 coordinates, int3 offset, uint layer = 0)
        : texture(texture), how(sampler), coordinates(coordinates), at{coordinates, offset, 0, 0}
    {
        const uint layers = texture->levels[0].depth / (Geometry == geometry::cube ? 6 : 1);
        at.layer = __builtin_elementwise_min(layer, layers - 1);
        if constexpr (Geometry == geometry::cube) {
            at.face = face_toward(coordinates);
            at.coordinates = face_coordinates(onto_face(at.face, coordinates));
        }
    }

    lookup &with(metal::level option)
    {
        has_level = true;
        level = option.__value;
        return *this;
    }
    lookup &with(metal::bias option)
    {
        level = option.__value;
        return *this;
    }
    lookup &with(metal::min_lod_clamp option)
    {
        least_level = option.__value;
        return *this;
    }
    lookup &with(metal::gradient2d option)
    {
        return with(metal::gradient3d(float3(option.dPdx, 0), float3(option.dPdy, 0)));
    }
    template <class Gradient> lookup &with(Gradient option)
    {
        has_gradient = true;
        along_x = option.dPdx;
        along_y = option.dPdy;
        return *this;
    }
    lookup &comparing(float value)
    {
        // The reference of a normalised format is clamped as its texels were.
        compares = true;
        reference =
            TBC_LAYOUT_ENCODING(__tbc_record_state(texture)) == TBC_ENCODING_UNORM ? confine(value, 0, 1) : value;
        return *this;
    }

    // The squared length, in texels, of a change of the coordinates.
    float squared_texels(float3 change) const
    {
        if constexpr (Geometry == geometry::cube) {
            const face_point point = onto_face(at.face, coordinates), moved = onto_face(at.face, change);
            const float growth = divide<false>(moved.major, point.major), unit = divide<false>(0.5f, point.major);
            change = float3(mad(-growth, point.across, moved.across), mad(-growth, point.down, moved.down), 0) * unit;
        }
        constant tbc_level_record &base = texture->levels[0];
        if (!how.get(TBC_SAMPLER_PIXEL_COORDINATES))
            change *= float3(int(base.width), int(base.height), int(base.depth));
        return mad(change.x, change.x, mad(change.y, change.y, Geometry == geometry::volume ? change.z * change.z : 0));
    }

    // The level of detail before any clamp, and the probes that an anisotropic filter spreads along `spread`.
    struct detail {
        float lod;
        int probes;
        float3 spread;
    };

    detail measure(bool needed)
    {
        if (!needed || has_level || Geometry == geometry::line || !(has_gradient || __tbc_in_fragment()))
            return {level, 1, float3(0)};
        if (!has_gradient) {
            along_x = derivative(coordinates, 0);
            along_y = derivative(coordinates, 1);
        }
        const float in_x = squared_texels(along_x), in_y = squared_texels(along_y);
        const float longer = __builtin_fmaxf(in_x, in_y), shorter = __builtin_fminf(in_x, in_y);
        const int most = Geometry == geometry::plane ? how.get(TBC_SAMPLER_ANISOTROPY, 4) + 1 : 1;
        float probes = 1;
        if (most > 1)
            probes = clamp_index(__builtin_ceilf(sqrt<false>(longer / __builtin_fmaxf(shorter, 1))) - 1, most) + 1;
        return {mad(rough_log2(longer / (probes * probes)), 0.5f, level), int(probes),
                in_x > in_y ? along_x : along_y};
    }

    float clamped(float lod) const
    {
        return __builtin_fminf(__builtin_fmaxf(lod, __builtin_fmaxf(least_level, how.least_lod)), how.most_lod);
    }

    float within_levels(float lod) const
    {
        return how.get(TBC_SAMPLER_MIP_FILTER, 2) ? confine_to(lod, int(texture->level_count - 1)) : 0;
    }

    template <class S> vec<S, 4> tap(const footprint<Geometry> &around, uint corner) const
    {
        const vec<S, 4> color = around.template fetch<S>(corner);
        if (!compares)
            return color;
        const uint outcome = reference < color.x ? 1 : reference == color.x ? 2 : 4;
        return S((how.get(TBC_SAMPLER_COMPARE, 3) & outcome) != 0);
    }

    // Zero, but only a variant that knows the format can tell. Added to a loop's count, it keeps that loop rolled in
    // the generic variant, where one copy of the code for every format is enough.
    uint unknown_zero() const
    {
        return __tbc_record_state(texture) >> 24;
    }

    // Adding weighted differences, unlike weighted values, leaves a flat colour exact.
    static float4 add_difference(float4 sum, float weight, float4 color, float4 base)
    {
        return float4(mad(weight, color.x - base.x, sum.x), mad(weight, color.y - base.y, sum.y),
                      mad(weight, color.z - base.z, sum.z), mad(weight, color.w - base.w, sum.w));
    }

    // Calls `visit` on one footprint for each probe and level, with its share of the result.
    template <class Visit> void each_footprint(bool may_blend, Visit visit)
    {
        const auto mips = metal::mip_filter(how.get(TBC_SAMPLER_MIP_FILTER, 2));
        const bool when_small = how.get(TBC_SAMPLER_MIN_LINEAR), when_large = how.get(TBC_SAMPLER_MAG_LINEAR);
        const detail found =
            measure(mips != metal::mip_filter::none || when_small != when_large || how.get(TBC_SAMPLER_ANISOTROPY, 4));
        const float lod = clamped(found.lod), exact = within_levels(lod);
        const bool linear = may_blend && (lod > 0 ? when_small : when_large);
        const bool between = may_blend && mips == metal::mip_filter::linear;
        const float first = between ? __builtin_floorf(exact) : __builtin_ceilf(exact - 0.5f);
        const float upper = between ? exact - first : 0;
        const int probes = may_blend ? found.probes : 1, two_levels = upper > 0;
        int i = 0;
#pragma nounroll
        do {
            probe moved = at;
            if (probes > 1)
                moved.coordinates += found.spread * (((i >> two_levels) + 0.5f) / probes - 0.5f);
            const footprint<Geometry> around(texture, int(first) + (i & two_levels), how, moved, linear);
            visit(around, i == 0, (i & two_levels ? upper : 1 - upper) / probes);
        } while (++i < probes << two_levels);
    }

    // Integer formats are not filtered.
    template <class S> vec<S, 4> sample()
    {
        constexpr bool may_blend = __is_same(S, float);
        if constexpr (may_blend && Geometry == geometry::plane)
            if (__tbc_on_gpu() && !compares && hardware_sampler(texture, how) != TBC_HARDWARE_SAMPLERS)
                return sample_in_hardware(texture, how, coordinates.x, coordinates.y, at.offset);
        const uint corners = may_blend && how.get(TBC_SAMPLER_MAG_LINEAR, 2) ? 1 << footprint<Geometry>::axes : 1;
        vec<S, 4> base = 0, sum = 0;
        each_footprint(may_blend, [&](const footprint<Geometry> &around, bool is_first, float share) {
#pragma clang loop unroll(full)
            for (uint corner = 0; corner < corners + unknown_zero(); corner++) {
                if (corner == 1 && !around.blends())
                    break;
                const vec<S, 4> color = tap<S>(around, corner);
                if (is_first && corner == 0)
                    base = sum = color;
                else if constexpr (may_blend)
                    sum = add_difference(sum, share * around.weight(corner), color, base);
            }
        });
        return sum;
    }

    template <class S> vec<S, 4> gather(metal::component component) const
    {
        const footprint<Geometry> around(texture, 0, how, at, true);
        const uint channel = uint(component);
        vec<S, 4> found = 0;
#pragma clang loop unroll(full)
        for (uint i = 0; i < 4 + unknown_zero(); i++) {
            // Counter-clockwise from the lower left.
            const vec<S, 4> color = tap<S>(around, 0x0132 >> 4 * i & 3);
            const S value = channel == 0 ? color.x : channel == 1 ? color.y : channel == 2 ? color.z : color.w;
            found = vec<S, 4>(found.y, found.z, found.w, value);
        }
        return found;
    }
};

} // namespace __tbc
