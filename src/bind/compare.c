// Comparing two arrays by value.
#include <math.h>
#include <string.h>

#include "bind/array.h"

typedef struct difference {
    size_t count, index; // `index` and the rest describe the worst.
    long double error, got, want;
    tbc_number got_number, want_number;
    const char *field;
} difference;

static long double allowed_error(const tbc_tolerance *given, bool floating, long double want)
{
    double relative = given && given->relative >= 0 ? given->relative : floating ? 1e-5 : 0;
    double absolute = given && given->absolute >= 0 ? given->absolute : floating ? 1e-6 : 0;
    return absolute + relative * fabsl(want);
}

static difference find_difference(const tbc_values *got, const tbc_values *want, const tbc_tolerance *given)
{
    difference worst = {0};
    tbc_cursor left = {.layout = &got->layout, .item = got->block.bytes};
    tbc_cursor right = {.layout = &want->layout, .item = want->block.bytes};
    for (size_t i = 0, count = tbc_values_count(got); i < count; i++) {
        tbc_number got_number = tbc_cursor_number(&left), want_number = tbc_cursor_number(&right);
        long double a = tbc_number_load(got_number, tbc_cursor_bytes(&left));
        long double b = tbc_number_load(want_number, tbc_cursor_bytes(&right));
        bool finite = isfinite(a) && isfinite(b);
        long double error = finite ? fabsl(a - b) : a == b || (isnan(a) && isnan(b)) ? 0 : INFINITY;
        if (error > (finite ? allowed_error(given, tbc_numbers[got_number].floating, b) : 0)) {
            if (error > worst.error)
                worst = (difference){worst.count, i,          error,       a,
                                     b,           got_number, want_number, got->layout.runs[left.run].field};
            worst.count++;
        }
        tbc_cursor_advance(&left, 1);
        tbc_cursor_advance(&right, 1);
    }
    return worst;
}

static void describe_position(const tbc_values *values, const difference *worst, tbc_text *out)
{
    size_t item = worst->index / values->layout.value_count, step = tbc_shape_count(&values->shape);
    tbc_text_add(out, "[");
    for (size_t i = 0; i < values->shape.rank; i++) {
        step /= values->shape.axes[i];
        tbc_text_format(out, "%s%zu", i ? ", " : "", item / step % values->shape.axes[i]);
    }
    tbc_text_format(out, "]%s%s", *worst->field ? "." : "", worst->field);
}

static bool compare(const tbc_values *got, const tbc_values *want, const tbc_tolerance *tolerance, tbc_error **err)
{
    size_t count = tbc_values_count(got);
    if (count != tbc_values_count(want))
        return tbc_fail(err, TBC_ERROR_MISMATCH, "there are %zu values, but %zu are expected", count,
                        tbc_values_count(want));
    if (got->dtype && want->dtype && strcmp(got->dtype, want->dtype) == 0 && got->block.bytes && want->block.bytes &&
        memcmp(got->block.bytes, want->block.bytes, got->block.size) == 0)
        return true;
    difference worst = find_difference(got, want, tolerance);
    if (!worst.count)
        return true;
    tbc_text position = {0};
    describe_position(got, &worst, &position);
    tbc_fail(err, TBC_ERROR_MISMATCH, "%zu of %zu values differ; the worst, at %s, is %s where %s is expected",
             worst.count, count, tbc_text_string(&position), tbc_number_format(worst.got_number, worst.got).text,
             tbc_number_format(worst.want_number, worst.want).text);
    tbc_text_free(&position);
    return false;
}

bool tbc_array_compare(const tbc_array *got, const tbc_array *want, const tbc_tolerance *tolerance, tbc_error **err)
{
    tbc_arena arena = {0};
    tbc_values left = {0}, right = {0};
    bool ok = tbc_values_open(&left, got, &arena, err) && tbc_values_open(&right, want, &arena, err) &&
              compare(&left, &right, tolerance, err);
    tbc_block_free(&left.block);
    tbc_block_free(&right.block);
    tbc_arena_free(&arena);
    return ok;
}
