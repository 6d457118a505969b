// The weights of a Gaussian blur.
#ifndef TBC_PARALLEL_BLUR_PLAN_H
#define TBC_PARALLEL_BLUR_PLAN_H

#include "parallel/call.h"

typedef struct tbc_blur_shape {
    double sigma;
    double cutoff; // How many sigmas count.
    uint32_t width, height;
    tbc_edge edge;
} tbc_blur_shape;

// Fills in the weights at distances 0 to `radius`. The last also stands for all beyond it.
void tbc_blur_weights(const tbc_blur_shape *shape, uint32_t radius, float *weights);
double tbc_blur_radius(const tbc_blur_shape *shape);

// The tables of blur_columns.
typedef struct tbc_column_filter {
    uint32_t height, block_rows, most_taps;
    tbc_extent blocks, weights;
} tbc_column_filter;

// For a wide blur: to the few rows, along them, and back.
typedef struct tbc_blur_plan {
    tbc_object object;
    tbc_blur_shape shape;
    tbc_column_filter down, up;
    uint32_t radius;
    tbc_extent across;
} tbc_blur_plan;

// The command buffer keeps it, and the queue remembers the last. NULL after an error.
const tbc_blur_plan *tbc_blur_plan_for(tbc_call *call, const tbc_blur_shape *shape);

#endif
