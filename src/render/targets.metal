// What happens to a fragment after its function: the depth and stencil tests, blending, and the targets' texels.

template <class T> bool passes(uint outcomes, T given, T stored)
{
    return ((outcomes & TBC_PASS_LESS) != 0 & given < stored) | ((outcomes & TBC_PASS_EQUAL) != 0 & given == stored) |
           ((outcomes & TBC_PASS_GREATER) != 0 & given > stored);
}

// A stencil that shares its texel with a depth is the second word's low byte.
inline uint stored_depth(__tbc::place at)
{
    at.column *= DEPTH_BYTES == 8 ? 2 : 1;
    return DEPTH_BYTES == 2 ? at.as<ushort>() : at.as<uint>();
}

inline uint depth_bits(float depth)
{
    return DEPTH_BYTES == 2 ? __tbc::to_unorm(depth, 16) : as_type<uint>(depth);
}

inline bool depth_passes(constant tbc_raster_state &state, __tbc::place at, float depth)
{
    if (!DEPTH_BYTES)
        return true;
    if (DEPTH_BYTES == 2)
        return passes(state.depth_passes, depth_bits(depth), stored_depth(at));
    return passes(state.depth_passes, depth, as_type<float>(stored_depth(at)));
}

inline void write_depth(__tbc::place at, float depth)
{
    at.column *= DEPTH_BYTES == 8 ? 2 : 1;
    if (DEPTH_BYTES == 2)
        at.as<ushort>() = depth_bits(depth);
    else
        at.as<uint>() = depth_bits(depth);
}

// In the order of tbc_stencil_operation.
inline uint operate_on_stencil(uint operation, uint stored, uint reference)
{
    switch (operation) {
    case 0: return stored;
    case 1: return 0;
    case 2: return reference;
    case 3: return min(stored + 1, 255u);
    case 4: return max(stored, 1u) - 1;
    case 5: return ~stored;
    case 6: return stored + 1;
    default: return stored - 1;
    }
}

inline bool test_stencil(constant tbc_stencil_face &face, __tbc::place at, uint reference, bool depth_passed)
{
    at.column = STENCIL_BYTES == 8 ? 8 * at.column + 4 : at.column;
    const uint stored = at.as<uchar>();
    const bool passed = passes(face.passes, reference & face.read_mask, stored & face.read_mask);
    const uint on_failure = operate_on_stencil(face.on_stencil_failure, stored, reference);
    const uint on_depth_failure = operate_on_stencil(face.on_depth_failure, stored, reference);
    const uint on_pass = operate_on_stencil(face.on_pass, stored, reference);
    const uint result = !passed ? on_failure : depth_passed ? on_pass : on_depth_failure;
    at.as<uchar>() = (result & face.write_mask) | (stored & ~face.write_mask);
    return passed;
}

struct blend_inputs {
    float4 source, second, destination, color;
};

// In the order of tbc_blend_factor, where each factor is followed by its complement.
template <uint Factor> float4 blend_factor(blend_inputs in)
{
    const float4 saturated(float3(min(in.source.a, 1 - in.destination.a)), 1);
    const float4 factors[] = {float4(0), in.source,     in.source.aaaa, in.destination, in.destination.aaaa,
                              in.color,  in.color.aaaa, in.second,      in.second.aaaa, saturated};
    return Factor % 2 ? factors[(Factor - 1) / 2] : 1 - factors[(Factor - 1) / 2];
}

template <uint Factor> float4 weigh(float4 color, blend_inputs in)
{
    return Factor == 1 ? float4(0) : color * blend_factor<Factor>(in);
}

// In the order of tbc_blend_operation.
template <uint Source, uint Destination, uint Operation> float4 blend(blend_inputs in)
{
    const float4 source = weigh<Source>(in.source, in), destination = weigh<Destination>(in.destination, in);
    const float4 results[] = {source + destination, source - destination, destination - source,
                              min(in.source, in.destination), max(in.source, in.destination)};
    return results[Operation];
}

// A normalised format clamps what it blends to the range from `Lowest` to 1; for any other, `Lowest` is 1.
template <int Lowest, uint Source, uint Destination, uint Operation, uint... Alpha> struct blending {
    static float4 limited(float4 color)
    {
        return Lowest < 1 ? clamp(color, float(Lowest), 1.0f) : color;
    }
    static float4 apply(constant tbc_raster_state &state, float4 source, float4 destination)
    {
        constant float *color = state.blend_color;
        const blend_inputs in = {limited(source), limited(get4<float>(TBC_WORD_SECOND_COLOR)), destination,
                                 limited(float4(color[0], color[1], color[2], color[3]))};
        return float4(blend<Source, Destination, Operation>(in).rgb, blend<Alpha...>(in).a);
    }
};

template <class S, uint Layout> vec<S, 4> read_color(__tbc::place at)
{
    return __tbc::decode<S>(Layout, __tbc::load_texel(Layout, at));
}

// `Kept` holds tbc_channel bits. `Blending` is void for none.
template <class S, uint Layout, uint Kept, class Blending>
void write_color(constant tbc_raster_state &state, __tbc::place at, uint word)
{
    vec<S, 4> color = get4<S>(word);
    if constexpr (Kept || !is_same_v<Blending, void>) {
        const vec<S, 4> stored = read_color<S, Layout>(at);
        if constexpr (!is_same_v<Blending, void>)
            color = Blending::apply(state, color, stored);
        color = select(color, stored, bool4(Kept & 8, Kept & 4, Kept & 2, Kept & 1));
    }
    __tbc::store_texel(Layout, at, __tbc::encode(Layout, color));
}
