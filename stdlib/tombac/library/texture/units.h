// Bilinear lookups through a GPU's texture units.
#pragma once

#include "access.h"
#include "sampler.h"

namespace __tbc
{

// The tbc_hardware_sampler that does what the sampler asks, or TBC_HARDWARE_SAMPLERS.
inline uint hardware_sampler(texture_record texture, sampling how)
{
    const uint address = how.get(TBC_SAMPLER_ADDRESS_S, 3);
    if (!(__tbc_record_state(texture) & TBC_LAYOUT_HAS_HARDWARE) || how.get(TBC_SAMPLER_MAG_LINEAR, 2) != 0b11 ||
        how.get(TBC_SAMPLER_ANISOTROPY, 4) || how.get(TBC_SAMPLER_ADDRESS_T, 3) != address)
        return TBC_HARDWARE_SAMPLERS;
    return address == TBC_SAMPLER_CLAMP_TO_EDGE     ? TBC_HARDWARE_CLAMP
           : address == TBC_SAMPLER_CLAMP_TO_ZERO   ? TBC_HARDWARE_ZERO
           : address == TBC_SAMPLER_REPEAT          ? TBC_HARDWARE_REPEAT
           : address == TBC_SAMPLER_MIRRORED_REPEAT ? TBC_HARDWARE_MIRROR
                                                    : TBC_HARDWARE_SAMPLERS;
}

inline float4 sample_in_hardware(texture_record texture, sampling how, float x, float y, int3 offset)
{
    const float texel_width = 1.0f / int(texture->levels[0].width),
                texel_height = 1.0f / int(texture->levels[0].height);
    if (how.get(TBC_SAMPLER_PIXEL_COORDINATES)) {
        x *= texel_width;
        y *= texel_height;
    }
    if (offset.x | offset.y) {
        x = __builtin_fmaf(offset.x, texel_width, x);
        y = __builtin_fmaf(offset.y, texel_height, y);
    }
    const __tbc_floats4 found = __tbc_gpu_sample(texture->hardware[hardware_sampler(texture, how)], x, y);
    const uint layout = __tbc_record_state(texture), channels = TBC_LAYOUT_CHANNELS(layout);
    if (TBC_LAYOUT_PACKING(layout) == TBC_PACKING_BGRA)
        return float4(found.z, found.y, found.x, found.w);
    return float4(found.x, channels > 1 ? found.y : 0, channels > 2 ? found.z : 0, channels > 3 ? found.w : 1);
}

} // namespace __tbc
