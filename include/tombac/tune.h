// Finding the fastest variant that gives the right result, and remembering it. One thread at a time may use a tuner;
// any thread or process may use a table.
//
//     tbc_tuner *tuner = tbc_tuner_create(queue, &(tbc_tuner_desc){.encode = encode, .user = &job}, &err);
//     tbc_tuner_watch_buffer(tuner, job.out, TBC_SCALAR_FLOAT, &err);
//     for (each function)
//         tbc_tuner_add(tuner, &(tbc_candidate_desc){.function = function}, &err);
//     const tbc_trial *best = tbc_tuner_run(tuner, &err);
#ifndef TOMBAC_TUNE_H
#define TOMBAC_TUNE_H

#include "encoder.h"

typedef struct tbc_tuner tbc_tuner;

// What tells one variant from another. The library owns it; later releases may append fields.
typedef struct tbc_choice {
    const char *kernel;
    const tbc_constants *constants; // By name.
    tbc_size group_size;
    const char *label; // Its candidate's.
} tbc_choice;

// One function at one threadgroup size. Owned by the tuner; later releases may append fields.
typedef struct tbc_trial {
    const tbc_choice *choice;
    tbc_compute_pipeline *pipeline;
    void *user;             // Its candidate's.
    size_t runs;            // How often it has run.
    double seconds;         // Device time of its fastest run.
    bool correct;           // It ran, and gave the right result.
    const tbc_error *error; // Otherwise, why not.
} tbc_trial;

// Callbacks run on the thread that calls tbc_tuner_run. One that fails rejects the trial.
typedef struct tbc_tuner_desc {
    // Required. Binds the arguments and dispatches, with the trial's pipeline already set.
    bool (*encode)(const tbc_trial *trial, tbc_compute_encoder *encoder, void *user, tbc_error **err);
    // Before each run, and not timed: records what restores any inputs that are not watched.
    bool (*restore)(const tbc_trial *trial, tbc_command_buffer *commands, void *user, tbc_error **err);
    // After a trial's first run. Replaces the comparison of watched resources with those of the first trial.
    bool (*verify)(const tbc_trial *trial, void *user, tbc_error **err);
    // After each turn of a trial. Round 0 checks them all; later ones time those still in the running.
    void (*progress)(const tbc_trial *trial, size_t index, size_t round, void *user);
    void *user;
    double relative_tolerance, absolute_tolerance; // For floats. Default, when both are 0: 1e-5 and 1e-6.
    double timeout;                                // For one run. Default: never.
    bool exhaustive;                               // Time every correct trial in every round.
} tbc_tuner_desc;

typedef struct tbc_candidate_desc {
    tbc_function *function; // Required.
    // A trial for each. Default: sizes that suit the kernel, or just one where it cannot tell threadgroups apart.
    const tbc_size *group_sizes;
    size_t group_size_count;
    void *user;
    const char *label; // Whatever else marks it, such as its defines.
} tbc_candidate_desc;

TBC_API tbc_tuner *tbc_tuner_create_sized(tbc_queue *queue, const tbc_tuner_desc *desc, size_t desc_size,
                                          tbc_error **err);
static inline tbc_tuner *tbc_tuner_create(tbc_queue *queue, const tbc_tuner_desc *desc, tbc_error **err)
{
    return tbc_tuner_create_sized(queue, desc, sizeof *desc, err);
}
TBC_API tbc_tuner *tbc_tuner_retain(tbc_tuner *tuner);
TBC_API void tbc_tuner_release(tbc_tuner *tuner);

// Names what kernels write. It is restored before each run and at the end, to what it held when tuning began, and each
// trial's result is compared with the first's: a buffer as values of `scalar`, a texture's level 0 to one step.
TBC_API bool tbc_tuner_watch_buffer(tbc_tuner *tuner, tbc_buffer *buffer, tbc_scalar scalar, tbc_error **err);
TBC_API bool tbc_tuner_watch_texture(tbc_tuner *tuner, tbc_texture *texture, tbc_error **err);

TBC_API bool tbc_tuner_add_sized(tbc_tuner *tuner, const tbc_candidate_desc *desc, size_t desc_size, tbc_error **err);
static inline bool tbc_tuner_add(tbc_tuner *tuner, const tbc_candidate_desc *desc, tbc_error **err)
{
    return tbc_tuner_add_sized(tuner, desc, sizeof *desc, err);
}

// Returns the fastest correct trial. Fails when there is none, or when the others cannot be compared with the first.
TBC_API const tbc_trial *tbc_tuner_run(tbc_tuner *tuner, tbc_error **err);

// In the order added; NULL past the end.
TBC_API size_t tbc_tuner_trial_count(const tbc_tuner *tuner);
TBC_API const tbc_trial *tbc_tuner_trial(const tbc_tuner *tuner, size_t index);

// A table keeps one winner for each name, kind of device and problem size. A NULL `path` means TOMBAC_TUNING, else
// tombac/tuning.json in the user's data folder.
TBC_API bool tbc_tuning_save(const char *path, const char *name, tbc_size problem, const tbc_trial *trial,
                             tbc_error **err);

// The winner for the nearest problem size, for the caller to release; or TBC_ERROR_NOT_FOUND.
TBC_API tbc_choice *tbc_tuning_find(const char *path, const char *name, const tbc_device *device, tbc_size problem,
                                    tbc_error **err);
TBC_API void tbc_choice_release(tbc_choice *choice); // Only for those from tbc_tuning_find. NULL is ignored.

#endif
