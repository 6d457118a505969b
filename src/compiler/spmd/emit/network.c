// Halve the outputs; for each half, pack what it needs into as few registers as will hold it; repeat. A transposition
// of n registers so takes n log n shuffles, where building each output by itself would take n².
#include <string.h>

#include "compiler/spmd/emit/access.h"

typedef struct router {
    tbc_emitter *e;
    unsigned width;
    int *wanted_in; // By item: the last round that wanted it.
    int round;
} router;

static bool is_wanted(const router *r, int item)
{
    return item >= 0 && r->wanted_in[item] == r->round;
}

static unsigned wanted_count(const router *r, const tbc_register *from)
{
    unsigned count = 0;
    for (unsigned i = 0; i < from->count; i++)
        count += is_wanted(r, from->items[i]);
    return count;
}

// Small registers stay small for as long as they can, since joining those is cheap.
static tbc_register shuffled(const router *r, const tbc_register *a, const tbc_register *b, tbc_register result)
{
    unsigned size = b && b->count > a->count ? b->count : a->count;
    int picks[TBC_LANES];
    for (unsigned i = 0; i < result.count; i++) {
        picks[i] = -1;
        for (unsigned k = 0; k < size && result.items[i] >= 0; k++) {
            if (k < a->count && a->items[k] == result.items[i])
                picks[i] = (int)k;
            if (b && k < b->count && b->items[k] == result.items[i])
                picks[i] = (int)(size + k);
        }
    }
    LLVMValueRef left = tbc_slice(r->e, a->value, 0, size);
    result.value = tbc_shuffle(r->e, left, b ? tbc_slice(r->e, b->value, 0, size) : NULL, picks, result.count);
    return result;
}

static tbc_register merged(const router *r, const tbc_register *a, const tbc_register *b)
{
    tbc_register result = {.count = 1};
    memset(result.items, -1, sizeof result.items);
    unsigned count = 0;
    for (const tbc_register *from = a; from; from = from == a ? b : NULL)
        for (unsigned i = 0; i < from->count; i++)
            if (is_wanted(r, from->items[i]))
                result.items[count++] = from->items[i];
    while (result.count < count)
        result.count *= 2;
    return shuffled(r, a, b, result);
}

static tbc_registers packed(const router *r, tbc_registers inputs, size_t enough)
{
    tbc_registers useful = {0};
    TBC_EACH (input, inputs)
        if (wanted_count(r, input))
            TBC_PUSH(useful, *input);
    for (size_t before = 0; useful.count != before && useful.count > enough;) {
        before = useful.count;
        useful.count = 0;
        for (size_t i = 0; i < before; i++) {
            tbc_register *a = &useful.items[i];
            bool fits = i + 1 < before && wanted_count(r, a) + wanted_count(r, a + 1) <= r->width;
            useful.items[useful.count++] = fits ? merged(r, a, a + 1) : *a;
            i += fits;
        }
    }
    return useful;
}

static void route(router *r, tbc_registers inputs, tbc_register *outputs, size_t count)
{
    r->round++;
    for (size_t i = 0; i < count; i++)
        for (unsigned k = 0; k < outputs[i].count; k++)
            if (outputs[i].items[k] >= 0)
                r->wanted_in[outputs[i].items[k]] = r->round;
    tbc_registers useful = packed(r, inputs, 2);
    if (count > 1) {
        route(r, useful, outputs, count / 2);
        route(r, useful, outputs + count / 2, count - count / 2);
    } else if (useful.count) {
        *outputs = shuffled(r, &useful.items[0], useful.count > 1 ? &useful.items[1] : NULL, *outputs);
    }
}

void tbc_route(tbc_emitter *e, tbc_registers inputs, tbc_registers outputs, unsigned width, int item_count)
{
    router r = {e, width, TBC_NEW(int, item_count), 0};
    LLVMTypeRef element = LLVMGetElementType(LLVMTypeOf(inputs.items[0].value));
    TBC_EACH (output, outputs)
        output->value = LLVMConstNull(LLVMVectorType(element, output->count));
    route(&r, inputs, outputs.items, outputs.count);
}
