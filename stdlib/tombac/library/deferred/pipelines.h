// Multisampling, tessellation, imageblocks, mesh shaders, function tables and indirect command buffers.
#pragma once

#include "../texture/classes.h"
#include "refusal.h"

namespace __tbc
{
template <class Color> struct multisampled {
    __TBC_OPAQUE(multisampled, "multisampling")
    __TBC_REFUSE(read, Color)
    __TBC_REFUSE(get_width, uint)
    __TBC_REFUSE(get_height, uint)
    __TBC_REFUSE(get_array_size, uint)
    __TBC_REFUSE(get_num_samples, uint)
};
} // namespace __tbc

namespace metal
{

template <class T, access = access::read> struct texture2d_ms : __tbc::multisampled<vec<T, 4>> {
};
template <class T, access = access::read> struct texture2d_ms_array : __tbc::multisampled<vec<T, 4>> {
};
template <class T, access = access::read> struct depth2d_ms : __tbc::multisampled<T> {
};
template <class T, access = access::read> struct depth2d_ms_array : __tbc::multisampled<T> {
};

namespace interpolation
{
struct perspective {
};
struct no_perspective {
};
} // namespace interpolation

template <class T, class Perspective> struct interpolant {
    __TBC_OPAQUE(interpolant, "pull-model interpolation")
    __TBC_REFUSE(interpolate_at_center, T)
    __TBC_REFUSE(interpolate_at_centroid, T)
    __TBC_REFUSE(interpolate_at_offset, T)
    __TBC_REFUSE(interpolate_at_sample, T)
};

enum class vertex_index { first, second, third };
template <class T> struct vertex_value {
    __TBC_OPAQUE(vertex_value, "access to the vertices of a fragment")
    __TBC_REFUSE(get, T)
};

template <class T> struct patch_control_point {
    __TBC_OPAQUE(patch_control_point, "tessellation")
    __TBC_REFUSE(size, size_t)
    __TBC_INLINE const T &operator[](size_t) const
    {
        __tbc_unsupported(__feature);
        return *(const T *)this;
    }
};

struct imageblock_layout_implicit {
};
struct imageblock_layout_explicit {
};
enum class imageblock_data_rate { color, sample };
template <class T, class Layout = void> struct imageblock {
    __TBC_OPAQUE(imageblock, "the use of imageblocks")
    __TBC_REFUSE(read, T)
    __TBC_REFUSE(data, T *)
    __TBC_REFUSE(write, void)
    __TBC_REFUSE(set_color_coverage_mask, void)
    __TBC_REFUSE(get_width, ushort)
    __TBC_REFUSE(get_height, ushort)
    __TBC_REFUSE(get_num_samples, ushort)
    __TBC_REFUSE(get_num_colors, ushort)
    __TBC_REFUSE(get_color_coverage_mask, ushort)
};

enum class topology { point, line, triangle };
template <class Vertex, class Primitive, size_t Vertices, size_t Primitives, topology> struct mesh {
    __TBC_OPAQUE(mesh, "mesh shading")
    __TBC_REFUSE(set_vertex, void)
    __TBC_REFUSE(set_primitive, void)
    __TBC_REFUSE(set_index, void)
    __TBC_REFUSE(set_indices, void)
    __TBC_REFUSE(set_primitive_count, void)
};

struct mesh_grid_properties {
    __TBC_OPAQUE(mesh_grid_properties, "mesh shading")
    __TBC_REFUSE(set_threadgroups_per_grid, void)
};

template <class Function> struct visible_function_table {
    __TBC_OPAQUE(visible_function_table, "calling through a function table")
    __TBC_REFUSE(size, uint)
    __TBC_REFUSE(empty, bool)
    __TBC_INLINE Function *operator[](uint) const
    {
        __tbc_unsupported(__feature);
        return nullptr;
    }
};

struct rasterization_rate_map_data {
    __TBC_OPAQUE(rasterization_rate_map_data, "variable rasterisation rate")
};

struct rasterization_rate_map_decoder {
    __TBC_OPAQUE(rasterization_rate_map_decoder, "variable rasterisation rate")
    __TBC_REFUSE(map_screen_to_physical_coordinates, float2)
    __TBC_REFUSE(map_physical_to_screen_coordinates, float2)
};

enum class primitive_type { point, line, line_strip, triangle, triangle_strip };
struct command_buffer {
    __TBC_OPAQUE(command_buffer, "encoding commands on the device")
};

struct render_pipeline_state {
    __TBC_OPAQUE(render_pipeline_state, "encoding commands on the device")
};

struct compute_pipeline_state {
    __TBC_OPAQUE(compute_pipeline_state, "encoding commands on the device")
};

struct render_command {
    __TBC_OPAQUE(render_command, "encoding commands on the device")
    __TBC_REFUSE(set_render_pipeline_state, void)
    __TBC_REFUSE(set_vertex_buffer, void)
    __TBC_REFUSE(set_fragment_buffer, void)
    __TBC_REFUSE(draw_primitives, void)
    __TBC_REFUSE(draw_indexed_primitives, void)
    __TBC_REFUSE(draw_patches, void)
    __TBC_REFUSE(draw_indexed_patches, void)
    __TBC_REFUSE(copy_command, void)
    __TBC_REFUSE(reset, void)
};

struct compute_command {
    __TBC_OPAQUE(compute_command, "encoding commands on the device")
    __TBC_REFUSE(set_compute_pipeline_state, void)
    __TBC_REFUSE(set_kernel_buffer, void)
    __TBC_REFUSE(set_threadgroup_memory_length, void)
    __TBC_REFUSE(set_stage_in_region, void)
    __TBC_REFUSE(set_barrier, void)
    __TBC_REFUSE(clear_barrier, void)
    __TBC_REFUSE(concurrent_dispatch_threadgroups, void)
    __TBC_REFUSE(concurrent_dispatch_threads, void)
    __TBC_REFUSE(copy_command, void)
    __TBC_REFUSE(reset, void)
};

} // namespace metal
