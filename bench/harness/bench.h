// The benchmark harness. A group is a folder of C files with one BENCH_GROUP. For each case that bench_wants, it puts
// Tombac and the variants of its peers into a race. Set-up that fails ends the program; a missing peer is a note.
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <jansson.h>

#include "base/numbers.h"
#include "base/text.h"
#include "tombac/tombac.h"

typedef struct bench_rig {
    tbc_device *device;
    const tbc_device_info *info;
    tbc_queue *queue;
    char **names; // The prefixes asked for; none means everything.
    size_t name_count;
    unsigned cores; // From --cores, which confines the process; else 0.
    double seconds; // About how long a race lasts.
    bool json, verbose, failed;
    json_t *results;
} bench_rig;

typedef void bench_group(bench_rig *rig);
void bench_register(const char *name, bench_group *run);

#define BENCH_GROUP(name, function)                                                                                    \
    __attribute__((constructor)) static void register_##function(void)                                                 \
    {                                                                                                                  \
        bench_register(name, function);                                                                                \
    }

// Reporting

bool bench_wants(const bench_rig *rig, const char *name); // `name` is "GROUP/CASE".

// Prints a result, {"name", "device", "seconds", "peers": {PEER: seconds}}, and takes it over. More keys may be added.
// Returns it. NULL is ignored.
json_t *bench_report(bench_rig *rig, const char *name, json_t *result);

// Tombac's speed as a multiple of the peer's; 0 if either is missing.
double bench_speed_over(const json_t *result, const char *peer);

// Prints the geometric mean and the least of those speeds, over results `first` to `first + count - 1`.
void bench_summarise(const bench_rig *rig, const char *label, const char *peer, size_t first, size_t count);

void bench_conclude(const bench_rig *rig, const char *format, ...) TBC_PRINTF(2); // A line under the results.
void bench_note(const char *format, ...) TBC_PRINTF(1);                           // To stderr.
_Noreturn void bench_die(const char *format, ...) TBC_PRINTF(1);
void bench_require(const tbc_error *error); // Dies with it, unless it is NULL.

// Races

enum { BENCH_MAX_ENTRANTS = 48 };

// Does the work `repeats` times, waits for it, and returns the seconds in all; or less than 0 after a note of why not.
typedef double bench_run(void *state, size_t repeats);

typedef struct bench_entrant {
    const char *peer; // NULL for Tombac. Of one peer's entrants, the fastest counts.
    char variant[48];
    bench_run *run;
    void *state;
} bench_entrant;

typedef struct bench_race {
    const char *name;
    // Each entrant's first run lies between `reset` and `check`. A wrong peer is dropped; a wrong Tombac fails the run.
    void (*reset)(void *user);
    bool (*check)(void *user);
    void *user;
    bench_entrant entrants[BENCH_MAX_ENTRANTS];
    size_t count;
} bench_race;

void bench_enter(bench_race *race, const char *peer, bench_run *run, void *state, const char *variant_format, ...)
    TBC_PRINTF(5);

// Times the entrants in turns, and reports each side's least time for one repeat. The rig keeps the result, which
// is NULL if Tombac failed.
json_t *bench_race_run(bench_rig *rig, bench_race *race);

// Tombac's side

tbc_library *bench_library(const char *file); // Like every `file` here, it is relative to bench/.
tbc_compute_pipeline *bench_pipeline(const bench_rig *rig, tbc_library *library, const char *name);

// In the device's own memory. Peers share it through tbc_buffer_gpu_address, a plain pointer on the CPU.
tbc_buffer *bench_buffer(const bench_rig *rig, size_t length, const void *contents);
void bench_write(tbc_buffer *buffer, const void *bytes);
void bench_read(const tbc_buffer *buffer, void *bytes);
void bench_clear(const bench_rig *rig, tbc_buffer *buffer);
tbc_texture *bench_texture_over(tbc_buffer *buffer, size_t side); // Square and RGBA8.

// As a bench_run: one command buffer, timed on the host's clock from its creation until the wait returns.
typedef void bench_encode(tbc_command_buffer *commands, void *state, size_t repeats);
double bench_time_commands(const bench_rig *rig, bench_encode *encode, void *state, size_t repeats);

// Helpers

void *bench_allocate(size_t size);     // Zeroed. Release it with free.
uint32_t bench_random(uint64_t *seed); // The same on every machine.
unsigned bench_usable_cores(void);

// Plain C threads do items 0 to `count - 1`, `repeats` times over. Returns the seconds, not counting their start.
typedef void bench_work(const void *state, uint32_t begin, uint32_t end);
double bench_threads(unsigned threads, bench_work *work, const void *state, uint32_t count, size_t repeats);

#endif
