// The group `blur`: a square RGBA8 image with clamped edges.
#include <math.h>
#include <stdlib.h>

#include "harness/programs.h"
#include "tombac/parallel.h"

enum { SIDE = 8192, CHANNELS = 4, PROBES = 300, MOST_TAPS = 129 };

// Returns NULL, or what went wrong.
typedef const char *peer_function(uint64_t source, uint64_t result, int side, double sigma, int variant,
                                  size_t repeats);

typedef struct contest {
    bench_rig *rig;
    uint8_t *texels;
    tbc_buffer *source, *result;
    tbc_blur_desc desc;
    peer_function *peer;
    double tolerance; // In steps, for the entrant that ran last.
} contest;

typedef struct peer_variant {
    contest *contest;
    int number;
} peer_variant;

static void encode_blur(tbc_command_buffer *commands, void *state, size_t repeats)
{
    while (repeats--)
        tbc_gaussian_blur(commands, &((const contest *)state)->desc);
}

static double run_tombac(void *state, size_t repeats)
{
    contest *c = state;
    c->tolerance = 1;
    return bench_time_commands(c->rig, encode_blur, c, repeats);
}

static void encode_copy(tbc_command_buffer *commands, void *state, size_t repeats)
{
    const contest *c = state;
    tbc_blit_encoder *blit = tbc_blit_encoder_begin(commands, NULL);
    while (repeats--)
        tbc_blit_encoder_copy_texture(blit, c->desc.source, c->desc.destination);
    tbc_blit_encoder_end(blit);
}

static double run_copy(void *state, size_t repeats)
{
    contest *c = state;
    c->tolerance = INFINITY;
    return bench_time_commands(c->rig, encode_copy, c, repeats);
}

// The peers round between their passes and cut the Gaussian short, and are let off for it.
static double run_peer(void *state, size_t repeats)
{
    const peer_variant *variant = state;
    contest *c = variant->contest;
    c->tolerance = 3;
    const double start = tbc_now();
    const char *error = c->peer(tbc_buffer_gpu_address(c->source), tbc_buffer_gpu_address(c->result), SIDE,
                                c->desc.sigma, variant->number, repeats);
    if (error)
        bench_note("%s", error);
    return error ? -1 : tbc_now() - start;
}

static void reset(void *state)
{
    const contest *c = state;
    bench_clear(c->rig, c->result);
}

static size_t clamped(long position)
{
    return (size_t)TBC_MIN(TBC_MAX(position, 0), SIDE - 1);
}

static double exact(const contest *c, long x, long y, size_t channel)
{
    double weights[MOST_TAPS], all = 0, sum = 0;
    const long reach = MOST_TAPS / 2;
    for (long i = 0; i < MOST_TAPS; i++)
        all += weights[i] = exp(-pow((double)(i - reach) / c->desc.sigma, 2) / 2);
    for (long j = 0; j < MOST_TAPS; j++)
        for (long i = 0; i < MOST_TAPS; i++)
            sum += weights[j] * weights[i] *
                   c->texels[(clamped(y + j - reach) * SIDE + clamped(x + i - reach)) * CHANNELS + channel];
    return sum / (all * all);
}

// Random places, some of them on the edges.
static bool check(void *state)
{
    const contest *c = state;
    uint64_t seed = 2;
    bool right = true;
    for (size_t probe = 0; right && probe < PROBES; probe++) {
        const size_t x = clamped((long)(bench_random(&seed) % (SIDE * 5 / 4)) - SIDE / 8);
        const size_t y = clamped((long)(bench_random(&seed) % (SIDE * 5 / 4)) - SIDE / 8);
        uint8_t found = 0;
        right = tbc_buffer_read(c->result, (y * SIDE + x) * CHANNELS + probe % CHANNELS, &found, 1, NULL) &&
                fabs(found - exact(c, (long)x, (long)y, probe % CHANNELS)) <= c->tolerance;
    }
    return right;
}

// A chequer board under noise, so that a wrong sigma shows.
static void prepare(contest *c)
{
    const size_t bytes = (size_t)SIDE * SIDE * CHANNELS;
    c->texels = bench_allocate(bytes);
    uint64_t seed = 1;
    for (size_t i = 0; i < bytes; i++)
        c->texels[i] = (i / CHANNELS % SIDE / 20 + i / CHANNELS / SIDE / 20) % 2 * 128 + (bench_random(&seed) >> 25);
    c->source = bench_buffer(c->rig, bytes, c->texels);
    c->result = bench_buffer(c->rig, bytes, NULL);
    c->desc.source = bench_texture_over(c->source, SIDE);
    c->desc.destination = bench_texture_over(c->result, SIDE);
    void *code = c->rig->info->is_gpu ? bench_build_cuda(c->rig, "blur/npp.cu", "-lnppif,nppc")
                                      : bench_build_opencv("blur/opencv.cpp");
    c->peer = (peer_function *)bench_symbol(code, "blur");
}

static void run_blur(bench_rig *rig)
{
    static const char *const npp_variants[] = {"Gauss", "rows and columns"};
    contest c = {.rig = rig};
    for (int sigma = 2; sigma <= 8; sigma *= 4) {
        const bench_path name = bench_path_format("blur/sigma-%d", sigma);
        if (!bench_wants(rig, name.text))
            continue;
        if (!c.texels)
            prepare(&c);
        c.desc.sigma = sigma;
        bench_race race = {.name = name.text, .reset = reset, .check = check, .user = &c};
        bench_enter(&race, NULL, run_tombac, &c, "%s", "");
        bench_enter(&race, "copy", run_copy, &c, "%s", "");
        peer_variant variants[] = {{&c, 0}, {&c, 1}};
        for (size_t i = 0; c.peer && rig->info->is_gpu && i < TBC_COUNT(variants); i++)
            bench_enter(&race, "npp", run_peer, &variants[i], "%s", npp_variants[i]);
        if (c.peer && !rig->info->is_gpu)
            bench_enter(&race, "opencv", run_peer, variants, "%s", "");
        bench_race_run(rig, &race);
    }
    tbc_texture_release(c.desc.source);
    tbc_texture_release(c.desc.destination);
    tbc_buffer_release(c.source);
    tbc_buffer_release(c.result);
    tbc_queue_release_scratch(rig->queue);
    free(c.texels);
}
BENCH_GROUP("blur", run_blur)
