// PoCL's counterpart of one `tombac run`: tombac-bench-pocl SOURCE RESULT. With no arguments, it only looks for PoCL.
#include "base/file.h"
#include "compile/small.h"
#include "harness/opencl.h"

int main(int argc, char **argv)
{
    bench_opencl cl;
    if (!bench_opencl_open(&cl, 0))
        return 1;
    if (argc != 3)
        return argc != 1;
    cl_kernel kernel = cl.CreateKernel(bench_opencl_build(&cl, argv[1], ""), "saxpy", NULL);

    float values[SMALL_COUNT];
    for (int i = 0; i < SMALL_COUNT; i++)
        values[i] = (float)i;
    cl_mem x = cl.CreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    cl_mem y = cl.CreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    return cl.SetKernelArg(kernel, 0, sizeof x, &x) || cl.SetKernelArg(kernel, 1, sizeof y, &y) ||
           cl.SetKernelArg(kernel, 2, sizeof(float), &(float){SMALL_SCALE}) ||
           cl.EnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, &(size_t){SMALL_COUNT}, NULL, 0, NULL, NULL) ||
           cl.EnqueueReadBuffer(cl.queue, y, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL) ||
           !tbc_file_replace(argv[2], values, sizeof values, NULL);
}
