// What the rasteriser's kernels and the host agree on. Valid as both C and Metal.
#ifndef TBC_RENDER_PARAMETERS_H
#define TBC_RENDER_PARAMETERS_H

#ifndef __METAL_VERSION__
#include <stdint.h>
#endif

// The stage words, through which a kernel and the vertex or fragment function inside it trade values.
enum tbc_stage_word {
    TBC_WORD_ONE = 0,
    TBC_WORD_VERTEX_ID = 1,
    TBC_WORD_INSTANCE_ID = 2,
    TBC_WORD_BASE_VERTEX = 3,
    TBC_WORD_BASE_INSTANCE = 4,
    TBC_WORD_POSITION = 5,
    TBC_WORD_POINT_SIZE = 9,
    TBC_WORD_FRONT_FACING = 10,
    TBC_WORD_POINT_COORD = 11,
    TBC_WORD_PRIMITIVE_ID = 13,
    TBC_WORD_BARYCENTRIC = 14,
    TBC_WORD_LINEAR_BARYCENTRIC = 17,
    TBC_WORD_DEPTH = 20,
    TBC_WORD_STENCIL = 21,
    TBC_WORD_SAMPLE_MASK = 22,
    TBC_WORD_SECOND_COLOR = 24,
    TBC_WORD_ATTRIBUTES = 28, // Four for each. The next two are the fragment function's, and share their words.
    TBC_WORD_COLORS = 28,
    TBC_WORD_STORED_COLORS = 60,
    TBC_WORD_VARYINGS = 152, // Clip distances, then those with perspective, those without, and flat ones.
};

// The kernels' own buffers.
enum tbc_raster_slot {
    TBC_SLOT_STATE,
    TBC_SLOT_BATCH,
    TBC_SLOT_RECORDS,
    TBC_SLOT_MASKS,
    TBC_SLOT_BOXES,
    TBC_SLOT_INDICES, // From here on, the set-up kernel's.
    TBC_SLOT_RESTARTS,
    TBC_SLOT_VERTICES,
    TBC_SLOT_TARGETS = TBC_SLOT_INDICES, // The tile kernel's, by tbc_target_number.
};

enum tbc_target_number { TBC_TARGET_DEPTH = 8, TBC_TARGET_STENCIL, TBC_TARGETS };

enum {
    TBC_CHUNK = 256,  // Primitives that one threadgroup sets up, and that share a box.
    TBC_BLOCK = 1024, // Primitives whose masks lie together: 32 words for each column and row of tiles.
    TBC_CLEARED_ROWS = 8,
    TBC_LARGEST_PASS = 16384,
};

// Bits of a comparison that passes.
enum { TBC_PASS_LESS = 1, TBC_PASS_EQUAL = 2, TBC_PASS_GREATER = 4 };

typedef struct tbc_stencil_face {
    uint32_t passes, on_stencil_failure, on_depth_failure, on_pass, read_mask, write_mask, reference;
} tbc_stencil_face;

typedef struct tbc_raster_state {
    int32_t centre[2];         // Of the pass, in pixels. Positions count 256ths of a pixel from there.
    float scale[2], offset[2]; // From x / w and y / w to those.
    int32_t low[2], high[2];   // The first and last pixels inside both viewport and scissor.
    uint32_t tile_shift[2], first_tile[2], tiles[2];
    float near_depth, far_depth;
    float depth_bias, depth_slope, depth_bias_limit;
    uint32_t clamps_depth, front_is_clockwise, culls_front, culls_back;
    uint32_t is_strip, index_size;
    uint32_t restart_tag; // See find_restarts.
    uint32_t depth_passes, writes_depth;
    tbc_stencil_face faces[2]; // Back, then front.
    float blend_color[4];
    uint32_t row_bytes[TBC_TARGETS];
    uint32_t elements[31]; // How many each attribute has before its buffer ends.
} tbc_raster_state;

// A draw's primitives are numbered through all its instances, and taken in batches that fit the scratch memory.
typedef struct tbc_draw_plan {
    uint32_t count, instances, start, base_vertex, base_instance;
    uint32_t corners, is_strip, batch_size, tile_groups[2];
    uint64_t most_primitives;
} tbc_draw_plan;

typedef struct tbc_draw_batch {
    uint32_t count, per_instance, first_primitive, first_instance;
    uint32_t start, vertex_count, base_vertex, base_instance; // The whole draw's.
    uint32_t setup_groups[3], tile_groups[3], restart_groups[3];
} tbc_draw_batch;

static inline uint32_t tbc_primitives_per_instance(tbc_draw_plan plan)
{
    if (plan.count < plan.corners)
        return 0;
    return plan.is_strip ? plan.count - plan.corners + 1 : plan.count / plan.corners;
}

static inline uint64_t tbc_primitives_in(tbc_draw_plan plan)
{
    return (uint64_t)tbc_primitives_per_instance(plan) * plan.instances;
}

// Empty past the end.
static inline tbc_draw_batch tbc_plan_batch(tbc_draw_plan plan, uint32_t number)
{
    const uint64_t first = (uint64_t)number * plan.batch_size, total = tbc_primitives_in(plan);
    const uint32_t each = tbc_primitives_per_instance(plan);
    tbc_draw_batch batch = {
        0, each, 0, 0, plan.start, plan.count, plan.base_vertex, plan.base_instance, {0, 1, 1}, {0, 1, 1}, {0, 1, 1}};
    if (first >= total || total > plan.most_primitives)
        return batch;
    batch.count = total - first < plan.batch_size ? (uint32_t)(total - first) : plan.batch_size;
    batch.first_primitive = (uint32_t)(first % each);
    batch.first_instance = (uint32_t)(first / each);
    batch.setup_groups[0] = (batch.count + TBC_CHUNK - 1) / TBC_CHUNK;
    batch.restart_groups[0] = (plan.count - 1) / TBC_CHUNK + 1;
    batch.tile_groups[0] = plan.tile_groups[0];
    batch.tile_groups[1] = plan.tile_groups[1];
    return batch;
}

#ifdef __METAL_VERSION__
constexpr constant uint32_t tbc_restart = ~0U;

// A bit for each lane.
inline uint32_t votes(bool vote)
{
    return (uint32_t)(metal::simd_vote::vote_t)metal::simd_ballot(vote);
}

// An index of the draw. Past its end they all restart.
inline uint32_t tbc_index_at(constant tbc_raster_state &state, constant tbc_draw_batch &batch,
                             constant uint16_t *indices, uint32_t position)
{
    if (position >= batch.vertex_count)
        return tbc_restart;
    if (state.index_size == 4)
        return ((constant uint32_t *)indices)[batch.start + position];
    const uint32_t index = indices[batch.start + position];
    return index == 0xFFFF ? tbc_restart : index;
}
#endif

typedef struct tbc_clear_parameters {
    uint32_t bits[4]; // Floats, or integers for an integer format.
    uint32_t layout, is_integer, row_bytes, width, height;
    uint32_t only_word; // In a texel of depth and stencil: one more than the word to clear. Else 0.
} tbc_clear_parameters;

#endif
