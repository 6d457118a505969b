// From corners in clip space to a record's box, edges and planes.
//
// No triangle is cut up. Depth is clipped pixel by pixel, and an edge whose end lies behind the eye or beyond the guard
// band comes from homogeneous coordinates. Each edge depends on its two ends alone, so neighbours stay watertight.

constexpr constant int pixel = 256, half_pixel = pixel / 2;
constexpr constant float guard_band = 15000 * pixel, largest_point = 511;

struct corner {
    float4 position;
    float point_size;
    uint varyings[varying_count ? varying_count : 1];
};

struct projected {
    int2 at; // Snapped, and kept within the guard band.
    float depth, inverse_w;
    bool is_tame; // In front of the eye and within the guard band.
};

inline float2 pair(constant float *values)
{
    return float2(values[0], values[1]);
}

inline int2 pair(constant int *values)
{
    return int2(values[0], values[1]);
}

inline projected project(constant tbc_raster_state &state, float4 position)
{
    const float2 at = fma(position.xy / position.w, pair(state.scale), pair(state.offset));
    const bool is_tame = (position.w > 0) & (abs(at.x) < guard_band) & (abs(at.y) < guard_band);
    return {int2(rint(clamp(at, -guard_band, guard_band))), position.z / position.w, 1 / position.w, is_tame};
}

inline float3 homogeneous(constant tbc_raster_state &state, float4 position)
{
    return float3(position.xy * pair(state.scale) + pair(state.offset) * position.w, position.w);
}

inline float largest(float3 v)
{
    return max3(abs(v.x), abs(v.y), abs(v.z));
}

// The CROSSES bits of the planes that it lies beyond.
inline uint beyond(constant tbc_raster_state &state, float4 position)
{
    const uint planes = (position.z < 0 ? CROSSES_NEAR : 0) | (position.z > position.w ? CROSSES_FAR : 0);
    return state.clamps_depth ? 0 : planes;
}

// The pixels whose centres lie from `low` to `high`.
inline box pixels_between(constant tbc_raster_state &state, int2 low, int2 high)
{
    const int2 centre = pair(state.centre);
    return overlap({((low + half_pixel - 1) >> 8) + centre, ((high - half_pixel) >> 8) + centre},
                   {pair(state.low), pair(state.high)});
}

inline int2 centre_of(constant tbc_raster_state &state, int2 first_pixel)
{
    return (first_pixel - pair(state.centre)) * pixel + half_pixel;
}

inline box nothing()
{
    return {int2(0xFFFF), int2(0)};
}

#if CORNERS == 1

inline box shape(constant tbc_raster_state &state, thread const corner *corners, thread record &out, bool)
{
    const projected point = project(state, corners[0].position);
    const int radius = int(rint(clamp(corners[0].point_size, 0.0f, largest_point) * half_pixel));
    const box area = pixels_between(state, point.at - radius, point.at + radius - 1);
    const float per_unit = 0.5f / radius;
    const float2 first = float2(centre_of(state, area.low) - point.at + radius) * per_unit;
    out.flags = FACES_FRONT;
    out.depth = point.depth;
    out.inverse_w = point.inverse_w;
    out.first_u = first.x;
    out.first_v = first.y;
    out.step = pixel * per_unit;
    return point.is_tame & !beyond(state, corners[0].position) ? area : nothing();
}

#else

// dot(normal, p - anchor) + offset, which is positive to the right as the image is seen.
struct side {
    int2 normal, anchor;
    long offset;
};

inline side side_between(int2 from, int2 to)
{
    return {int2(from.y - to.y, to.x - from.x), from, 0};
}

inline long value_at(side line, int2 at)
{
    return long(line.normal.x) * (at.x - line.anchor.x) + long(line.normal.y) * (at.y - line.anchor.y) + line.offset;
}

inline edge edge_of(int2 normal, long value, bool includes_zero)
{
    return {normal.x, normal.y, (value - !includes_zero) >> 8};
}

inline plane scaled(plane p, float factor)
{
    return {p.first * factor, p.per_column * factor, p.per_row * factor};
}

inline plane plus(plane a, plane b)
{
    return {a.first + b.first, a.per_column + b.per_column, a.per_row + b.per_row};
}

inline plane between(float from, float to, plane weight)
{
    return plus({from, 0, 0}, scaled(weight, to - from));
}

#endif
#if CORNERS == 2

// The part of a line, as fractions of it, that lies within the guard band.
inline float2 tame_part(float3 from, float3 to)
{
    float2 part(0, 1);
    each<4>([&](uint i) {
        const float sign = i & 2 ? 1 : -1, limit = 0.99f * guard_band;
        const float a = limit * from.z + sign * from[i & 1], b = limit * to.z + sign * to[i & 1];
        const float crossing = a / (a - b);
        part.x = a >= 0 ? part.x : b >= 0 ? max(part.x, crossing) : 1;
        part.y = b >= 0 ? part.y : min(part.y, crossing);
    });
    return part;
}

// Along the longer axis, each pixel centre from the start up to but not at the end gets the pixel that the line meets.
inline box shape(constant tbc_raster_state &state, thread const corner *corners, thread record &out, bool)
{
    const float4 a = corners[0].position, b = corners[1].position;
    const float2 part = tame_part(homogeneous(state, a), homogeneous(state, b));
    const projected from = project(state, part.x > 0 ? a + (b - a) * part.x : a);
    const projected to = project(state, part.y < 1 ? b + (a - b) * (1 - part.y) : b);
    const int2 span = to.at - from.at, low = min(from.at, to.at), high = max(from.at, to.at);
    const bool is_wide = abs(span.x) >= abs(span.y);
    const bool2 along(is_wide, !is_wide);
    const int length = is_wide ? span.x : span.y;
    const box area = pixels_between(state, low + select(int2(1 - half_pixel), int2(length < 0), along),
                                    high + select(int2(half_pixel), -int2(length > 0), along));
    const int2 first = centre_of(state, area.low);

    const side line = (length > 0) == is_wide ? side_between(from.at, to.at) : side_between(to.at, from.at);
    const long value = value_at(line, first), reach = long(half_pixel) * abs(length);
    out.edges[0] = edge_of(line.normal, reach + value, false);
    out.edges[1] = edge_of(-line.normal, reach - value, true);
    out.edges[2] = {0, 0, 0};

    const float step = 1 / float(length);
    const plane way = {(is_wide ? first.x - from.at.x : first.y - from.at.y) * step, is_wide ? pixel * step : 0,
                       is_wide ? 0 : pixel * step};
    out.flags = FACES_FRONT | beyond(state, a) | beyond(state, b);
    out.depth = between(from.depth, to.depth, way);
    out.inverse_w = between(from.inverse_w, to.inverse_w, way);
    out.weights[0] = between(part.x * from.inverse_w, part.y * to.inverse_w, way);
    out.w[0] = b.w;
    const bool is_seen = (part.x < part.y) & (from.inverse_w > 0) & (to.inverse_w > 0) & (length != 0);
    return is_seen & !(beyond(state, a) & beyond(state, b)) ? area : nothing();
}

#elif CORNERS == 3

// a * b - c * d with little cancellation, and exactly the negative of c * d - a * b.
inline float product_difference(float a, float b, float c, float d)
{
    const float left = a * b, right = c * d;
    return (left - right) + (fma(a, b, -left) - fma(c, d, -right));
}

inline float3 line_through(float3 a, float3 b)
{
    return float3(product_difference(a.y, b.z, a.z, b.y), product_difference(a.z, b.x, a.x, b.z),
                  product_difference(a.x, b.y, a.y, b.x));
}

// An end that is tame stays exactly on it.
inline side round_side(float3 line, projected from, projected to)
{
    const float factor = 0x1p22f / max3(abs(line.x), abs(line.y), 0x1p-80f);
    const int2 anchor = from.is_tame ? from.at : to.is_tame ? to.at : int2(0);
    const float offset = from.is_tame | to.is_tame ? 0 : clamp(line.z * factor, -0x1p60f, 0x1p60f);
    const side rounded = {int2(rint(line.xy * factor)), anchor, long(offset)};
    return from.is_tame & to.is_tame ? side_between(from.at, to.at) : rounded;
}

// These two set the planes, and return a number that is positive for a clockwise triangle.
inline float tame_planes(thread const projected *at, thread const side *sides, int2 first, thread record &out)
{
    const float area = float(value_at(sides[0], at[0].at)), per_area = 1 / area;
    out.depth = {at[0].depth, 0, 0};
    out.inverse_w = {at[0].inverse_w, 0, 0};
    each<2>([&](uint i) {
        const side line = sides[i + 1];
        const float2 slope = float2(line.normal) * pixel;
        const plane weight = scaled({float(value_at(line, first)), slope.x, slope.y}, per_area);
        out.depth = plus(out.depth, scaled(weight, at[i + 1].depth - at[0].depth));
        out.inverse_w = plus(out.inverse_w, scaled(weight, at[i + 1].inverse_w - at[0].inverse_w));
        out.weights[i] = scaled(weight, at[i + 1].inverse_w);
    });
    return area;
}

inline float wild_planes(constant tbc_raster_state &state, thread const corner *corners, thread const projected *at,
                         thread side *sides, int2 first, thread record &out)
{
    float3 rays[3], lines[3];
    float scales[3];
    each<3>([&](uint i) {
        const float4 position = corners[i].position;
        scales[i] = at[i].is_tame ? at[i].inverse_w : 1 / largest(position.xyw);
        rays[i] = at[i].is_tame ? float3(float2(at[i].at), 1) : homogeneous(state, position * scales[i]);
    });
    each<3>([&](uint i) { lines[i] = line_through(rays[(i + 1) % 3], rays[(i + 2) % 3]); });
    const float volume = dot(lines[0], rays[0]);
    out.depth = out.inverse_w = {0, 0, 0};
    each<3>([&](uint i) {
        const float3 line = lines[i] / volume;
        const plane weight = {dot(line, float3(float2(first), 1)), line.x * pixel, line.y * pixel};
        sides[i] = round_side(lines[i], at[(i + 1) % 3], at[(i + 2) % 3]);
        out.depth = plus(out.depth, scaled(weight, scales[i] * corners[i].position.z));
        out.inverse_w = plus(out.inverse_w, scaled(weight, scales[i]));
        if (i > 0)
            out.weights[i - 1] = scaled(weight, scales[i]);
    });
    return volume;
}

inline float depth_bias(constant tbc_raster_state &state, plane depth, float deepest)
{
    const float range = state.far_depth - state.near_depth, limit = state.depth_bias_limit;
    const float binade = as_type<float>(as_type<uint>(state.near_depth + saturate(deepest) * range) & 0x7F800000);
    const float bias = state.depth_bias * (DEPTH_BYTES == 2 ? 0x1p-16f : binade * 0x1p-23f) +
                       state.depth_slope * abs(range) * max(abs(depth.per_column), abs(depth.per_row));
    return limit > 0 ? min(bias, limit) : limit < 0 ? max(bias, limit) : bias;
}

inline box shape(constant tbc_raster_state &state, thread const corner *corners, thread record &out, bool is_flipped)
{
    const float4 a = corners[0].position, b = corners[1].position, c = corners[2].position;
    const projected at[3] = {project(state, a), project(state, b), project(state, c)};
    box area = pixels_between(state, min3(at[0].at, at[1].at, at[2].at), max3(at[0].at, at[1].at, at[2].at));
    if (min3(a.w, b.w, c.w) <= 0)
        area = {pair(state.low), pair(state.high)};
    if (is_empty(area) | (max3(a.w, b.w, c.w) <= 0) | ((beyond(state, a) & beyond(state, b) & beyond(state, c)) != 0))
        return nothing();

    const int2 first = centre_of(state, area.low);
    side sides[3];
    each<3>([&](uint i) { sides[i] = side_between(at[(i + 1) % 3].at, at[(i + 2) % 3].at); });
    float turn = tame_planes(at, sides, first, out);
    if (!(at[0].is_tame & at[1].is_tame & at[2].is_tame))
        turn = wild_planes(state, corners, at, sides, first, out);
    each<3>([&](uint i) {
        const int2 normal = turn > 0 ? sides[i].normal : -sides[i].normal;
        const long value = value_at(sides[i], first);
        const bool is_top_or_left = (normal.x > 0) | ((normal.x == 0) & (normal.y > 0));
        out.edges[i] = edge_of(normal, turn > 0 ? value : -value, is_top_or_left);
    });
    const bool faces_front = ((turn > 0) != is_flipped) == bool(state.front_is_clockwise);
    out.flags = (faces_front ? FACES_FRONT : 0) | beyond(state, a) | beyond(state, b) | beyond(state, c);
    out.flags |= (a.w == b.w) & (b.w == c.w) ? HAS_ONE_W : 0;
    out.w[0] = b.w;
    out.w[1] = c.w;
    if (DEPTH_BYTES && (state.depth_bias != 0 || state.depth_slope != 0))
        out.bias = depth_bias(state, out.depth, max3(at[0].depth, at[1].depth, at[2].depth));
    const bool is_culled = faces_front ? state.culls_front : state.culls_back;
    return (abs(turn) > 0) & !is_culled ? area : nothing();
}

#endif
