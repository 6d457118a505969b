// The first six kernels of kernels.metal. Those with barriers are cut at them by hand, into one loop over the
// threadgroup for each region. Each function does parts `begin` to `end - 1`, as the plain C of its name does.

struct Job {
    const float *uniform first;
    const float *uniform second;
    float *uniform out;
    unsigned int n;
    float scale;
};

#define TILE 16
#define GROUP 256
#define KERNEL(name) export void name(const uniform Job *uniform job, uniform int begin, uniform int end)

KERNEL(saxpy)
{
    const uniform float *uniform x = job->first;
    uniform float *uniform y = job->out;
    const uniform float scale = job->scale;
    foreach (i = begin * GROUP ... end * GROUP)
        y[i] = scale * x[i] + y[i];
}

KERNEL(stencil)
{
    const uniform int n = job->n;
    for (uniform int y = begin; y < end; y++) {
        const uniform float *uniform row = job->first + y * n;
        const uniform float *uniform above = row - n;
        const uniform float *uniform below = row + n;
        uniform float *uniform out = job->out + y * n;
        foreach (x = 0 ... n) {
            if ((x == 0) | (y == 0) | (x == n - 1) | (y == n - 1))
                out[x] = row[x];
            else
                out[x] = 0.2f * (row[x] + row[x - 1] + row[x + 1] + above[x] + below[x]);
        }
    }
}

KERNEL(mandelbrot)
{
    const uniform int n = job->n;
    uniform int *uniform counts = (uniform int *uniform)job->out;
    foreach (row = begin ... end, column = 0 ... n) {
        const float cx = column * (2.5f / n) - 2.0f, cy = row * (2.5f / n) - 1.25f;
        float x = 0, y = 0;
        int count;
        for (count = 0; count < 256; count++) {
            if (x * x + y * y > 4.0f)
                break;
            const float next_x = x * x - y * y + cx, next_y = 2.0f * x * y + cy;
            unmasked {
                x = next_x;
                y = next_y;
            }
        }
        counts[row * n + column] = count;
    }
}

KERNEL(nbody)
{
    const uniform float *uniform bodies = job->first;
    uniform float *uniform out = job->out;
    const uniform int n = job->n;
    foreach (i = begin * 32 ... end * 32) {
        const float px = bodies[4 * i], py = bodies[4 * i + 1], pz = bodies[4 * i + 2];
        float x = 0, y = 0, z = 0;
        for (const uniform float *uniform other = bodies; other < bodies + 4 * n; other += 4) {
            const float dx = other[0] - px, dy = other[1] - py, dz = other[2] - pz;
            const float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
            const float pull = other[3] * inverse * inverse * inverse;
            x += dx * pull, y += dy * pull, z += dz * pull;
        }
        out[4 * i] = x, out[4 * i + 1] = y, out[4 * i + 2] = z, out[4 * i + 3] = 0;
    }
}

static inline void multiply_tiles(const uniform float a[], const uniform float b[], uniform float c[], uniform int n)
{
    uniform float a_tile[TILE][TILE], b_tile[TILE][TILE], sums[TILE][TILE];
    for (uniform int y = 0; y < TILE; y++)
        foreach (x = 0 ... TILE)
            sums[y][x] = 0;
    for (uniform int t = 0; t < n; t += TILE) {
        for (uniform int y = 0; y < TILE; y++) {
            foreach (x = 0 ... TILE) {
                a_tile[y][x] = a[y * n + t + x];
                b_tile[y][x] = b[(t + y) * n + x];
            }
        }
        for (uniform int y = 0; y < TILE; y++) {
            foreach (x = 0 ... TILE) {
                float sum = sums[y][x];
                for (uniform int k = 0; k < TILE; k++)
                    sum += a_tile[y][k] * b_tile[k][x];
                sums[y][x] = sum;
            }
        }
    }
    for (uniform int y = 0; y < TILE; y++)
        foreach (x = 0 ... TILE)
            c[y * n + x] = sums[y][x];
}

KERNEL(matmul)
{
    const uniform int n = job->n;
    for (uniform int y = begin * TILE; y < end * TILE; y += TILE)
        for (uniform int x = 0; x < n; x += TILE)
            multiply_tiles(job->first + y * n, job->second + x, job->out + y * n + x, n);
}

#define HALVE(stride) foreach (i = 0 ... stride) partial[i] += partial[i + stride];

KERNEL(reduction)
{
    for (uniform int group = begin; group < end; group++) {
        const uniform float *uniform values = job->first + group * GROUP;
        uniform float partial[GROUP];
        foreach (i = 0 ... GROUP)
            partial[i] = values[i];
        HALVE(128) HALVE(64) HALVE(32) HALVE(16) HALVE(8) HALVE(4) HALVE(2) HALVE(1)
        job->out[group] = partial[0];
    }
}
