// The tuner beside an exhaustive search of the same trials, both with their code already compiled.
#include <stdlib.h>

#include "launch/launch.h"

enum { SEARCHES = 5, MOST_CELLS = 4 };

typedef struct search {
    const bench_rig *rig;
    const char *kernel;
    const tbc_size *group_sizes;
    size_t group_size_count;
    uint32_t side;
    tbc_library *library;
    tbc_buffer *in, *out;
} search;

static bool encode(const tbc_trial *trial, tbc_compute_encoder *encoder, void *user, tbc_error **err)
{
    (void)err;
    const search *s = user;
    const tbc_size size = trial->choice->group_size;
    const size_t cells = (size_t)tbc_constants_value(trial->choice->constants, "cells", 0);
    for (uint32_t slot = 0; slot < 3; slot++)
        tbc_compute_encoder_set_buffer(encoder, slot < 2 ? s->in : s->out, 0, slot);
    tbc_compute_encoder_set_bytes(encoder, &s->side, sizeof s->side, 3);
    tbc_compute_encoder_dispatch_threadgroups(encoder,
                                              (tbc_size){s->side / size.width, s->side / size.height / cells, 1}, size);
    return true;
}

// Stores the time of the whole search and the winner's index.
static tbc_tuner *tune(search *s, bool exhaustive, double *seconds, size_t *winner)
{
    tbc_error *error = NULL;
    tbc_tuner *tuner =
        tbc_tuner_create(s->rig->queue, &(tbc_tuner_desc){encode, .user = s, .exhaustive = exhaustive}, &error);
    tbc_tuner_watch_buffer(tuner, s->out, TBC_SCALAR_FLOAT, &error);
    for (uint32_t cells = 1; cells <= MOST_CELLS; cells *= 2) {
        tbc_constants *constants = tbc_constants_create();
        tbc_constants_set(constants, 0, TBC_SCALAR_UINT, 1, &cells);
        tbc_function *function = tbc_function_create(s->library, s->kernel, constants, &error);
        tbc_tuner_add(tuner, &(tbc_candidate_desc){function, s->group_sizes, .group_size_count = s->group_size_count},
                      &error);
        tbc_function_release(function);
        tbc_constants_release(constants);
    }
    const double start = tbc_now();
    const tbc_trial *best = tbc_tuner_run(tuner, &error);
    *seconds = tbc_now() - start;
    bench_require(error);
    for (size_t i = 0; i < tbc_tuner_trial_count(tuner); i++) {
        if (!tbc_tuner_trial(tuner, i)->correct)
            bench_die("%s: %s", s->kernel, tbc_error_message(tbc_tuner_trial(tuner, i)->error));
        *winner = tbc_tuner_trial(tuner, i) == best ? i : *winner;
    }
    return tuner;
}

static void compare_searches(bench_rig *rig, const char *name, search *s)
{
    double full_seconds, seconds, total = 0, worst = 1;
    size_t best = 0, pick = 0;
    tbc_tuner_release(tune(s, false, &seconds, &pick));
    tbc_tuner *full = tune(s, true, &full_seconds, &best);
    for (int i = 0; i < SEARCHES; i++) {
        tbc_tuner_release(tune(s, false, &seconds, &pick));
        total += seconds;
        worst = TBC_MAX(worst, tbc_tuner_trial(full, pick)->seconds / tbc_tuner_trial(full, best)->seconds);
    }
    bench_report(rig, name,
                 json_pack("{ss sf s{sf} sf}", "device", rig->info->id, "seconds", total / SEARCHES, "peers",
                           "exhaustive", full_seconds, "worst_pick", worst));
    bench_conclude(rig, "of %zu trials, the worst of %d picks takes %.3f of the best's time",
                   tbc_tuner_trial_count(full), SEARCHES, worst);
    tbc_tuner_release(full);
}

static void race_tuner(bench_rig *rig, const char *name, search s)
{
    if (!bench_wants(rig, name))
        return;
    const size_t count = (size_t)s.side * s.side;
    float *values = bench_allocate(count * sizeof(float));
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(bench_random(&seed) % 16);
    s.library = bench_library("launch/kernels.metal");
    s.in = bench_buffer(rig, count * sizeof(float), values);
    s.out = bench_buffer(rig, count * sizeof(float), NULL);
    free(values);
    compare_searches(rig, name, &s);
    tbc_buffer_release(s.in);
    tbc_buffer_release(s.out);
    tbc_library_release(s.library);
}

void launch_race_tuner(bench_rig *rig)
{
    static const tbc_size squares[] = {{4, 4, 1}, {8, 8, 1}, {16, 16, 1}, {32, 32, 1}};
    const bool gpu = rig->info->is_gpu;
    race_tuner(rig, "launch/tune-stencil", (search){rig, "stencil", .side = gpu ? 4096 : 1024});
    race_tuner(rig, "launch/tune-matmul",
               (search){rig, "matmul", squares, TBC_COUNT(squares), .side = gpu ? 2048 : 512});
}
