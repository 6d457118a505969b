#include "sparse/contest.h"

#include <stdlib.h>
#include <string.h>

typedef const char *cub_function(const uint64_t *buffers, uint32_t count, size_t repeats);
static void *cub;

static void encode_repeats(tbc_command_buffer *commands, void *state, size_t repeats)
{
    sparse_contest *contest = state;
    while (repeats--)
        contest->encode(commands, contest);
}

static double run_tombac(void *state, size_t repeats)
{
    const sparse_contest *contest = state;
    return bench_time_commands(contest->rig, encode_repeats, state, repeats);
}

static double run_cub(void *state, size_t repeats)
{
    const sparse_contest *contest = state;
    uint64_t addresses[TBC_COUNT(contest->buffers)];
    for (size_t i = 0; i < TBC_COUNT(addresses); i++)
        addresses[i] = tbc_buffer_gpu_address(contest->buffers[i]);
    cub_function *function = (cub_function *)bench_symbol(cub, contest->cub_function);
    const double start = tbc_now();
    const char *error = function(addresses, contest->count, repeats);
    if (error)
        bench_note("CUB: %s", error);
    return error ? -1 : tbc_now() - start;
}

void sparse_contest_run(sparse_contest *contest)
{
    static bool tried;
    if (contest->rig->info->is_gpu && !tried)
        cub = bench_build_cuda(contest->rig, "sparse/peers.cu", NULL);
    tried = true;
    bench_enter(&contest->race, NULL, run_tombac, contest, "%s", "");
    if (cub)
        bench_enter(&contest->race, "cub", run_cub, contest, "%s", "");
    contest->race.user = contest;
    bench_race_run(contest->rig, &contest->race);
    for (size_t i = 0; i < TBC_COUNT(contest->buffers); i++)
        tbc_buffer_release(contest->buffers[i]);
    tbc_queue_release_scratch(contest->rig->queue);
}

bool sparse_holds(const tbc_buffer *buffer, size_t offset, const void *wanted, size_t length)
{
    const size_t step = TBC_MIN(length, 1 << 24);
    char *part = bench_allocate(step + 1);
    bool same = true;
    for (size_t done = 0; same && done < length; done += step) {
        const size_t size = TBC_MIN(step, length - done);
        same = tbc_buffer_read(buffer, offset + done, part, size, NULL) &&
               memcmp(part, (const char *)wanted + done, size) == 0;
    }
    free(part);
    return same;
}

void *sparse_memory(const sparse_contest *contest, size_t index)
{
    return (void *)(uintptr_t)tbc_buffer_gpu_address(contest->buffers[index]); // NOLINT(performance-no-int-to-ptr)
}

static void run_sparse(bench_rig *rig)
{
    sparse_arrays(rig);
    sparse_regions(rig);
    sparse_bins(rig);
}
BENCH_GROUP("sparse", run_sparse)
