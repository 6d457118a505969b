// Pixel formats as kernels see them. The rest of the table is public.
#ifndef TBC_FORMAT_PIXEL_FORMAT_H
#define TBC_FORMAT_PIXEL_FORMAT_H

#include "format/texture_abi.h"
#include "tombac/pixel_format.h"

uint32_t tbc_pixel_format_layout(tbc_pixel_format format); // A TBC_LAYOUT, or 0 for an unknown format.

#endif
