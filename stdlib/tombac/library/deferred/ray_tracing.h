// <metal_raytracing>. A `ray` is plain data, and works.
#pragma once

#include "refusal.h"

namespace metal::raytracing
{

struct instancing {
};
struct triangle_data {
};
struct curve_data {
};
struct world_space_data {
};
struct primitive_motion {
};
struct instance_motion {
};
struct extended_limits {
};
template <uint Count> struct max_levels {
};

enum class intersection_type { none, triangle, bounding_box, curve };
enum class winding { clockwise, counterclockwise };
enum class triangle_cull_mode { none, front, back };
enum class geometry_cull_mode { none, triangle, bounding_box, curve };
enum class opacity_cull_mode { none, opaque, non_opaque };
enum class forced_opacity { none, opaque, non_opaque };
enum class geometry_type { none, triangle, bounding_box, curve = 4, all = 7 };
enum class curve_basis { bspline, catmull_rom, linear, bezier, all };
enum class curve_type { round, flat, all };

__TBC_INLINE constexpr geometry_type operator|(geometry_type a, geometry_type b)
{
    return geometry_type(int(a) | int(b));
}

struct ray {
    float3 origin, direction;
    float min_distance, max_distance;

    __TBC_INLINE ray(float3 origin = 0, float3 direction = 0, float min_distance = 0,
                     float max_distance = __builtin_inff())
        : origin(origin), direction(direction), min_distance(min_distance), max_distance(max_distance)
    {
    }
};

template <class... Tags> struct acceleration_structure {
    __TBC_OPAQUE(acceleration_structure, "ray tracing")
};

typedef acceleration_structure<> primitive_acceleration_structure;
typedef acceleration_structure<instancing> instance_acceleration_structure;

template <class... Tags> struct intersection_function_table {
    __TBC_OPAQUE(intersection_function_table, "ray tracing")
    __TBC_REFUSE(size, uint)
    __TBC_REFUSE(empty, bool)
};

template <class... Tags> struct intersection_result {
    intersection_type type;
    float distance, curve_parameter;
    uint primitive_id, geometry_id, instance_id, user_instance_id, instance_count;
    const device void *primitive_data;
    float2 triangle_barycentric_coord;
    bool triangle_front_facing;
    float4x3 world_to_object_transform, object_to_world_transform;
};

struct intersection_params {
    __TBC_OPAQUE(intersection_params, "ray tracing")
    __TBC_REFUSE(set_triangle_front_facing_winding, void)
    __TBC_REFUSE(set_triangle_cull_mode, void)
    __TBC_REFUSE(set_geometry_cull_mode, void)
    __TBC_REFUSE(set_opacity_cull_mode, void)
    __TBC_REFUSE(force_opacity, void)
    __TBC_REFUSE(accept_any_intersection, void)
    __TBC_REFUSE(assume_geometry_type, void)
    __TBC_REFUSE(assume_identity_transforms, void)
    __TBC_REFUSE(assume_curve_basis, void)
    __TBC_REFUSE(assume_curve_type, void)
    __TBC_REFUSE(assume_curve_control_point_count, void)
};

template <class... Tags> struct intersector : intersection_params {
    using intersection_params::intersection_params;
    typedef intersection_result<Tags...> result_type;
    __TBC_REFUSE(intersect, result_type)
};

#define __TBC_REFUSE_BOTH(verb, noun, Result)                                                                          \
    __TBC_REFUSE(verb##_candidate_##noun, Result) __TBC_REFUSE(verb##_committed_##noun, Result)

template <class... Tags> struct intersection_query {
    __TBC_OPAQUE(intersection_query, "ray tracing")
    __TBC_REFUSE(reset, void)
    __TBC_REFUSE(abort, void)
    __TBC_REFUSE(commit_triangle_intersection, void)
    __TBC_REFUSE(commit_bounding_box_intersection, void)
    __TBC_REFUSE(commit_curve_intersection, void)
    __TBC_REFUSE(next, bool)
    __TBC_REFUSE(is_candidate_non_opaque_bounding_box, bool)
    __TBC_REFUSE(get_ray_min_distance, float)
    __TBC_REFUSE(get_candidate_triangle_distance, float)
    __TBC_REFUSE(get_committed_distance, float)
    __TBC_REFUSE(get_world_space_ray_origin, float3)
    __TBC_REFUSE(get_world_space_ray_direction, float3)
    __TBC_REFUSE(get_intersection_params, intersection_params)
    __TBC_REFUSE_BOTH(get, intersection_type, intersection_type)
    __TBC_REFUSE_BOTH(get, instance_count, uint)
    __TBC_REFUSE_BOTH(get, instance_id, uint)
    __TBC_REFUSE_BOTH(get, user_instance_id, uint)
    __TBC_REFUSE_BOTH(get, geometry_id, uint)
    __TBC_REFUSE_BOTH(get, primitive_id, uint)
    __TBC_REFUSE_BOTH(get, curve_parameter, float)
    __TBC_REFUSE_BOTH(get, triangle_barycentric_coord, float2)
    __TBC_REFUSE_BOTH(get, ray_origin, float3)
    __TBC_REFUSE_BOTH(get, ray_direction, float3)
    __TBC_REFUSE_BOTH(get, object_to_world_transform, float4x3)
    __TBC_REFUSE_BOTH(get, world_to_object_transform, float4x3)
    __TBC_REFUSE_BOTH(get, primitive_data, const device void *)
    __TBC_REFUSE_BOTH(is, triangle_front_facing, bool)
};

#undef __TBC_REFUSE_BOTH

} // namespace metal::raytracing
