// The twelve problems, each with its answer in plain C.
#include <math.h>

#include "kernels/problem.h"

enum { TILE = 16, GROUP = 256, BODIES_IN_PART = 32, SOFTMAX_COLUMNS = 1024, BYTES_FOR_THREAD = 16, ESCAPE_LIMIT = 256 };

static kernel_problem row_of_floats(uint32_t n, bench_work *plain_c)
{
    return (kernel_problem){
        .parameters = {.n = n},
        .inputs = {{n * sizeof(float), RANDOM_FLOATS}},
        .out = {n * sizeof(float), POISON},
        .threads = {n, 1, 1},
        .group_size = {GROUP, 1, 1},
        .plain_c = plain_c,
        .parts = n / GROUP,
        .values = CLOSE_FLOATS,
        .tolerance = 1e-5F,
    };
}

static kernel_problem square_of_floats(uint32_t n, bench_work *plain_c)
{
    kernel_problem problem = row_of_floats(n * n, plain_c);
    problem.parameters.n = problem.parts = n;
    problem.threads = (tbc_size){n, n, 1};
    problem.group_size = (tbc_size){TILE, TILE, 1};
    return problem;
}

static void saxpy(const void *state, uint32_t begin, uint32_t end)
{
    const kernel_job *job = state;
    const float *x = job->inputs[0];
    float *y = job->out;
    for (uint32_t i = begin * GROUP; i < end * GROUP; i++)
        y[i] += job->parameters.scale * x[i];
}

static kernel_problem saxpy_problem(uint32_t n)
{
    kernel_problem problem = row_of_floats(n, saxpy);
    problem.parameters.scale = 1.5F;
    problem.out.fill = RANDOM_FLOATS;
    problem.any_group_size = true;
    return problem;
}

static void stencil(const void *state, uint32_t begin, uint32_t end)
{
    const kernel_job *job = state;
    const uint32_t n = job->parameters.n;
    const float *in = job->inputs[0];
    float *out = job->out;
    for (uint32_t i = begin * n; i < end * n; i++) {
        const bool edge = i % n == 0 || i / n == 0 || i % n == n - 1 || i / n == n - 1;
        out[i] = edge ? in[i] : 0.2F * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
    }
}

static kernel_problem stencil_problem(uint32_t n)
{
    kernel_problem problem = square_of_floats(n, stencil);
    problem.any_group_size = true;
    return problem;
}

static uint32_t escape_count(float cx, float cy)
{
    uint32_t count = 0;
    for (float x = 0, y = 0; count < ESCAPE_LIMIT && x * x + y * y <= 4; count++) {
        const float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    return count;
}

static void mandelbrot(const void *state, uint32_t begin, uint32_t end)
{
    const kernel_job *job = state;
    const uint32_t n = job->parameters.n;
    const float step = 2.5F / (float)n;
    uint32_t *counts = job->out;
    for (uint32_t y = begin; y < end; y++)
        for (uint32_t x = 0; x < n; x++)
            counts[y * n + x] = escape_count((float)x * step - 2, (float)y * step - 1.25F);
}

static kernel_problem mandelbrot_problem(uint32_t n)
{
    kernel_problem problem = square_of_floats(n, mandelbrot);
    problem.inputs[0].length = 0;
    problem.any_group_size = true;
    problem.values = EXACT_WORDS;
    problem.share_allowed = 0.01;
    return problem;
}

static void nbody(const void *state, uint32_t begin, uint32_t end)
{
    const kernel_job *job = state;
    const float(*bodies)[4] = job->inputs[0];
    float(*out)[4] = job->out;
    for (uint32_t i = begin * BODIES_IN_PART; i < end * BODIES_IN_PART; i++) {
        float x = 0, y = 0, z = 0;
        for (uint32_t j = 0; j < job->parameters.n; j++) {
            const float dx = bodies[j][0] - bodies[i][0], dy = bodies[j][1] - bodies[i][1];
            const float dz = bodies[j][2] - bodies[i][2], square = dx * dx + dy * dy + dz * dz + 0.01F;
            const float pull = bodies[j][3] / (square * sqrtf(square));
            x += dx * pull, y += dy * pull, z += dz * pull;
        }
        out[i][0] = x, out[i][1] = y, out[i][2] = z, out[i][3] = 0;
    }
}

static kernel_problem nbody_problem(uint32_t n)
{
    kernel_problem problem = row_of_floats(n, nbody);
    problem.inputs[0].length = problem.out.length = n * sizeof(float[4]);
    problem.any_group_size = true;
    problem.parts = n / BODIES_IN_PART;
    problem.tolerance = 1e-4F;
    return problem;
}

static void matmul(const void *state, uint32_t begin, uint32_t end)
{
    const kernel_job *job = state;
    const size_t n = job->parameters.n;
    const float *a = job->inputs[0], *b = job->inputs[1];
    float *c = job->out;
    for (size_t y = begin * TILE; y < end * TILE; y++)
        for (size_t k = 0; k < n; k++)
            for (size_t x = 0; x < n; x++)
                c[y * n + x] = (k ? c[y * n + x] : 0) + a[y * n + k] * b[k * n + x];
}

static kernel_problem matmul_problem(uint32_t n)
{
    kernel_problem problem = square_of_floats(n, matmul);
    problem.inputs[1] = problem.inputs[0];
    problem.parts = n / TILE;
    return problem;
}

static void reduction(const void *state, uint32_t begin, uint32_t end)
{
    const kernel_job *job = state;
    const float *in = job->inputs[0];
    float *sums = job->out;
    for (uint32_t i = begin * GROUP; i < end * GROUP; i++)
        sums[i / GROUP] = (i % GROUP ? sums[i / GROUP] : 0) + in[i];
}

static kernel_problem reduction_problem(uint32_t n)
{
    kernel_problem problem = row_of_floats(n, reduction);
    problem.out.length /= GROUP;
    return problem;
}

static void scan(const void *state, uint32_t begin, uint32_t end)
{
    const kernel_job *job = state;
    const uint32_t *in = job->inputs[0];
    uint32_t *out = job->out;
    for (uint32_t i = begin * GROUP; i < end * GROUP; i++)
        out[i] = (i % GROUP ? out[i - 1] : 0) + in[i];
}

static kernel_problem scan_problem(uint32_t n)
{
    kernel_problem problem = row_of_floats(n, scan);
    problem.inputs[0].fill = RANDOM_BITS;
    problem.values = EXACT_WORDS;
    return problem;
}

static void softmax(const void *state, uint32_t begin, uint32_t end)
{
    const kernel_job *job = state;
    const float(*in)[SOFTMAX_COLUMNS] = job->inputs[0];
    float(*out)[SOFTMAX_COLUMNS] = job->out;
    for (uint32_t row = begin; row < end; row++) {
        double sum = 0;
        for (uint32_t i = 0; i < SOFTMAX_COLUMNS; i++)
            sum += out[row][i] = expf(in[row][i]);
        for (uint32_t i = 0; i < SOFTMAX_COLUMNS; i++)
            out[row][i] /= (float)sum;
    }
}

static kernel_problem softmax_problem(uint32_t rows)
{
    kernel_problem problem = row_of_floats(rows * SOFTMAX_COLUMNS, softmax);
    problem.parameters.n = SOFTMAX_COLUMNS;
    problem.threads.width = rows * GROUP;
    problem.parts = rows;
    return problem;
}

// One part does it all.
static void histogram(const void *state, uint32_t begin, uint32_t end)
{
    const kernel_job *job = state;
    const uint8_t *bytes = job->inputs[0];
    uint32_t *bins = job->out;
    for (uint32_t i = begin * job->parameters.n; i < end * job->parameters.n; i++)
        bins[bytes[i]]++;
}

static kernel_problem histogram_problem(uint32_t n)
{
    kernel_problem problem = row_of_floats(n, histogram);
    problem.inputs[0] = (kernel_array){n, RANDOM_BITS};
    problem.out = (kernel_array){GROUP * sizeof(uint32_t), ZEROS};
    problem.threads.width = n / BYTES_FOR_THREAD;
    problem.parts = 1;
    problem.values = EXACT_WORDS;
    return problem;
}

static void transpose(const void *state, uint32_t begin, uint32_t end)
{
    const kernel_job *job = state;
    const uint32_t n = job->parameters.n, *in = job->inputs[0];
    uint32_t *out = job->out;
    for (uint32_t i = begin * n; i < end * n; i++)
        out[i] = in[i % n * n + i / n];
}

static kernel_problem transpose_problem(uint32_t n)
{
    kernel_problem problem = square_of_floats(n, transpose);
    problem.values = EXACT_WORDS;
    return problem;
}

static int clamped(int value, int limit)
{
    return TBC_MIN(TBC_MAX(value, 0), limit - 1);
}

static void filter(const void *state, uint32_t begin, uint32_t end)
{
    const kernel_job *job = state;
    const int n = (int)job->parameters.n;
    const uint8_t(*source)[4] = job->inputs[0];
    uint8_t(*result)[4] = job->out;
    for (int i = (int)begin * n; i < (int)end * n; i++) {
        for (int channel = 0; channel < 4; channel++) {
            int sum = 8;
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++)
                    sum += source[clamped(i / n + dy, n) * n + clamped(i % n + dx, n)][channel] << (!dx + !dy);
            result[i][channel] = (uint8_t)(sum / 16);
        }
    }
}

static kernel_problem filter_problem(uint32_t n)
{
    kernel_problem problem = square_of_floats(n, filter);
    problem.inputs[0].fill = RANDOM_BITS;
    problem.any_group_size = problem.textures = true;
    problem.values = CLOSE_BYTES;
    return problem;
}

static void gather(const void *state, uint32_t begin, uint32_t end)
{
    const kernel_job *job = state;
    const uint32_t *table = job->inputs[0], *indices = job->inputs[1];
    uint32_t *out = job->out;
    for (uint32_t i = begin * GROUP; i < end * GROUP; i++)
        out[i] = table[indices[i]];
}

static kernel_problem gather_problem(uint32_t n)
{
    kernel_problem problem = row_of_floats(n, gather);
    problem.inputs[1] = (kernel_array){n * sizeof(uint32_t), RANDOM_INDICES};
    problem.any_group_size = true;
    problem.values = EXACT_WORDS;
    return problem;
}

const kernel_kind kernel_kinds[KERNEL_KIND_COUNT] = {
    {"saxpy", saxpy_problem, 1 << 16, 1 << 25, .has_ispc = true},
    {"stencil", stencil_problem, 256, 6144, .has_ispc = true},
    {"mandelbrot", mandelbrot_problem, 256, 4096, .scaling_n = 1024, .has_ispc = true},
    {"nbody", nbody_problem, 1024, 1 << 16, .scaling_n = 8192, .has_ispc = true},
    {"matmul", matmul_problem, 192, 2048, .has_ispc = true},
    {"reduction", reduction_problem, 1 << 17, 1 << 25, .has_ispc = true},
    {"scan", scan_problem, 1 << 16, 1 << 25, .has_ispc = false},
    {"softmax", softmax_problem, 64, 1 << 15, .has_ispc = false},
    {"histogram", histogram_problem, 1 << 17, 1 << 26, .has_ispc = false},
    {"transpose", transpose_problem, 240, 6144, .has_ispc = false},
    {"filter", filter_problem, 256, 4096, .has_ispc = false},
    {"gather", gather_problem, 1 << 15, 1 << 24, .has_ispc = false},
};
