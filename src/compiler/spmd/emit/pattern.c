// The words that a family of lanes touches are covered by register-sized chunks. A load may read what lies between two
// of its words, as that is the same object, but nothing before the first or after the last.
#include <stdlib.h>

#include "base/numbers.h"
#include "compiler/spmd/emit/access.h"

typedef struct element {
    unsigned family;
    int64_t index; // In words from the family's base plus the first word's place.
    int owner;     // word * 32 + lane
} element;

typedef struct chunk {
    unsigned family;
    int64_t index;
} chunk;

struct tbc_pattern {
    unsigned width; // Words in a register.
    int item_of[TBC_MOST_WORDS *
                TBC_LANES]; // By owner. Owners of one place share an item, or for stores the last has it.
    int item_count;
    TBC_LIST(chunk) chunks;
    tbc_registers contents; // Of each chunk.
};

static int compare_elements(const void *left, const void *right)
{
    const element *a = left, *b = right;
    if (a->family != b->family)
        return a->family < b->family ? -1 : 1;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    return a->owner % TBC_LANES - b->owner % TBC_LANES;
}

// Leaves one element for each place; its position is its item.
static void number_items(tbc_pattern *pattern, element *elements, size_t count, bool is_store)
{
    qsort(elements, count, sizeof *elements, compare_elements);
    for (size_t i = 0; i < count; i++) {
        element *last = pattern->item_count ? &elements[pattern->item_count - 1] : NULL;
        if (!last || last->family != elements[i].family || last->index != elements[i].index)
            last = &elements[pattern->item_count++];
        else if (is_store)
            pattern->item_of[last->owner] = -1;
        *last = elements[i];
        pattern->item_of[last->owner] = pattern->item_count - 1;
    }
}

// Covers some elements from `first` on, within the family that is elements [start, end). Returns the first one left.
static int add_chunk(tbc_pattern *pattern, const element *elements, int start, int first, int end, bool allows_holes)
{
    int64_t lowest = elements[start].index, highest = elements[end - 1].index, index = elements[first].index;
    int last = first;
    while (last + 1 < end && elements[last + 1].index < index + pattern->width &&
           (allows_holes || elements[last + 1].index == elements[last].index + 1))
        last++;
    int64_t needed = elements[last].index - index + 1, room = allows_holes ? highest - lowest + 1 : needed;
    tbc_register content = {.count = 1};
    while (content.count < needed && 2 * content.count <= room)
        content.count *= 2;
    index = TBC_MIN(index, highest + 1 - content.count);
    for (unsigned i = 0; i < content.count; i++)
        content.items[i] = first < end && elements[first].index == index + i ? first++ : -1;
    TBC_PUSH(pattern->chunks, (chunk){elements[start].family, index});
    TBC_PUSH(pattern->contents, content);
    return first;
}

tbc_pattern *tbc_plan_pattern(const tbc_emitter *e, const tbc_access *access, const tbc_kinship *kinship,
                              uint32_t lanes)
{
    tbc_pattern *pattern = TBC_NEW(tbc_pattern, 1);
    pattern->width = TBC_MIN(e->isa->vector_bytes / access->unit, TBC_LANES);
    element *elements = TBC_NEW(element, access->count * TBC_LANES);
    size_t count = 0;
    for (int owner = 0; owner < (int)access->count * TBC_LANES; owner++) {
        unsigned lane = owner % TBC_LANES;
        int64_t place = kinship->offsets[lane] + access->places[owner / TBC_LANES] - access->places[0];
        pattern->item_of[owner] = -1;
        if (place % access->unit)
            return NULL;
        if (lanes >> lane & 1)
            elements[count++] = (element){kinship->eldest[lane], place / access->unit, owner};
    }
    number_items(pattern, elements, count, access->is_store);

    bool is_scattered = tbc_family_count(kinship) > TBC_MOST_ROWS;
    bool allows_holes = !access->is_store || (e->isa->vector_bytes == 64 && !is_scattered);
    for (int start = 0, end = 0; start < pattern->item_count; start = end) {
        while (end < pattern->item_count && elements[end].family == elements[start].family)
            end++;
        for (int first = start; first < end;)
            first = add_chunk(pattern, elements, start, first, end, allows_holes);
    }
    size_t dense = access->count * TBC_LANES / pattern->width;
    size_t most = is_scattered ? count * access->unit / 16 : TBC_MAX(TBC_MAX(8 * access->count, 2 * dense), 16);
    return count && pattern->chunks.count <= most ? pattern : NULL;
}

// The lanes' side, as registers: by lanes first, since neighbouring lanes are neighbours in memory.
static tbc_registers lane_registers(tbc_emitter *e, const tbc_access *access, const tbc_pattern *pattern)
{
    tbc_registers registers = {0};
    for (unsigned first = 0; first < TBC_LANES; first += pattern->width) {
        for (unsigned word = 0; word < access->count; word++) {
            tbc_register part = {.count = pattern->width};
            for (unsigned i = 0; i < part.count; i++)
                part.items[i] = pattern->item_of[word * TBC_LANES + first + i];
            if (access->is_store)
                part.value = tbc_slice(e, access->words[word], first, part.count);
            TBC_PUSH(registers, part);
        }
    }
    return registers;
}

static void store_chunk(tbc_emitter *e, const tbc_register *content, LLVMValueRef pointer)
{
    LLVMValueRef present[TBC_LANES];
    bool has_holes = false;
    for (unsigned i = 0; i < content->count; i++) {
        present[i] = tbc_i1(content->items[i] >= 0);
        has_holes |= content->items[i] < 0;
    }
    if (has_holes)
        tbc_store_masked(e, content->value, pointer, LLVMConstVector(present, content->count));
    else
        tbc_build_store(e->b, content->value, pointer, 1);
}

void tbc_access_pattern(tbc_emitter *e, tbc_access *access, const tbc_pattern *pattern, const LLVMValueRef *bases)
{
    tbc_registers lanes = lane_registers(e, access, pattern);
    if (access->is_store)
        tbc_route(e, lanes, pattern->contents, pattern->width, pattern->item_count);
    for (size_t i = 0; i < pattern->chunks.count; i++) {
        const chunk *at = &pattern->chunks.items[i];
        tbc_register *content = &pattern->contents.items[i];
        LLVMValueRef pointer = tbc_build_offset(e->b, bases[at->family], access->places[0] + at->index * access->unit);
        if (access->is_store) {
            store_chunk(e, content, pointer);
            continue;
        }
        content->value =
            tbc_build_load(e->b, LLVMVectorType(LLVMIntType(8 * access->unit), content->count), pointer, 1);
        if (access->is_invariant)
            tbc_set_invariant(content->value);
    }
    if (access->is_store)
        return;
    tbc_route(e, pattern->contents, lanes, pattern->width, pattern->item_count);
    for (unsigned word = 0; word < access->count; word++) {
        LLVMValueRef parts[TBC_LANES];
        for (unsigned i = 0; i < TBC_LANES / pattern->width; i++)
            parts[i] = lanes.items[i * access->count + word].value;
        access->words[word] = tbc_concatenate(e, parts, TBC_LANES / pattern->width);
    }
}
