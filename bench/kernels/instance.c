#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/problem.h"

static void *filled(kernel_array array, uint32_t n, uint64_t *seed)
{
    uint32_t *words = bench_allocate(array.length);
    for (size_t i = 0; i < array.length / sizeof *words; i++) {
        const uint32_t bits = bench_random(seed);
        switch (array.fill) {
        case POISON: words[i] = UINT32_MAX; break;
        case ZEROS: break;
        case RANDOM_FLOATS: memcpy(&words[i], &(float){(float)(bits >> 8) * 0x1p-23F - 1}, sizeof *words); break;
        case RANDOM_BITS: words[i] = bits; break;
        case RANDOM_INDICES: words[i] = bits % n; break;
        }
    }
    return words;
}

static void *add_buffer(kernel_instance *instance, size_t length, const void *contents)
{
    tbc_buffer *buffer = instance->buffers[instance->buffer_count++] = bench_buffer(instance->rig, length, contents);
    return (void *)(uintptr_t)tbc_buffer_gpu_address(buffer);
}

kernel_instance kernel_instance_make(bench_rig *rig, const kernel_kind *kind, uint32_t n)
{
    const kernel_problem problem = kind->problem(n);
    kernel_instance instance = {rig, kind, problem, .job.parameters = problem.parameters};
    uint64_t seed = 1;
    void *inputs[2] = {0};
    for (size_t i = 0; i < TBC_COUNT(inputs) && problem.inputs[i].length; i++) {
        inputs[i] = filled(problem.inputs[i], n, &seed);
        instance.job.inputs[i] = add_buffer(&instance, problem.inputs[i].length, inputs[i]);
    }
    instance.initial = filled(problem.out, n, &seed);
    instance.job.out = add_buffer(&instance, problem.out.length, instance.initial);

    instance.expected = memcpy(bench_allocate(problem.out.length), instance.initial, problem.out.length);
    const kernel_job on_host = {{inputs[0], inputs[1]}, instance.expected, problem.parameters};
    bench_threads(bench_usable_cores(), problem.plain_c, &on_host, problem.parts, 1);
    free(inputs[0]);
    free(inputs[1]);
    return instance;
}

void kernel_instance_free(kernel_instance *instance)
{
    for (size_t i = 0; i < instance->buffer_count; i++)
        tbc_buffer_release(instance->buffers[i]);
    free(instance->initial);
    free(instance->expected);
}

void kernel_instance_reset(void *instance)
{
    const kernel_instance *self = instance;
    bench_write(self->buffers[self->buffer_count - 1], self->initial);
}

static size_t count_distant_floats(const float *got, const float *want, size_t count, float tolerance)
{
    float largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = TBC_MAX(largest, fabsf(want[i]));
    size_t distant = 0;
    for (size_t i = 0; i < count; i++)
        distant += !(fabsf(got[i] - want[i]) <= tolerance * largest);
    return distant;
}

static size_t count_wrong(const kernel_problem *problem, const void *got, const void *want)
{
    const size_t words = problem->out.length / sizeof(uint32_t);
    size_t wrong = 0;
    switch (problem->values) {
    case CLOSE_FLOATS: return count_distant_floats(got, want, words, problem->tolerance);
    case EXACT_WORDS:
        for (size_t i = 0; i < words; i++)
            wrong += ((const uint32_t *)got)[i] != ((const uint32_t *)want)[i];
        break;
    case CLOSE_BYTES:
        for (size_t i = 0; i < problem->out.length; i++)
            wrong += abs(((const uint8_t *)got)[i] - ((const uint8_t *)want)[i]) > 1;
        break;
    }
    return wrong;
}

bool kernel_instance_check(void *instance)
{
    const kernel_instance *self = instance;
    const size_t words = self->problem.out.length / sizeof(uint32_t);
    void *got = bench_allocate(self->problem.out.length);
    bench_read(self->buffers[self->buffer_count - 1], got);
    const size_t wrong = count_wrong(&self->problem, got, self->expected);
    free(got);
    const bool right = (double)wrong <= self->problem.share_allowed * (double)words;
    if (!right)
        bench_note("%s: %zu values differ from those of plain C", self->kind->name, wrong);
    return right;
}
