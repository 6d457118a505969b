// Points in a grid of cells.
#include <tombac/append.h>

inline float3 three(constant float *values)
{
    return float3(values[0], values[1], values[2]);
}

inline float3 position_of(constant tbc_cell_grid &grid, const device float *positions, size_t point)
{
    const device float *own = positions + point * (width ? width : grid.stride);
    return float3(own[0], own[1], own[2]);
}

// `coordinate` counts cells.
inline uint cell_along(constant tbc_cell_grid &grid, uint axis, float coordinate)
{
    return min(uint(int(clamp(coordinate, 0.0f, float(grid.cells[axis])))), grid.cells[axis] - 1);
}

inline uint cell_number(constant tbc_cell_grid &grid, uint x, uint y, uint z)
{
    return (z * grid.cells[1] + y) * grid.cells[0] + x;
}

kernel void find_cells(constant tbc_cell_grid &grid, const device uint *found, const device float *positions,
                       device uint *cells, uint point [[thread_position_in_grid]])
{
    if (point >= count_of(grid.count, found))
        return;
    const float3 position = position_of(grid, positions, point), at = (position - three(grid.low)) * grid.scale;
    const uint cell =
        cell_number(grid, cell_along(grid, 0, at.x), cell_along(grid, 1, at.y), cell_along(grid, 2, at.z));
    cells[point] = any(isnan(position)) ? grid.cell_count : cell;
}

kernel void find_starts(constant tbc_cell_grid &grid, const device uint *found, const device uint *sorted_cells,
                        device uint *starts, uint group [[threadgroup_position_in_grid]],
                        uint simdgroup [[simdgroup_index_in_threadgroup]], uint lane [[thread_index_in_simdgroup]])
{
    const uint first = (group * simdgroups + simdgroup) * rows * 32;
    const search points(sorted_cells, count_of(grid.count, found), first, lane);
    for (uint row = 0; row < rows; row++) {
        const uint start = points.in_row(row);
        const size_t cell = size_t(first + row * 32) + lane;
        if (cell <= grid.cell_count + 1)
            starts[cell] = start;
    }
}

// From the volume's box to a layer of cells. The outermost layers reach without end.
inline float gap_to(constant tbc_volume_parameters &p, uint axis, uint layer)
{
    const float below = layer == 0 ? 0 : float(layer) - (p.centre[axis] + p.half_size[axis]);
    const float above = layer + 1 == p.grid.cells[axis] ? 0 : p.centre[axis] - p.half_size[axis] - float(layer + 1);
    return max3(below, above, 0.0f);
}

// The cells of a row that a volume touches follow each other, and so do their points. The volume is measured in cells.
kernel void list_runs(constant tbc_volume_parameters &p, const device uint *starts, device uint2 *runs,
                      device atomic_uint *run_count, uint row [[thread_position_in_grid]])
{
    if (row >= p.rows[0] * p.rows[1])
        return;
    const uint y = p.first_row[0] + row % p.rows[0], z = p.first_row[1] + row / p.rows[0];
    const float left = p.radius * p.radius - length_squared(float2(gap_to(p, 1, y), gap_to(p, 2, z)));
    if (left < 0)
        return;
    const float reach = p.half_size[0] + sqrt(left);
    const uint first = starts[cell_number(p.grid, cell_along(p.grid, 0, p.centre[0] - reach), y, z)];
    const uint end = starts[cell_number(p.grid, cell_along(p.grid, 0, p.centre[0] + reach), y, z) + 1];
    uint slot = tombac::reserve(run_count, (end - first + p.limit - 1) / p.limit);
    for (uint start = first; start < end; start += p.limit)
        runs[slot++] = uint2(start, min(start + p.limit, end));
}

kernel void find_inside(constant tbc_volume_parameters &p, const device uint2 *runs, const device uint *order,
                        const device float *positions, device uint *indices, device atomic_uint *counter,
                        uint group [[threadgroup_position_in_grid]], uint own [[thread_position_in_threadgroup]])
{
    const uint2 run = runs[group];
    const float radius = p.radius * p.grid.scale; // Near 1, by a power of two, so that squares stay in range.
    for (uint entry = run.x + own; entry < run.y; entry += simdgroups * 32) {
        const uint point = order[entry];
        const float3 position = position_of(p.grid, positions, point);
        const float3 outside = max(abs(position - three(p.centre)) - three(p.half_size), 0.0f);
        if (length_squared(outside * p.grid.scale) <= radius * radius)
            tombac::append(indices, p.limit, counter, point);
    }
}
