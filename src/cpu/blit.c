#include "cpu/blit.h"

#include <emmintrin.h>
#include <string.h>

#include "base/numbers.h"

enum {
    PIECE = 64 * 1024,
    LINE = 64,
    STREAMING_BYTES = 32 << 20, // A copy this large would only flush the caches, so it goes past them.
};

static const double SECONDS_PER_BYTE = 5e-11;

static const tbc_copy *area_of(const tbc_command *command)
{
    return command->kind == TBC_COMMAND_FILL ? &command->fill.area : &command->copy;
}

static char *byte_at(const tbc_copy *area, const tbc_copy_side *side, uint64_t run, size_t offset)
{
    return tbc_pointer(tbc_copy_run_address(area, side, run) + offset);
}

// The C library makes the same choice, but from the size of each call, and we give it only pieces.
static void copy_streaming(char *to, const char *from, size_t size)
{
    size_t done = TBC_MIN(size, -(uintptr_t)to % LINE);
    memcpy(to, from, done);
    for (; done + LINE <= size; done += LINE)
        for (size_t i = done; i < done + LINE; i += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i *)(from + i)));
    memcpy(to + done, from + done, size - done);
    _mm_sfence();
}

static void run_pieces(const void *argument, uint64_t first, uint64_t end, void *unused)
{
    (void)unused;
    const tbc_command *command = argument;
    const tbc_copy *area = area_of(command);
    uint64_t per_run = tbc_divide_up(area->bytes, PIECE);
    while (first < end) {
        uint64_t run = first / per_run, pieces = TBC_MIN(end - first, per_run - first % per_run);
        size_t offset = first % per_run * PIECE, size = TBC_MIN(pieces * PIECE, area->bytes - offset);
        char *to = byte_at(area, &area->destination, run, offset);
        if (command->kind == TBC_COMMAND_FILL)
            memset(to, command->fill.value, size);
        else if (command->timing.bytes >= STREAMING_BYTES && size >= PIECE / 16)
            copy_streaming(to, byte_at(area, &area->source, run, offset), size);
        else
            memcpy(to, byte_at(area, &area->source, run, offset), size);
        first += pieces;
    }
}

tbc_job tbc_blit_job(const tbc_command *command)
{
    const tbc_copy *area = area_of(command);
    return (tbc_job){
        .run = run_pieces,
        .argument = command,
        .count = tbc_divide_up(area->bytes, PIECE) * area->rows * area->slices,
        .item_cost = (double)TBC_MIN(area->bytes, PIECE) * SECONDS_PER_BYTE,
    };
}

void tbc_blit_copy_now(const tbc_copy *copy)
{
    for (size_t run = 0; run < copy->rows * copy->slices; run++)
        memmove(byte_at(copy, &copy->destination, run, 0), byte_at(copy, &copy->source, run, 0), copy->bytes);
}
