#include "bind/transfer.h"

#include <math.h>

#include "base/numbers.h"

unsigned char *tbc_cursor_bytes(const tbc_cursor *cursor)
{
    const tbc_run *run = &cursor->layout->runs[cursor->run];
    return cursor->item + run->offset + cursor->done * tbc_numbers[run->number].size;
}

static size_t cursor_available(const tbc_cursor *cursor)
{
    return tbc_layout_is_dense(cursor->layout) ? SIZE_MAX : cursor->layout->runs[cursor->run].count - cursor->done;
}

void tbc_cursor_advance(tbc_cursor *cursor, size_t count)
{
    bool ends_run = count == cursor_available(cursor);
    cursor->done = ends_run ? 0 : cursor->done + count;
    if (ends_run && ++cursor->run == cursor->layout->run_count) {
        cursor->run = 0;
        cursor->item += cursor->layout->size;
    }
}

bool tbc_fail_misfit(tbc_error **err, const char *name, size_t index, tbc_number from, long double value, tbc_number to)
{
    const tbc_number_info *info = &tbc_numbers[to];
    return tbc_fail(err, TBC_ERROR_INVALID_ARGUMENT,
                    "'%s': the value %s (at index %zu) does not fit %s, which holds whole numbers from %.0Lf to %.0Lf",
                    name, tbc_number_format(from, value).text, index, info->metal_name, info->lowest, info->highest);
}

static long double lowest_in(const tbc_member *field)
{
    return tbc_numbers[field->type->scalar].lowest < 0 ? -ldexpl(1, (int)field->bit_width - 1) : 0;
}

static long double load_bit_field(const tbc_member *field, const unsigned char *bytes)
{
    long double value = 0;
    for (uint32_t i = 0, bit = field->bit_offset; i < field->bit_width; i++, bit++)
        if (bytes[bit / 8] >> bit % 8 & 1)
            value += i + 1 == field->bit_width && lowest_in(field) < 0 ? lowest_in(field) : ldexpl(1, (int)i);
    return value;
}

bool tbc_bit_field_store(const tbc_member *field, unsigned char *bytes, long double value, const char *name,
                         tbc_error **err)
{
    long double lowest = lowest_in(field), highest = lowest + ldexpl(1, (int)field->bit_width) - 1;
    if (!(value >= lowest && value <= highest && value == floorl(value)))
        return tbc_fail(
            err, TBC_ERROR_INVALID_ARGUMENT,
            "'%s': the value %s does not fit the bit-field '%s', which holds whole numbers from %.0Lf to %.0Lf", name,
            tbc_number_format(TBC_NUMBER_LONG_DOUBLE, value).text, field->name, lowest, highest);
    uint64_t bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    for (uint32_t bit = field->bit_offset; bit < field->bit_offset + field->bit_width; bit++, bits >>= 1)
        bytes[bit / 8] = (unsigned char)((bytes[bit / 8] & ~(1u << bit % 8)) | (bits & 1) << bit % 8);
    return true;
}

// One value, of which either end is a bit-field.
static bool transfer_bit_field(tbc_cursor *target, tbc_cursor *source, size_t index, const char *name, tbc_error **err)
{
    const tbc_run *to = &target->layout->runs[target->run], *from = &source->layout->runs[source->run];
    long double value = from->bit_field ? load_bit_field(from->bit_field, tbc_cursor_bytes(source))
                                        : tbc_number_load(from->number, tbc_cursor_bytes(source));
    bool ok = to->bit_field ? tbc_bit_field_store(to->bit_field, tbc_cursor_bytes(target), value, name, err)
                            : tbc_number_store(to->number, tbc_cursor_bytes(target), value) ||
                                  tbc_fail_misfit(err, name, index, from->number, value, to->number);
    tbc_cursor_advance(target, 1);
    tbc_cursor_advance(source, 1);
    return ok;
}

bool tbc_layout_transfer(void *to, const tbc_layout *to_layout, const void *from, const tbc_layout *from_layout,
                         size_t count, const char *name, tbc_error **err)
{
    tbc_cursor target = {.layout = to_layout, .item = to};
    tbc_cursor source = {.layout = from_layout, .item = (unsigned char *)from};
    for (size_t done = 0; done < count;) {
        if (to_layout->runs[target.run].bit_field || from_layout->runs[source.run].bit_field) {
            if (!transfer_bit_field(&target, &source, done++, name, err))
                return false;
            continue;
        }
        size_t room = cursor_available(&target), ready = cursor_available(&source);
        size_t step = TBC_MIN(count - done, TBC_MIN(room, ready));
        tbc_number to_number = tbc_cursor_number(&target), from_number = tbc_cursor_number(&source);
        size_t converted =
            tbc_number_convert(to_number, tbc_cursor_bytes(&target), from_number, tbc_cursor_bytes(&source), step);
        tbc_cursor_advance(&target, converted);
        tbc_cursor_advance(&source, converted);
        done += converted;
        if (converted < step)
            return tbc_fail_misfit(err, name, done, from_number,
                                   tbc_number_load(from_number, tbc_cursor_bytes(&source)), to_number);
    }
    return true;
}
