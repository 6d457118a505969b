// Setting a tuner up: what it watches, and its trials.
#include "tune/tuner.h"

#include "base/numbers.h"
#include "format/reflection.h"
#include "runtime/constants.h"
#include "runtime/object.h"

static void destroy(void *object)
{
    tbc_tuner *tuner = object;
    for (size_t i = 0; i < tbc_tuner_trial_count(tuner); i++) {
        tbc_entrant *entrant = tbc_tuner_entrant(tuner, i);
        tbc_release(entrant->trial.pipeline);
        tbc_release((tbc_constants *)entrant->choice.constants);
        tbc_error_release((tbc_error *)entrant->trial.error);
    }
    tbc_watched_free(tuner->watched);
    tbc_text_free(&tuner->entrants);
    tbc_arena_free(&tuner->arena);
    tbc_release(tuner->queue);
}

tbc_tuner *tbc_tuner_create_sized(tbc_queue *queue, const tbc_tuner_desc *given, size_t given_size, tbc_error **err)
{
    tbc_tuner *tuner =
        tbc_require(queue, "the tuner's queue", err) ? tbc_object_create(sizeof *tuner, NULL, destroy, err) : NULL;
    if (!tuner)
        return NULL;
    tuner->queue = tbc_retain(queue);
    return tbc_object_finish(tuner, tbc_desc_read(&tuner->desc, sizeof tuner->desc, given, given_size, err) &&
                                        (tuner->desc.encode || tbc_require(NULL, "the tuner's `encode`", err)));
}

TBC_DEFINE_REFERENCES(tbc_tuner)

static void *allocate_part(tbc_tuner *tuner, size_t size, tbc_error **err)
{
    if (!tbc_require(tuner, "the tuner", err))
        return NULL;
    if (tuner->has_run) {
        tbc_fail(err, TBC_ERROR_INVALID_STATE, "the tuner has already run; make a new one");
        return NULL;
    }
    void *memory = tbc_arena_array(&tuner->arena, 1, size);
    if (!memory)
        tbc_fail_memory(err);
    return memory;
}

static bool watch(tbc_tuner *tuner, tbc_buffer *buffer, tbc_scalar scalar, tbc_texture *texture, tbc_error **err)
{
    tbc_watched *watched = allocate_part(tuner, sizeof *watched, err);
    if (!watched)
        return false;
    *watched = (tbc_watched){
        .next = tuner->watched, .buffer = tbc_retain(buffer), .texture = tbc_retain(texture), .scalar = scalar};
    tuner->watched = watched;
    return true;
}

bool tbc_tuner_watch_buffer(tbc_tuner *tuner, tbc_buffer *buffer, tbc_scalar scalar, tbc_error **err)
{
    if (!tbc_scalar_is_number(scalar))
        return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT, "scalar type %d is unknown; bytes compare as TBC_SCALAR_UCHAR",
                        scalar);
    return tbc_require(buffer, "the buffer to watch", err) && watch(tuner, buffer, scalar, NULL, err);
}

bool tbc_tuner_watch_texture(tbc_tuner *tuner, tbc_texture *texture, tbc_error **err)
{
    return tbc_require(texture, "the texture to watch", err) && watch(tuner, NULL, TBC_SCALAR_NONE, texture, err);
}

// A pipeline for each trial, so that none meets the cap on a pipeline's variants.
static bool add_trial(tbc_tuner *tuner, const tbc_candidate_desc *desc, tbc_size group_size, tbc_error **err)
{
    tbc_entrant *entrant = allocate_part(tuner, sizeof *entrant, err);
    if (!entrant)
        return false;
    tbc_text_append(&tuner->entrants, (const void *)&entrant, sizeof(tbc_entrant *));
    if (tuner->entrants.failed)
        return tbc_fail_memory(err);
    tbc_function *function = desc->function;
    json_t *constants = tbc_constants_reached(function->constants, function->reflection);
    entrant->choice =
        (tbc_choice){tbc_arena_string(&tuner->arena, function->object.label), tbc_constants_from_json(constants),
                     group_size, tbc_arena_string(&tuner->arena, desc->label)};
    json_decref(constants);
    tbc_error *error = NULL; // Past a limit, it is a trial that failed.
    tbc_compute_pipeline *pipeline = tbc_compute_pipeline_create(
        tbc_queue_device(tuner->queue), &(tbc_compute_pipeline_desc){.function = function}, &error);
    entrant->trial = (tbc_trial){.choice = &entrant->choice, .pipeline = pipeline, .user = desc->user, .error = error};
    return !tuner->arena.failed || tbc_fail_memory(err);
}

static bool add_default_trials(tbc_tuner *tuner, const tbc_candidate_desc *desc, tbc_error **err)
{
    static const tbc_size rows[] = {{256, 1, 1}, {32, 1, 1}, {64, 1, 1}, {128, 1, 1}, {512, 1, 1}, {1024, 1, 1}};
    static const tbc_size tiles[] = {{16, 16, 1}, {8, 8, 1},   {32, 4, 1},  {32, 8, 1},
                                     {64, 4, 1},  {32, 16, 1}, {32, 32, 1}, {256, 1, 1}};
    static const tbc_size boxes[] = {{8, 8, 4}, {4, 4, 4}, {8, 8, 8}, {32, 4, 2}, {32, 8, 1}, {16, 16, 1}};
    const tbc_function *function = desc->function;
    uint32_t dimensions = function->reflection->position_dimensions, most = function->reflection->max_threads;
    const tbc_size *sizes = dimensions == 3 ? boxes : dimensions == 2 ? tiles : rows;
    size_t count = dimensions == 3 ? TBC_COUNT(boxes) : dimensions == 2 ? TBC_COUNT(tiles) : TBC_COUNT(rows), added = 0;
    bool matters = function->traits.sees_groups || function->traits.sees_lanes;
    for (size_t i = 0; i < count && (matters || !added); i++) {
        if (most && sizes[i].width * sizes[i].height * sizes[i].depth > most)
            continue;
        if (!add_trial(tuner, desc, sizes[i], err))
            return false;
        added++;
    }
    return added || add_trial(tuner, desc, (tbc_size){most, 1, 1}, err);
}

bool tbc_tuner_add_sized(tbc_tuner *tuner, const tbc_candidate_desc *given, size_t given_size, tbc_error **err)
{
    tbc_candidate_desc desc;
    if (!tbc_desc_read(&desc, sizeof desc, given, given_size, err) ||
        !tbc_require(desc.function, "the candidate's function", err))
        return false;
    if (!desc.group_size_count)
        return add_default_trials(tuner, &desc, err);
    bool ok = tbc_require(desc.group_sizes, "the candidate's list of sizes", err);
    for (size_t i = 0; ok && i < desc.group_size_count; i++)
        ok = add_trial(tuner, &desc, desc.group_sizes[i], err);
    return ok;
}

size_t tbc_tuner_trial_count(const tbc_tuner *tuner)
{
    return tuner ? tuner->entrants.size / sizeof(tbc_entrant *) : 0;
}

const tbc_trial *tbc_tuner_trial(const tbc_tuner *tuner, size_t index)
{
    return index < tbc_tuner_trial_count(tuner) ? &tbc_tuner_entrant(tuner, index)->trial : NULL;
}
