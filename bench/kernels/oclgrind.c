// Oclgrind with --data-races, on one thread. It takes seconds, so it runs once and that time stands for every turn. The
// time is the processor's, which other work on the machine does not add to.
#include <stdlib.h>
#include <time.h>

#include "harness/opencl.h"
#include "harness/programs.h"
#include "kernels/peers.h"

typedef struct simulation {
    bench_opencl cl;
    cl_kernel kernel;
    const kernel_problem *problem;
    double seconds;
} simulation;

static double run(void *state, size_t repeats)
{
    simulation *s = state;
    if (s->seconds == 0) {
        const tbc_size threads = s->problem->threads, group = s->problem->group_size;
        const clock_t start = clock();
        if (s->cl.EnqueueNDRangeKernel(s->cl.queue, s->kernel, 2, NULL, (size_t[]){threads.width, threads.height},
                                       (size_t[]){group.width, group.height}, 0, NULL, NULL) ||
            s->cl.Finish(s->cl.queue))
            return -1;
        s->seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    }
    return s->seconds * (double)repeats;
}

void kernel_enter_oclgrind(bench_race *race, kernel_instance *instance)
{
    static simulation s;
    setenv("OCLGRIND_DATA_RACES", "1", 1);
    setenv("OCLGRIND_NUM_THREADS", "1", 1);
    if (!bench_oclgrind_open(&s.cl)) {
        bench_note("Oclgrind is not installed, so that peer is skipped");
        return;
    }
    cl_program program = bench_opencl_build(&s.cl, bench_source_path("kernels/kernels.cl").text, "");
    s.kernel = program ? s.cl.CreateKernel(program, instance->kind->name, NULL) : NULL;
    if (!s.kernel)
        return;
    cl_mem memories[TBC_COUNT(instance->buffers)];
    kernel_bind_opencl(&s.cl, instance, &s.kernel, 1, memories);
    s.problem = &instance->problem;
    bench_enter(race, "oclgrind", run, &s, "%s", "--data-races");
}
