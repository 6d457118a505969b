// The one list of back ends.
#include "runtime/devices.h"

#include "base/numbers.h"

const tbc_backend *tbc_backend_at(size_t index)
{
    static const tbc_backend *const backends[] = {&tbc_cpu_backend, &tbc_cuda_backend};
    return index < TBC_COUNT(backends) ? backends[index] : NULL;
}
