// What a dispatch may write, as far as its bindings tell.
#include "cuda/gpu.h"
#include "format/reflection.h"

typedef struct range {
    uint64_t start, end;
    bool written;
} range;

static bool holds_pointer(const tbc_type *type)
{
    if (type->kind == TBC_TYPE_POINTER || (type->kind == TBC_TYPE_ARRAY && holds_pointer(type->element)))
        return true;
    for (size_t i = 0; i < type->member_count; i++)
        if (holds_pointer(type->members[i]->type))
            return true;
    return false;
}

// Finds the ranges of the buffers in use. Fails if pointers in them may lead elsewhere.
static bool find_ranges(const tbc_dispatch *dispatch, range *ranges, size_t *count)
{
    const tbc_reflection *reflection = dispatch->pipeline->function->reflection;
    for (size_t i = 0; i < reflection->argument_count; i++) {
        const tbc_argument *argument = reflection->arguments[i];
        bool written = argument->access & TBC_ACCESS_WRITE;
        if (!argument->used || argument->kind != TBC_ARGUMENT_BUFFER)
            continue;
        if (holds_pointer(argument->type) || *count + argument->slot_count > TBC_BUFFER_SLOTS)
            return false;
        uint32_t word = tbc_argument_word(reflection, i);
        for (uint32_t slot = 0; slot < argument->slot_count; slot++, word += 2) {
            const uint64_t *words = dispatch->block->words + word;
            if (!tbc_cuda_is_inline(dispatch, word))
                ranges[(*count)++] = (range){words[0], words[0] + words[1], written};
        }
    }
    return true;
}

static bool clashes(range one, const range *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if ((one.written || others[i].written) && one.start < others[i].end && others[i].start < one.end)
            return true;
    return false;
}

bool tbc_cuda_is_inline(const tbc_dispatch *dispatch, uint32_t word)
{
    for (unsigned i = 0; i < dispatch->inline_count; i++)
        if (dispatch->inline_words[i] == word)
            return true;
    return false;
}

bool tbc_cuda_buffers_are_disjoint(const tbc_dispatch *dispatch)
{
    range ranges[TBC_BUFFER_SLOTS];
    size_t count = 0;
    bool disjoint = find_ranges(dispatch, ranges, &count);
    for (size_t i = 1; disjoint && i < count; i++)
        disjoint = !clashes(ranges[i], ranges, i);
    return disjoint;
}

bool tbc_cuda_may_write(const tbc_dispatch *dispatch, cu_address address, size_t size)
{
    range ranges[TBC_BUFFER_SLOTS];
    size_t count = 0;
    return !find_ranges(dispatch, ranges, &count) || clashes((range){address, address + size, false}, ranges, count);
}
