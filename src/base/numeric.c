#include "base/numeric.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const tbc_number_info tbc_numbers[TBC_NUMBER_COUNT] = {
    [TBC_NUMBER_OPAQUE] = {"void", "|V1", "void", 1, 8, false, 0, UINT8_MAX},
    [TBC_SCALAR_BOOL] = {"bool", "|b1", "bool", 1, 1, false, 0, 1},
    [TBC_SCALAR_CHAR] = {"int8", "|i1", "char", 1, 7, false, INT8_MIN, INT8_MAX},
    [TBC_SCALAR_UCHAR] = {"uint8", "|u1", "uchar", 1, 8, false, 0, UINT8_MAX},
    [TBC_SCALAR_SHORT] = {"int16", "<i2", "short", 2, 15, false, INT16_MIN, INT16_MAX},
    [TBC_SCALAR_USHORT] = {"uint16", "<u2", "ushort", 2, 16, false, 0, UINT16_MAX},
    [TBC_SCALAR_INT] = {"int32", "<i4", "int", 4, 31, false, INT32_MIN, INT32_MAX},
    [TBC_SCALAR_UINT] = {"uint32", "<u4", "uint", 4, 32, false, 0, UINT32_MAX},
    [TBC_SCALAR_LONG] = {"int64", "<i8", "long", 8, 63, false, INT64_MIN, INT64_MAX},
    [TBC_SCALAR_ULONG] = {"uint64", "<u8", "ulong", 8, 64, false, 0, UINT64_MAX},
    [TBC_SCALAR_HALF] = {"float16", "<f2", "half", 2, 11, true, 0, 0},
    [TBC_SCALAR_BFLOAT] = {"bfloat16", "bfloat16", "bfloat", 2, 8, true, 0, 0},
    [TBC_SCALAR_FLOAT] = {"float32", "<f4", "float", 4, FLT_MANT_DIG, true, 0, 0},
    [TBC_NUMBER_DOUBLE] = {"float64", "<f8", "double", 8, DBL_MANT_DIG, true, 0, 0},
    [TBC_NUMBER_LONG_DOUBLE] = {"float128", "<f16", "long double", sizeof(long double), LDBL_MANT_DIG, true, 0, 0},
};

tbc_number tbc_number_of_dtype(const char *dtype)
{
    for (tbc_number number = 0; dtype && number < TBC_NUMBER_COUNT; number++)
        if (strcmp(dtype, tbc_numbers[number].dtype) == 0)
            return number;
    return TBC_NUMBER_OPAQUE;
}

#define PLAIN_NUMBERS(X)                                                                                               \
    X(TBC_SCALAR_CHAR, int8_t)                                                                                         \
    X(TBC_SCALAR_UCHAR, uint8_t)                                                                                       \
    X(TBC_SCALAR_SHORT, int16_t)                                                                                       \
    X(TBC_SCALAR_USHORT, uint16_t)                                                                                     \
    X(TBC_SCALAR_INT, int32_t)                                                                                         \
    X(TBC_SCALAR_UINT, uint32_t)                                                                                       \
    X(TBC_SCALAR_LONG, int64_t)                                                                                        \
    X(TBC_SCALAR_ULONG, uint64_t)                                                                                      \
    X(TBC_SCALAR_HALF, _Float16)                                                                                       \
    X(TBC_SCALAR_FLOAT, float)                                                                                         \
    X(TBC_NUMBER_DOUBLE, double)                                                                                       \
    X(TBC_NUMBER_LONG_DOUBLE, long double)

static float from_bfloat(const void *bytes)
{
    uint16_t halves[2] = {0};
    memcpy(&halves[1], bytes, sizeof halves[1]);
    float value;
    memcpy(&value, halves, sizeof value);
    return value;
}

static void to_bfloat(void *bytes, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint16_t rounded = isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    memcpy(bytes, &rounded, sizeof rounded);
}

long double tbc_number_load(tbc_number number, const void *bytes)
{
    switch (number) {
#define X(id, type)                                                                                                    \
    case id: {                                                                                                         \
        type value;                                                                                                    \
        memcpy(&value, bytes, sizeof value);                                                                           \
        return value;                                                                                                  \
    }
        PLAIN_NUMBERS(X)
#undef X
    case TBC_SCALAR_BFLOAT: return from_bfloat(bytes);
    case TBC_SCALAR_BOOL: return *(const uint8_t *)bytes != 0;
    default: return *(const uint8_t *)bytes;
    }
}

bool tbc_number_store(tbc_number number, void *bytes, long double value)
{
    const tbc_number_info *info = &tbc_numbers[number];
    if (!info->floating && !(value >= info->lowest && value <= info->highest))
        return false;
    switch (number) {
#define X(id, type)                                                                                                    \
    case id: {                                                                                                         \
        type stored = (type)value;                                                                                     \
        memcpy(bytes, &stored, sizeof stored);                                                                         \
        return info->floating || stored == value;                                                                      \
    }
        PLAIN_NUMBERS(X)
#undef X
    case TBC_SCALAR_BFLOAT: to_bfloat(bytes, (float)value); return true;
    default: *(uint8_t *)bytes = (uint8_t)value; return *(uint8_t *)bytes == value;
    }
}

// NumPy's default dtype makes this the commonest conversion by far.
static void narrow_doubles(char *to, const char *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double wide;
        memcpy(&wide, from + i * sizeof wide, sizeof wide);
        float narrow = (float)wide;
        memcpy(to + i * sizeof narrow, &narrow, sizeof narrow);
    }
}

size_t tbc_number_convert(tbc_number to_number, void *to, tbc_number from_number, const void *from, size_t count)
{
    size_t to_size = tbc_numbers[to_number].size, from_size = tbc_numbers[from_number].size;
    if (to_number == from_number) {
        memcpy(to, from, count * to_size);
    } else if (to_number == TBC_SCALAR_FLOAT && from_number == TBC_NUMBER_DOUBLE) {
        narrow_doubles(to, from, count);
    } else {
        for (size_t i = 0; i < count; i++) {
            long double value = tbc_number_load(from_number, (const char *)from + i * from_size);
            if (!tbc_number_store(to_number, (char *)to + i * to_size, value))
                return i;
        }
    }
    return count;
}

static locale_t plain_locale;

static void make_plain_locale(void)
{
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); // Cannot fail: the C library keeps this one.
}

static locale_t get_plain_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_plain_locale);
    return plain_locale;
}

bool tbc_number_parse(const char **text, long double *value)
{
    const char *start = *text + strspn(*text, " ");
    static const char *const truths[] = {"false", "true"};
    for (int truth = 0; truth < 2; truth++) {
        if (strncasecmp(start, truths[truth], strlen(truths[truth])) == 0) {
            *value = truth;
            *text = start + strlen(truths[truth]);
            return true;
        }
    }
    char *end;
    *value = strtold_l(start, &end, get_plain_locale());
    if (end == start)
        return false;
    bool has_suffix = *end && strchr("fhu", *end); // As a literal is written in Metal.
    *text = end + has_suffix;
    return true;
}

bool tbc_number_parse_size(const char **text, size_t *value)
{
    long double parsed;
    if ((*text)[0] == '0' && (*text)[1] == 'x') { // In a size, "0x4" is an empty grid and not hexadecimal.
        *value = 0;
        ++*text;
        return true;
    }
    return **text >= '0' && **text <= '9' && tbc_number_parse(text, &parsed) &&
           tbc_number_store(TBC_SCALAR_ULONG, value, parsed);
}

tbc_number_text tbc_number_format(tbc_number number, long double value)
{
    tbc_number_text out;
    locale_t previous = uselocale(get_plain_locale());
    if (value == truncl(value) && fabsl(value) <= UINT64_MAX) {
        snprintf(out.text, sizeof out.text, "%.0Lf", value);
    } else {
        long double narrowed;
        for (int digits = 1; digits <= LDBL_DECIMAL_DIG; digits++) {
            snprintf(out.text, sizeof out.text, "%.*Lg", digits, value);
            if (tbc_number_store(number, &narrowed, strtold(out.text, NULL)) &&
                tbc_number_load(number, &narrowed) == value)
                break;
        }
    }
    uselocale(previous);
    return out;
}
