// A pipeline's machine code. See also tbc_pipeline_code in backend.h.
#ifndef TBC_RUNTIME_VARIANTS_H
#define TBC_RUNTIME_VARIANTS_H

#include <string.h>

#include "runtime/objects.h"

static inline tbc_variant tbc_variant_generic(const tbc_device *device)
{
    tbc_variant variant = {0};
    memcpy(variant.target, device->target, sizeof variant.target);
    return variant;
}

void tbc_pipeline_unload(tbc_compute_pipeline *pipeline);

#endif
