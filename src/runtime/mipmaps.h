// Mipmaps are made by ordinary dispatches of the kernels in mipmaps.metal.
#ifndef TBC_RUNTIME_MIPMAPS_H
#define TBC_RUNTIME_MIPMAPS_H

#include "runtime/command_buffer.h"

bool tbc_mipmaps_encode(tbc_encoder *encoder, tbc_texture *texture, tbc_error **err);

#endif
