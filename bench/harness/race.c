// Other work on the machine only ever adds time. So entrants take many short turns, which spreads a slow spell over all
// of them, and each is judged by its best turn.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "harness/bench.h"

enum { HEAT_ROUNDS = 3, LEAST_FINAL_ROUNDS = 5, MOST_REPEATS = 1 << 16 };

// A variant this much slower than another of its peer's is out after the heats.
static const double outclassed = 1.25;

typedef struct runner {
    const bench_entrant *entrant;
    size_t repeats;
    double best;
    bool running, failed;
} runner;

void bench_enter(bench_race *race, const char *peer, bench_run *run, void *state, const char *variant_format, ...)
{
    if (race->count == BENCH_MAX_ENTRANTS)
        bench_die("%s has too many entrants", race->name);
    bench_entrant *entrant = &race->entrants[race->count++];
    *entrant = (bench_entrant){.peer = peer, .run = run, .state = state};
    va_list arguments;
    va_start(arguments, variant_format);
    vsnprintf(entrant->variant, sizeof entrant->variant, variant_format, arguments);
    va_end(arguments);
}

static const char *side(const runner *r)
{
    return r->entrant->peer ? r->entrant->peer : "tombac";
}

static runner qualify(const bench_race *race, const bench_entrant *entrant)
{
    runner r = {.entrant = entrant, .repeats = 1, .best = INFINITY};
    if (race->reset)
        race->reset(race->user);
    r.failed = entrant->run(entrant->state, 1) < 0 || (race->check && !race->check(race->user));
    r.running = !r.failed;
    if (r.failed)
        bench_note("%s: %s (%s) failed or gave a wrong result", race->name, side(&r), entrant->variant);
    return r;
}

// Each turn also sizes the next, so that a turn lasts about `turn` seconds.
static void run_round(runner *runners, size_t count, double turn)
{
    for (runner *r = runners; r < runners + count; r++) {
        if (!r->running)
            continue;
        double seconds = r->entrant->run(r->entrant->state, r->repeats);
        r->failed = seconds < 0;
        r->running = !r->failed;
        r->best = r->failed ? INFINITY : fmin(r->best, seconds / (double)r->repeats);
        r->repeats = (size_t)fmax(1, fmin(turn / r->best, MOST_REPEATS));
    }
}

static const runner *fastest_of_side(const runner *runners, size_t count, const runner *one)
{
    const runner *fastest = NULL;
    for (const runner *r = runners; r < runners + count; r++)
        if (!strcmp(side(r), side(one)) && (!fastest || r->best < fastest->best))
            fastest = r;
    return fastest;
}

// The same code may enter for two peers, and then has one time.
static void share_times(runner *runners, size_t count)
{
    for (runner *r = runners; r < runners + count; r++)
        for (const runner *other = runners; other < runners + count; other++)
            if (r->entrant->run == other->entrant->run && r->entrant->state == other->entrant->state)
                r->best = fmin(r->best, other->best);
}

// NULL if one of Tombac's entrants failed.
static json_t *describe(const bench_rig *rig, const bench_race *race, const runner *runners)
{
    json_t *result = json_pack("{ss ss sn s{} s{}}", "name", race->name, "device", rig->info->is_gpu ? "cuda" : "cpu",
                               "seconds", "peers", "variants");
    for (const runner *r = runners; r < runners + race->count; r++) {
        const bench_entrant *entrant = r->entrant;
        if (r->failed && !entrant->peer) {
            json_decref(result);
            return NULL;
        }
        if (r->failed || r != fastest_of_side(runners, race->count, r))
            continue;
        json_object_set_new(json_object_get(result, "variants"), side(r), json_string(entrant->variant));
        if (entrant->peer)
            json_object_set_new(json_object_get(result, "peers"), entrant->peer, json_real(r->best));
        else
            json_object_set_new(result, "seconds", json_real(r->best));
    }
    return result;
}

json_t *bench_race_run(bench_rig *rig, bench_race *race)
{
    // On a CPU a turn should fit in a time slice; on a GPU it should dwarf the wait that ends it.
    const double turn = rig->info->is_gpu ? 10e-3 : 1e-3;
    runner runners[BENCH_MAX_ENTRANTS];
    for (size_t i = 0; i < race->count; i++)
        runners[i] = qualify(race, &race->entrants[i]);

    for (int round = 0; round < HEAT_ROUNDS; round++)
        run_round(runners, race->count, turn);
    for (runner *r = runners; r < runners + race->count; r++)
        r->running &= r->best <= outclassed * fastest_of_side(runners, race->count, r)->best;

    const double end = tbc_now() + rig->seconds;
    for (int round = 0; round < LEAST_FINAL_ROUNDS || tbc_now() < end; round++)
        run_round(runners, race->count, turn);

    share_times(runners, race->count);
    for (const runner *r = runners; r < runners + race->count && rig->verbose; r++)
        bench_note("%s: %-8s %-28s %10.2f us", race->name, side(r), r->entrant->variant, r->best * 1e6);
    json_t *result = describe(rig, race, runners);
    rig->failed |= !result;
    return bench_report(rig, race->name, result);
}
