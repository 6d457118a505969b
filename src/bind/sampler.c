// Samplers in the language's words: "linear,repeat", or in full "mag_filter::linear,s_address::repeat,lod_max(4)".
#include <string.h>

#include "base/names.h"
#include "base/numbers.h"
#include "bind/bindings.h"

typedef enum setting {
    MIN_FILTER,
    MAG_FILTER,
    MIP_FILTER,
    S,
    T,
    R,
    BORDER,
    COMPARE,
    COORDINATES,
    SETTING_COUNT
} setting;

// A value's number is its index, as in sampler.h.
typedef struct scope {
    const char *name;
    setting first, last;
    const char *const *values;
} scope;

static const char *const filters[] = {"nearest", "linear", NULL};
static const char *const mip_filters[] = {"none", "nearest", "linear", NULL};
static const char *const addresses[] = {"clamp_to_edge", "mirror_clamp_to_edge", "repeat", "mirrored_repeat",
                                        "clamp_to_zero", "clamp_to_border",      NULL};
static const char *const borders[] = {"transparent_black", "opaque_black", "opaque_white", NULL};
static const char *const comparisons[] = {"",        "never",     "less",          "equal",  "less_equal",
                                          "greater", "not_equal", "greater_equal", "always", NULL};
static const char *const coordinates[] = {"normalized", "pixel", NULL};

// A word alone belongs to the first scope that has it.
static const scope scopes[] = {
    {"filter", MIN_FILTER, MAG_FILTER, filters},
    {"address", S, R, addresses},
    {"coord", COORDINATES, COORDINATES, coordinates},
    {"border_color", BORDER, BORDER, borders},
    {"compare_func", COMPARE, COMPARE, comparisons},
    {"mip_filter", MIP_FILTER, MIP_FILTER, mip_filters},
    {"min_filter", MIN_FILTER, MIN_FILTER, filters},
    {"mag_filter", MAG_FILTER, MAG_FILTER, filters},
    {"s_address", S, S, addresses},
    {"t_address", T, T, addresses},
    {"r_address", R, R, addresses},
};
enum { UNQUALIFIED_SCOPES = 5 };

static bool parse_word(const char *word, int settings[SETTING_COUNT], const char *label, tbc_error **err)
{
    const char *colons = strstr(word, "::"), *value = colons ? colons + 2 : word;
    tbc_names names = {.wanted = word};
    for (size_t i = 0; i < (colons ? TBC_COUNT(scopes) : UNQUALIFIED_SCOPES); i++) {
        const scope *in = &scopes[i];
        bool in_scope =
            !colons || (strncmp(word, in->name, strlen(in->name)) == 0 && word + strlen(in->name) == colons);
        for (int number = !*in->values[0]; in->values[number]; number++) {
            if (in_scope && strcmp(value, in->values[number]) == 0) {
                for (setting each = in->first; each <= in->last; each++)
                    settings[each] = number;
                tbc_names_free(&names);
                return true;
            }
            tbc_text full = {0};
            tbc_text_format(&full, "%s::%s", in->name, in->values[number]);
            tbc_names_offer(&names, colons ? tbc_text_string(&full) : in->values[number]);
            tbc_text_free(&full);
        }
    }
    return tbc_fail_names(err, TBC_ERROR_INVALID_ARGUMENT, &names, "'%s': '%s' is not a word for a sampler", label,
                          word);
}

// Whether the word is `name(number)`.
static bool parse_call(const char *word, const char *name, tbc_number number, void *out)
{
    long double value;
    const char *rest = word + strlen(name) + 1;
    return strncmp(word, name, strlen(name)) == 0 && rest[-1] == '(' && tbc_number_parse(&rest, &value) &&
           strcmp(rest, ")") == 0 && tbc_number_store(number, out, value);
}

bool tbc_sampler_parse(const char *text, tbc_sampler_desc *desc, tbc_error **err)
{
    int settings[SETTING_COUNT] = {0};
    while (*(text += strspn(text, ", "))) {
        char word[64] = {0};
        size_t length = strcspn(text, ", ");
        memcpy(word, text, TBC_MIN(length, sizeof word - 1));
        text += length;
        if (parse_call(word, "lod_max", TBC_SCALAR_FLOAT, &desc->lod_max))
            desc->has_lod_max = true;
        else if (!parse_call(word, "lod_min", TBC_SCALAR_FLOAT, &desc->lod_min) &&
                 !parse_call(word, "max_anisotropy", TBC_SCALAR_UINT, &desc->max_anisotropy) &&
                 !parse_word(word, settings, desc->label, err))
            return false;
    }
    desc->min_filter = (tbc_filter)settings[MIN_FILTER];
    desc->mag_filter = (tbc_filter)settings[MAG_FILTER];
    desc->mip_filter = (tbc_mip_filter)settings[MIP_FILTER];
    desc->address_s = (tbc_address_mode)settings[S];
    desc->address_t = (tbc_address_mode)settings[T];
    desc->address_r = (tbc_address_mode)settings[R];
    desc->border_color = (tbc_border_color)settings[BORDER];
    desc->compare = (tbc_compare)settings[COMPARE];
    desc->pixel_coordinates = settings[COORDINATES];
    return true;
}
