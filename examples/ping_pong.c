// ping_pong [SIDE [FRAMES]]: a simulation on two textures with three frames in flight. Swapping the textures between
// frames is timed beside copying the result back with a blit.
#include <math.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

#include "example.h"

enum { FRAMES_IN_FLIGHT = 3 };

typedef struct simulation {
    tbc_queue *queue;
    tbc_compute_pipeline *pipeline;
    size_t side, frames;
    tbc_buffer *rates[FRAMES_IN_FLIGHT]; // The host writes one while the device reads the others.
    sem_t free_frames;
    double compute_seconds, blit_seconds; // Only handlers add to these, and they run one at a time.
} simulation;

static float rate_of(size_t frame)
{
    return 0.1F + 0.02F * (float)(frame % 7);
}

static float *hot_spots(size_t side)
{
    float *heat = MUST(calloc(side * side, sizeof(float)));
    for (size_t i = 0; i < side * side; i += 97)
        heat[i] = 100;
    return heat;
}

static void frame_done(tbc_command_buffer *commands, void *user)
{
    simulation *sim = user;
    require(!tbc_command_buffer_error(commands), tbc_error_message(tbc_command_buffer_error(commands)));
    for (size_t i = 0; i < tbc_command_buffer_timing_count(commands); i++) {
        const tbc_timing *timing = tbc_command_buffer_timing(commands, i);
        *(timing->bytes ? &sim->blit_seconds : &sim->compute_seconds) += timing->end - timing->start;
    }
    sem_post(&sim->free_frames);
}

static void commit_frame(simulation *sim, size_t frame, tbc_texture *now, tbc_texture *next, bool copy_back)
{
    sem_wait(&sim->free_frames);
    tbc_buffer *rate = sim->rates[frame % FRAMES_IN_FLIGHT];
    *(float *)tbc_buffer_contents(rate) = rate_of(frame);
    MUST(tbc_buffer_did_modify(rate, 0, sizeof(float), &error));

    tbc_command_buffer_desc desc = {.time_commands = true, .label = "frame"};
    tbc_command_buffer *commands = MUST(tbc_command_buffer_create(sim->queue, &desc, &error));
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, sim->pipeline);
    tbc_compute_encoder_set_texture(encoder, now, 0);
    tbc_compute_encoder_set_texture(encoder, next, 1);
    tbc_compute_encoder_set_buffer(encoder, rate, 0, 0);
    tbc_compute_encoder_dispatch_threads(encoder, (tbc_size){sim->side, sim->side, 1}, (tbc_size){16, 16, 1});
    tbc_compute_encoder_end(encoder);
    if (copy_back) {
        tbc_blit_encoder *blit = tbc_blit_encoder_begin(commands, NULL);
        tbc_blit_encoder_copy_texture(blit, next, now);
        tbc_blit_encoder_end(blit);
    }
    tbc_command_buffer_add_completed_handler(commands, frame_done, sim);
    tbc_command_buffer_commit(commands);
    tbc_command_buffer_release(commands);
}

static float *simulate(simulation *sim, bool copy_back)
{
    float *heat = hot_spots(sim->side);
    tbc_texture_desc desc = {.format = TBC_FORMAT_R32_FLOAT, .width = sim->side, .height = sim->side, .contents = heat};
    tbc_texture *textures[2];
    for (int i = 0; i < 2; i++)
        textures[i] = MUST(tbc_texture_create(tbc_queue_device(sim->queue), &desc, &error));

    sim->compute_seconds = sim->blit_seconds = 0;
    size_t now = 0;
    for (size_t frame = 0; frame < sim->frames; frame++) {
        commit_frame(sim, frame, textures[now], textures[1 - now], copy_back);
        now = copy_back ? now : 1 - now;
    }
    run(MUST(tbc_command_buffer_create(sim->queue, NULL, &error))); // It finishes after all the frames.
    double to_each = 1e6 / (double)sim->frames;
    printf("%-6s %10.1f %10.1f\n", copy_back ? "copy" : "swap", sim->compute_seconds * to_each,
           sim->blit_seconds * to_each);

    MUST(tbc_texture_read(textures[now], NULL, heat, 0, 0, &error));
    tbc_texture_release(textures[0]);
    tbc_texture_release(textures[1]);
    return heat;
}

static float *simulate_in_c(size_t side, size_t frames)
{
    float *now = hot_spots(side), *next = hot_spots(side);
    for (size_t frame = 0; frame < frames; frame++) {
        float rate = rate_of(frame), *older = now;
        for (size_t y = 0, i = 0; y < side; y++) {
            for (size_t x = 0; x < side; x++, i++) {
                float around = now[i - (x > 0)] + now[i + (x + 1 < side)] + now[i - side * (y > 0)] +
                               now[i + side * (y + 1 < side)];
                next[i] = now[i] + rate * (around - 4 * now[i]);
            }
        }
        now = next;
        next = older;
    }
    free(next);
    return now;
}

int main(int argc, char **argv)
{
    simulation sim = {.queue = open_queue(),
                      .side = number_argument(argc, argv, 1, 1024),
                      .frames = number_argument(argc, argv, 2, 200)};
    tbc_library *library = load_library("ping_pong.metal");
    sim.pipeline = make_pipeline(sim.queue, library, "diffuse");
    tbc_buffer_desc rate = {.length = sizeof(float), .storage = TBC_STORAGE_MANAGED};
    for (int i = 0; i < FRAMES_IN_FLIGHT; i++)
        sim.rates[i] = MUST(tbc_buffer_create(tbc_queue_device(sim.queue), &rate, &error));
    sem_init(&sim.free_frames, 0, FRAMES_IN_FLIGHT);

    float *want = simulate_in_c(sim.side, sim.frames);
    printf("%-6s %10s %10s   (microseconds a frame)\n", "", "kernel", "blit");
    for (int copy_back = 0; copy_back < 2; copy_back++) {
        float *got = simulate(&sim, copy_back);
        for (size_t i = 0; i < sim.side * sim.side; i++)
            require(fabsf(got[i] - want[i]) < 1e-3F, "the device agrees with plain C");
        free(got);
    }

    free(want);
    sem_destroy(&sim.free_frames);
    for (int i = 0; i < FRAMES_IN_FLIGHT; i++)
        tbc_buffer_release(sim.rates[i]);
    tbc_compute_pipeline_release(sim.pipeline);
    tbc_library_release(library);
    tbc_queue_release(sim.queue);
    return 0;
}
