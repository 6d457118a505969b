// particles [SPARKS [STEPS]]: particles that age, split and die. Each step expands them into a second buffer, and sizes
// the next step's dispatch and draw. All steps are in one command buffer, and the count never leaves the device. Every
// tenth step is drawn, and saved as particles-NNN.png.
#include <stdio.h>
#include <stdlib.h>
#include <tombac/parallel.h>

#include "example.h"

enum { GROUP = 256, ROOM = 16, LAST_GENERATION = 3 }; // ROOM is particles for each first spark.

enum { SIDE = 512, STEPS_PER_FRAME = 10 };

typedef struct particle {
    float position[2], velocity[2];
    uint32_t life, generation;
} particle;

typedef struct swarm {
    size_t sparks, capacity;
    tbc_compute_pipeline *advance;
    tbc_buffer *particles[2], *work_sets[2]; // Steps use them in turn.
    tbc_buffer *copies;
    tbc_render_pipeline *points;
} swarm;

static void encode_step(const swarm *s, tbc_command_buffer *commands, uint32_t step)
{
    const uint32_t now = step % 2, next = 1 - now;
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, s->advance);
    tbc_compute_encoder_set_buffer(encoder, s->particles[now], 0, 0);
    tbc_compute_encoder_set_buffer(encoder, s->copies, 0, 1);
    tbc_compute_encoder_set_buffer(encoder, s->work_sets[now], offsetof(tbc_work_set, count), 2);
    tbc_compute_encoder_set_bytes(encoder, &step, sizeof step, 3);
    tbc_compute_encoder_dispatch_indirect(encoder, s->work_sets[now], offsetof(tbc_work_set, groups),
                                          (tbc_size){GROUP, 1, 1});
    tbc_compute_encoder_end(encoder);
    tbc_expand(commands, &(tbc_select_desc){
                             .weights = {s->copies, 0},
                             .count = s->capacity,
                             .count_from = {s->work_sets[now], offsetof(tbc_work_set, count)},
                             .source_records = {s->particles[now], 0},
                             .records = {s->particles[next], 0},
                             .record_size = sizeof(particle),
                             .work_set = {s->work_sets[next], 0},
                             .items_per_group = GROUP,
                         });
}

// Draws what `steps` steps have left into one layer of `frames`.
static void encode_frame(const swarm *s, tbc_command_buffer *commands, uint32_t steps, tbc_texture *frames)
{
    const tbc_render_pass_desc pass = {
        .colors[0] = {frames, .slice = steps / STEPS_PER_FRAME - 1, .load = TBC_LOAD_CLEAR},
        .max_indirect_primitives = s->capacity,
    };
    tbc_render_encoder *encoder = tbc_render_encoder_begin(commands, &pass);
    tbc_render_encoder_set_pipeline(encoder, s->points);
    tbc_render_encoder_set_buffer(encoder, TBC_STAGE_VERTEX, s->particles[steps % 2], 0, 0);
    tbc_render_encoder_draw(encoder, &(tbc_draw_desc){.primitive = TBC_PRIMITIVE_POINT,
                                                      .indirect = s->work_sets[steps % 2],
                                                      .indirect_offset = offsetof(tbc_work_set, draw)});
    tbc_render_encoder_end(encoder);
}

static tbc_render_pipeline *make_points(tbc_queue *queue, tbc_library *library)
{
    const tbc_blend add = {.destination = TBC_BLEND_ONE};
    const tbc_render_pipeline_desc desc = {
        .library = library,
        .vertex_name = "place_spark",
        .fragment_name = "glow",
        .colors[0] = {TBC_FORMAT_RGBA8_UNORM_SRGB, .blending = true, .rgb = add, .alpha = add},
    };
    return MUST(tbc_render_pipeline_create(tbc_queue_device(queue), &desc, &error));
}

static void save_frames(const tbc_texture *frames, size_t count)
{
    void *pixels = MUST(calloc((size_t)SIDE * SIDE, 4));
    for (size_t i = 0; i < count; i++) {
        char name[40];
        snprintf(name, sizeof name, "particles-%03zu.png", i);
        MUST(tbc_texture_read(frames, &(tbc_region){.origin.z = i, .size = {SIDE, SIDE, 1}}, pixels, 0, 0, &error));
        save_png(name, pixels, SIDE, SIDE);
    }
    free(pixels);
}

// The kernel's rules of life in plain C. Returns the count after one step.
static size_t model_step(const swarm *s, const particle *now, size_t count, uint32_t step, particle *next)
{
    size_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t luck = i * 1024 + step + 1;
        luck = (luck ^ luck >> 16) * 0x7FEB352D;
        luck = (luck ^ luck >> 15) * 0x846CA68B;
        particle p = now[i];
        p.generation += !p.life;
        p.life = (p.life ? p.life : 12 + (luck >> 8) % 16) - 1;
        const uint32_t copies = p.life ? 1 : p.generation < LAST_GENERATION ? luck >> 29 : 0;
        for (uint32_t copy = 0; copy < copies && kept < s->capacity; copy++)
            next[kept++] = p;
    }
    return kept;
}

static void check(const swarm *s, uint32_t steps, size_t found_count)
{
    particle *model[] = {MUST(calloc(s->capacity, sizeof(particle))), MUST(calloc(s->capacity, sizeof(particle)))};
    size_t count = s->sparks;
    for (uint32_t step = 0; step < steps; step++)
        count = model_step(s, model[step % 2], count, step, model[1 - step % 2]);
    require(found_count == count, "the device counts as many particles as plain C");
    particle *wanted = model[steps % 2], *found = model[1 - steps % 2];
    MUST(tbc_buffer_read(s->particles[steps % 2], 0, found, count * sizeof(particle), &error));
    for (size_t i = 0; i < count; i++)
        require(found[i].life == wanted[i].life && found[i].generation == wanted[i].generation,
                "the device agrees with plain C");
    free(model[0]);
    free(model[1]);
}

int main(int argc, char **argv)
{
    tbc_queue *queue = open_queue();
    tbc_library *library = load_library("particles.metal");
    const uint32_t sparks = (uint32_t)number_argument(argc, argv, 1, 20000);
    const uint32_t steps = (uint32_t)number_argument(argc, argv, 2, 50);
    swarm s = {sparks, (size_t)sparks * ROOM, .advance = make_pipeline(queue, library, "advance")};
    tbc_work_set set = {.count = sparks, .groups = {(sparks + GROUP - 1) / GROUP, 1, 1}, .draw = {sparks, 1}};
    for (int i = 0; i < 2; i++) {
        s.particles[i] = make_buffer(queue, s.capacity * sizeof(particle), NULL);
        s.work_sets[i] = make_buffer(queue, sizeof set, &set);
    }
    s.copies = make_buffer(queue, s.capacity * sizeof(uint32_t), NULL);
    s.points = make_points(queue, library);
    const tbc_texture_desc film = {TBC_TEXTURE_2D_ARRAY, TBC_FORMAT_RGBA8_UNORM_SRGB, SIDE, SIDE,
                                   .array_length = steps / STEPS_PER_FRAME};
    tbc_texture *frames = MUST(tbc_texture_create(tbc_queue_device(queue), &film, &error));

    tbc_command_buffer *commands = MUST(tbc_command_buffer_create(queue, NULL, &error));
    for (uint32_t step = 0; step < steps; step++) {
        encode_step(&s, commands, step);
        if ((step + 1) % STEPS_PER_FRAME == 0)
            encode_frame(&s, commands, step + 1, frames);
    }
    const double seconds = run(commands);
    MUST(tbc_buffer_read(s.work_sets[steps % 2], 0, &set, sizeof set, &error));
    printf("%u sparks became %u particles%s in %u steps of %.1f microseconds\n", sparks, set.count,
           set.overflowed ? ", which is all that fit," : "", steps, seconds / steps * 1e6);
    check(&s, steps, set.count);
    save_frames(frames, film.array_length);

    for (int i = 0; i < 2; i++) {
        tbc_buffer_release(s.particles[i]);
        tbc_buffer_release(s.work_sets[i]);
    }
    tbc_buffer_release(s.copies);
    tbc_compute_pipeline_release(s.advance);
    tbc_render_pipeline_release(s.points);
    tbc_texture_release(frames);
    tbc_library_release(library);
    tbc_queue_release(queue);
    return 0;
}
