// The kernels of kernels.metal, for PoCL. Some come in several forms, and the fastest counts as `pocl`:
//   NAME         as one would first write it. With Metal's group size, this is also `pocl-plain`.
//   NAME_tuned   shaped so that PoCL vectorises it. PoCL saves every address that lives across a barrier and then
//                gathers through it, so loops are unrolled and each region between barriers is a function of its own.
//   NAME_serial  PoCL has no sub-groups. Here their functions are loops in a few work-items, and elsewhere trees.

typedef struct {
    uint n;
    float scale;
} Parameters;

#define TILE 16
#define GROUP 256
#define IN(type) global const type *restrict
#define OUT(type) global type *restrict
#define REGION __attribute__((noinline))
#define X get_local_id(0)
#define Y get_local_id(1)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

#define FOUR(step, k) step(k) step(k + 1) step(k + 2) step(k + 3)
#define SIXTEEN(step, k) FOUR(step, k) FOUR(step, k + 4) FOUR(step, k + 8) FOUR(step, k + 12)
#define HALVING(step) step(128) step(64) step(32) step(16) step(8) step(4) step(2) step(1)

kernel void saxpy(IN(float) x, OUT(float) y, Parameters p)
{
    const size_t i = get_global_id(0);
    y[i] = p.scale * x[i] + y[i];
}

kernel void stencil(IN(float) in, OUT(float) out, Parameters p)
{
    const size_t x = get_global_id(0), y = get_global_id(1), i = y * p.n + x;
    if (x == 0 || y == 0 || x == p.n - 1 || y == p.n - 1)
        out[i] = in[i];
    else
        out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - p.n] + in[i + p.n]);
}

kernel void mandelbrot(OUT(uint) counts, Parameters p)
{
    const uint column = get_global_id(0), row = get_global_id(1);
    const float cx = column * (2.5f / p.n) - 2.0f, cy = row * (2.5f / p.n) - 1.25f;
    float x = 0, y = 0;
    uint count = 0;
    while (count < 256 && x * x + y * y <= 4.0f) {
        const float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
        count++;
    }
    counts[row * p.n + column] = count;
}

kernel void nbody(IN(float4) bodies, OUT(float4) accelerations, Parameters p)
{
    const float3 position = bodies[get_global_id(0)].xyz;
    float3 sum = 0;
    for (uint j = 0; j < p.n; j++) {
        const float4 other = bodies[j];
        const float3 d = other.xyz - position;
        const float inverse = native_rsqrt(dot(d, d) + 0.01f);
        sum += d * (other.w * inverse * inverse * inverse);
    }
    accelerations[get_global_id(0)] = (float4)(sum, 0.0f);
}

// Without vector types, which keep LLVM from vectorising the loop.
kernel void nbody_tuned(IN(float) bodies, OUT(float4) accelerations, Parameters p)
{
    global const float *own = bodies + 4 * get_global_id(0);
    float x = 0, y = 0, z = 0;
    for (global const float *other = bodies; other < bodies + 4 * p.n; other += 4) {
        const float dx = other[0] - own[0], dy = other[1] - own[1], dz = other[2] - own[2];
        const float inverse = native_rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
        const float pull = other[3] * inverse * inverse * inverse;
        x += dx * pull, y += dy * pull, z += dz * pull;
    }
    accelerations[get_global_id(0)] = (float4)(x, y, z, 0.0f);
}

kernel void matmul(IN(float) a, IN(float) b, OUT(float) c, Parameters p)
{
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    float sum = 0;
    for (uint t = 0; t < p.n; t += TILE) {
        a_tile[Y][X] = a[get_global_id(1) * p.n + t + X];
        b_tile[Y][X] = b[(t + Y) * p.n + get_global_id(0)];
        SYNC;
        for (uint k = 0; k < TILE; k++)
            sum += a_tile[Y][k] * b_tile[k][X];
        SYNC;
    }
    c[get_global_id(1) * p.n + get_global_id(0)] = sum;
}

REGION void load_tiles(local float *a_tile, local float *b_tile, IN(float) a, IN(float) b, uint n, uint t)
{
    a_tile[Y * TILE + X] = a[get_global_id(1) * n + t + X];
    b_tile[Y * TILE + X] = b[(t + Y) * n + get_global_id(0)];
}

#define PRODUCT(k) sum += a_tile[Y * TILE + k] * b_tile[(k) * TILE + X];
REGION float add_products(local float *a_tile, local float *b_tile, float sum)
{
    SIXTEEN(PRODUCT, 0)
    return sum;
}

kernel void matmul_tuned(IN(float) a, IN(float) b, OUT(float) c, Parameters p)
{
    local float a_tile[TILE * TILE], b_tile[TILE * TILE];
    float sum = 0;
    for (uint t = 0; t < p.n; t += TILE) {
        load_tiles(a_tile, b_tile, a, b, p.n, t);
        SYNC;
        sum = add_products(a_tile, b_tile, sum);
        SYNC;
    }
    c[get_global_id(1) * p.n + get_global_id(0)] = sum;
}

kernel void reduction(IN(float) in, OUT(float) sums, Parameters p)
{
    local float partial[GROUP];
    partial[X] = in[get_global_id(0)];
    SYNC;
    for (uint stride = GROUP / 2; stride > 0; stride >>= 1) {
        if (X < stride)
            partial[X] += partial[X + stride];
        SYNC;
    }
    if (X == 0)
        sums[get_group_id(0)] = partial[0];
}

REGION void put(local float *partial, float value)
{
    partial[X] = value;
}

REGION void add_halves(local float *partial, uint stride)
{
    if (X < stride)
        partial[X] += partial[X + stride];
}

REGION void max_halves(local float *partial, uint stride)
{
    if (X < stride)
        partial[X] = max(partial[X], partial[X + stride]);
}

REGION void save_sum(local float *partial, OUT(float) sums)
{
    if (X == 0)
        sums[get_group_id(0)] = partial[0];
}

#define ADD_HALVES(stride) add_halves(partial, stride), SYNC;
#define MAX_HALVES(stride) max_halves(partial, stride), SYNC;

kernel void reduction_tuned(IN(float) in, OUT(float) sums, Parameters p)
{
    local float partial[GROUP];
    put(partial, in[get_global_id(0)]);
    SYNC;
    HALVING(ADD_HALVES)
    save_sum(partial, sums);
}

kernel void scan(IN(uint) in, OUT(uint) out, Parameters p)
{
    local uint sums[GROUP];
    sums[X] = in[get_global_id(0)];
    for (uint distance = 1; distance < GROUP; distance <<= 1) {
        SYNC;
        const uint below = X >= distance ? sums[X - distance] : 0;
        SYNC;
        sums[X] += below;
    }
    out[get_global_id(0)] = sums[X];
}

REGION void scan_step(local uint *restrict from, local uint *restrict to, uint distance)
{
    to[X] = from[X] + from[X - distance];
}

REGION void save_scan(local uint *sums, local uint *before, OUT(uint) out)
{
    out[get_global_id(0)] = sums[X] + (before ? before[X / 32] : 0);
}

// Zeros lie before each array, for the first work-items to read.
#define SCAN_STEPS(distance)                                                                                           \
    scan_step(a + GROUP, b + GROUP, distance), SYNC, scan_step(b + GROUP, a + GROUP, 2 * distance), SYNC;

kernel void scan_tuned(IN(uint) in, OUT(uint) out, Parameters p)
{
    local uint a[2 * GROUP], b[2 * GROUP];
    a[X] = b[X] = 0;
    a[GROUP + X] = in[get_global_id(0)];
    SYNC;
    SCAN_STEPS(1) SCAN_STEPS(4) SCAN_STEPS(16) SCAN_STEPS(64)
    save_scan(a + GROUP, 0, out);
}

#define RUNNING_SUM(k) sums[32 * X + k] = (sum += sums[32 * X + k]);
REGION void scan_runs(local uint *sums)
{
    uint sum = 0;
    if (X < GROUP / 32) {
        SIXTEEN(RUNNING_SUM, 0) SIXTEEN(RUNNING_SUM, 16)
    }
}

#define RUNNING_TOTAL(k) before[k] = total, total += sums[32 * (k) + 31];
REGION void scan_totals(local uint *sums, local uint *before)
{
    uint total = 0;
    if (X == 0) {
        FOUR(RUNNING_TOTAL, 0) FOUR(RUNNING_TOTAL, 4)
    }
}

kernel void scan_serial(IN(uint) in, OUT(uint) out, Parameters p)
{
    local uint sums[GROUP], before[GROUP / 32];
    sums[X] = in[get_global_id(0)];
    SYNC;
    scan_runs(sums);
    SYNC;
    scan_totals(sums, before);
    SYNC;
    save_scan(sums, before, out);
}

kernel void softmax(IN(float) in, OUT(float) out, Parameters p)
{
    local float maxima[GROUP], sums[GROUP];
    const size_t first = get_group_id(0) * p.n + X, end = (get_group_id(0) + 1) * p.n;
    float largest = -FLT_MAX, sum = 0;
    for (size_t i = first; i < end; i += GROUP)
        largest = max(largest, in[i]);
    maxima[X] = largest;
    SYNC;
    for (uint stride = GROUP / 2; stride > 0; stride >>= 1)
        max_halves(maxima, stride), SYNC;
    for (size_t i = first; i < end; i += GROUP)
        sum += out[i] = native_exp(in[i] - maxima[0]);
    sums[X] = sum;
    SYNC;
    for (uint stride = GROUP / 2; stride > 0; stride >>= 1)
        add_halves(sums, stride), SYNC;
    for (size_t i = first; i < end; i += GROUP)
        out[i] *= 1.0f / sums[0];
}

// These know that a row has 4 * GROUP columns.
#define COLUMN(k) get_group_id(0) * 4 * GROUP + (k) * GROUP + X
#define LARGEST(k) largest = max(largest, in[COLUMN(k)]);
#define WEIGH(k) sum += out[COLUMN(k)] = native_exp(in[COLUMN(k)] - maxima[0]);
#define NORMALISE(k) out[COLUMN(k)] *= 1.0f / sums[0];

REGION void find_largest(IN(float) in, local float *maxima)
{
    float largest = -FLT_MAX;
    FOUR(LARGEST, 0)
    maxima[X] = largest;
}

REGION void weigh(IN(float) in, OUT(float) out, local float *restrict maxima, local float *restrict sums)
{
    float sum = 0;
    FOUR(WEIGH, 0)
    sums[X] = sum;
}

REGION void normalise(OUT(float) out, local float *sums)
{
    FOUR(NORMALISE, 0)
}

REGION void fold_serially(local float *partial, bool adds)
{
    if (X == 0) {
        float result = partial[0];
        for (uint k = 1; k < GROUP; k++)
            result = adds ? result + partial[k] : max(result, partial[k]);
        partial[0] = result;
    }
}

#define SOFTMAX(name, fold_maxima, fold_sums)                                                                          \
    kernel void name(IN(float) in, OUT(float) out, Parameters p)                                                       \
    {                                                                                                                  \
        local float maxima[GROUP], sums[GROUP];                                                                        \
        local float *partial = maxima;                                                                                 \
        find_largest(in, maxima), SYNC;                                                                                \
        fold_maxima;                                                                                                   \
        partial = sums;                                                                                                \
        weigh(in, out, maxima, sums), SYNC;                                                                            \
        fold_sums;                                                                                                     \
        normalise(out, sums);                                                                                          \
    }
SOFTMAX(softmax_tuned, HALVING(MAX_HALVES), HALVING(ADD_HALVES))
SOFTMAX(softmax_serial, (fold_serially(partial, false), SYNC), (fold_serially(partial, true), SYNC))

kernel void histogram(IN(uchar) bytes, global uint *bins, Parameters p)
{
    local uint counts[GROUP];
    counts[X] = 0;
    SYNC;
    for (size_t i = get_global_id(0); i < p.n; i += get_global_size(0))
        atomic_inc(&counts[bytes[i]]);
    SYNC;
    atomic_add(&bins[X], counts[X]);
}

kernel void transpose(IN(float) in, OUT(float) out, Parameters p)
{
    local float tile[TILE][TILE + 1];
    tile[Y][X] = in[get_global_id(1) * p.n + get_global_id(0)];
    SYNC;
    out[(get_group_id(0) * TILE + Y) * p.n + get_group_id(1) * TILE + X] = tile[X][Y];
}

REGION void save_transposed(local float (*tile)[TILE + 1], OUT(float) out, uint n)
{
    out[(get_group_id(0) * TILE + Y) * n + get_group_id(1) * TILE + X] = tile[X][Y];
}

kernel void transpose_tuned(IN(float) in, OUT(float) out, Parameters p)
{
    local float tile[TILE][TILE + 1];
    tile[Y][X] = in[get_global_id(1) * p.n + get_global_id(0)];
    SYNC;
    save_transposed(tile, out, p.n);
}

// Plain buffers, which PoCL reads faster than it does images.
#define TEXEL(k)                                                                                                       \
    source[clamp(y + (k) / 3 - 1, 0, (int)p.n - 1) * p.n + clamp(x + (k) % 3 - 1, 0, (int)p.n - 1)]
#define WEIGHT(k) (((k) / 3 == 1 ? 0.5f : 0.25f) * ((k) % 3 == 1 ? 0.5f : 0.25f))

kernel void filter(IN(uchar4) source, OUT(uchar4) result, Parameters p)
{
    const int x = get_global_id(0), y = get_global_id(1);
    float4 sum = 0;
#pragma unroll
    for (int k = 0; k < 9; k++)
        sum += WEIGHT(k) * (convert_float4(TEXEL(k)) / 255.0f);
    result[y * p.n + x] = convert_uchar4(clamp(sum, 0.0f, 1.0f) * 255.0f + 0.5f);
}

kernel void gather(IN(float) table, IN(uint) indices, OUT(float) out, Parameters p)
{
    out[get_global_id(0)] = table[indices[get_global_id(0)]];
}
