// The primitives on checked arrays, for one another.
#ifndef TBC_PARALLEL_STEPS_H
#define TBC_PARALLEL_STEPS_H

#include "parallel/call.h"

// Zeroed, an exclusive sum of integers.
typedef struct tbc_scan_kind {
    uint32_t options, flip;
    bool inclusive;
} tbc_scan_kind;

void tbc_scan_step(tbc_call *call, tbc_scan_kind kind, tbc_count count, tbc_extent input, tbc_extent output,
                   tbc_extent total);

typedef struct tbc_selection {
    uint32_t options;
    tbc_count count;
    tbc_extent weights, indices, records, source_records, work_set;
    tbc_select_parameters parameters;
} tbc_selection;

void tbc_compact_step(tbc_call *call, tbc_selection *selection);
void tbc_finish_append_step(tbc_call *call, tbc_extent counter, tbc_work_parameters work, tbc_extent work_set);

// The capacity that the caller gave; or else how many items fit after `place`, if it is there; or else `unlimited`.
size_t tbc_capacity_of(size_t given, tbc_buffer_ref place, size_t item_size, size_t unlimited);
tbc_work_parameters tbc_work_of(size_t capacity, uint32_t items_per_group, uint32_t vertices_per_item);

typedef struct tbc_pairs {
    tbc_extent keys, values;
} tbc_pairs;

// Takes three scratch arrays, or five where `sorted` lacks keys or is `given`.
void tbc_sort_step(tbc_call *call, tbc_scalar type, uint32_t key_bits, tbc_count count, tbc_pairs given,
                   tbc_pairs sorted);

// Whether a volume is finite and has no negative size. `caller` names the function in the error.
bool tbc_volume_check(tbc_command_buffer *commands, const char *caller, const tbc_volume *volume);

#endif
