// variants [COUNT]: one templated kernel for three types, chosen by `host_name` and by function constant. The tuner
// picks the way and the cells for each thread, and the result is then made from what the table remembers.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "example.h"

static const struct {
    const char *kernel;
    tbc_scalar scalar;
    size_t size;
} types[] = {{"dilate_uint8", TBC_SCALAR_UCHAR, 1},
             {"dilate_uint32", TBC_SCALAR_UINT, 4},
             {"dilate_float", TBC_SCALAR_FLOAT, 4}};

static const char table[] = "variants-tuning.json";

typedef struct problem {
    tbc_queue *queue;
    tbc_library *library;
    uint32_t type, count;
    tbc_buffer *in, *out;
} problem;

static uint32_t input_at(uint32_t i)
{
    return i * 2654435761U >> 24;
}

static void encode(const problem *job, const tbc_choice *choice, tbc_compute_encoder *encoder)
{
    size_t cells = (size_t)tbc_constants_value(choice->constants, "cells", 0);
    tbc_compute_encoder_set_buffer(encoder, job->in, 0, 0);
    tbc_compute_encoder_set_buffer(encoder, job->out, 0, 1);
    tbc_compute_encoder_set_bytes(encoder, &job->count, sizeof job->count, 2);
    tbc_compute_encoder_dispatch_threads(encoder, (tbc_size){(job->count + cells - 1) / cells, 1, 1},
                                         choice->group_size);
}

static bool encode_trial(const tbc_trial *trial, tbc_compute_encoder *encoder, void *job, tbc_error **err)
{
    (void)err;
    encode(job, trial->choice, encoder);
    return true;
}

static void add_candidate(const problem *job, tbc_tuner *tuner, const char *kernel, uint32_t cells)
{
    tbc_constants *constants = tbc_constants_create();
    tbc_constants_set(constants, 0, TBC_SCALAR_UINT, 1, &cells);
    tbc_constants_set(constants, 1, TBC_SCALAR_UINT, 1, &job->type);
    tbc_function *function = MUST(tbc_function_create(job->library, kernel, constants, &error));
    MUST(tbc_tuner_add(tuner, &(tbc_candidate_desc){.function = function}, &error));
    tbc_function_release(function);
    tbc_constants_release(constants);
}

static void tune(problem *job)
{
    tbc_tuner *tuner =
        MUST(tbc_tuner_create(job->queue, &(tbc_tuner_desc){.encode = encode_trial, .user = job}, &error));
    MUST(tbc_tuner_watch_buffer(tuner, job->out, types[job->type].scalar, &error));
    for (uint32_t cells = 1; cells <= 4; cells *= 4) {
        add_candidate(job, tuner, types[job->type].kernel, cells);
        add_candidate(job, tuner, "dilate_any", cells);
    }
    const tbc_trial *best = MUST(tbc_tuner_run(tuner, &error));
    for (size_t i = 0; i < tbc_tuner_trial_count(tuner); i++) {
        const tbc_trial *trial = tbc_tuner_trial(tuner, i);
        require(trial->correct, tbc_error_message(trial->error));
        printf("  %-14s %g cells %10.1f us%s\n", trial->choice->kernel,
               tbc_constants_value(trial->choice->constants, "cells", 0), trial->seconds * 1e6,
               trial == best ? "  fastest" : "");
    }
    MUST(tbc_tuning_save(table, types[job->type].kernel, (tbc_size){job->count, 1, 1}, best, &error));
    tbc_tuner_release(tuner);
}

// All that a later run of a program has to do.
static void run_winner(const problem *job)
{
    tbc_device *device = tbc_queue_device(job->queue);
    tbc_choice *choice =
        MUST(tbc_tuning_find(table, types[job->type].kernel, device, (tbc_size){job->count, 1, 1}, &error));
    tbc_compute_pipeline_desc desc = {.library = job->library, .name = choice->kernel, .constants = choice->constants};
    tbc_compute_pipeline *pipeline = MUST(tbc_compute_pipeline_create(device, &desc, &error));
    tbc_command_buffer *commands = MUST(tbc_command_buffer_create(job->queue, NULL, &error));
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, pipeline);
    encode(job, choice, encoder);
    tbc_compute_encoder_end(encoder);
    run(commands);
    tbc_compute_pipeline_release(pipeline);
    tbc_choice_release(choice);
}

static void fill(const problem *job, void *values)
{
    for (uint32_t i = 0; i < job->count; i++) {
        if (job->type == 0)
            ((uint8_t *)values)[i] = (uint8_t)input_at(i);
        else if (job->type == 1)
            ((uint32_t *)values)[i] = input_at(i);
        else
            ((float *)values)[i] = (float)input_at(i);
    }
}

static void check(const problem *job, void *values)
{
    MUST(tbc_buffer_read(job->out, 0, values, tbc_buffer_length(job->out), &error));
    for (uint32_t i = 0; i < job->count; i++) {
        double got = job->type == 0   ? ((uint8_t *)values)[i]
                     : job->type == 1 ? (double)((uint32_t *)values)[i]
                                      : ((float *)values)[i];
        require(got == fmax(input_at(i), fmax(input_at(i - (i > 0)), input_at(i + (i + 1 < job->count)))),
                "the device agrees with plain C");
    }
}

int main(int argc, char **argv)
{
    problem job = {open_queue(), load_library("variants.metal"),
                   .count = (uint32_t)number_argument(argc, argv, 1, 1 << 22)};
    void *values = MUST(calloc(job.count, sizeof(float)));
    for (job.type = 0; job.type < 3; job.type++) {
        tbc_buffer_desc desc = {.length = job.count * types[job.type].size, .storage = TBC_STORAGE_PRIVATE};
        job.out = MUST(tbc_buffer_create(tbc_queue_device(job.queue), &desc, &error));
        fill(&job, values);
        desc.contents = values;
        job.in = MUST(tbc_buffer_create(tbc_queue_device(job.queue), &desc, &error));
        printf("%s:\n", types[job.type].kernel);
        tune(&job);
        run_winner(&job);
        check(&job, values);
        tbc_buffer_release(job.in);
        tbc_buffer_release(job.out);
    }
    printf("the winners are in %s\n", table);
    free(values);
    tbc_library_release(job.library);
    tbc_queue_release(job.queue);
    return 0;
}
