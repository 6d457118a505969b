// Which machine code a dispatch gets on the CPU.
#ifndef TBC_CPU_VARIANT_H
#define TBC_CPU_VARIANT_H

#include "format/reflection.h"
#include "format/variant.h"

// Adds to `variant`, which has its target and states. May cut the block's grid into other threadgroups, where the
// kernel cannot tell. An indirect block has only its `group_size` yet.
void tbc_cpu_choose_variant(const tbc_kernel_traits *traits, unsigned threads, tbc_kernel_block *block,
                            tbc_variant *variant);

bool tbc_cpu_buffers_are_small(const tbc_reflection *reflection, const tbc_kernel_block *block);

#endif
