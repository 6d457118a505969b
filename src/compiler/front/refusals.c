// Sets aside the declarations that need a feature which Tombac lacks, and all that use them, so that the rest of the
// file still compiles.
#include "base/numbers.h"
#include "compiler/front/unit.h"

typedef struct feature {
    const char *name;
    const char *words; // Types, namespaces and address spaces.
    const char *attributes;
} feature;

static const feature features[] = {
    {"ray tracing",
     "raytracing ray_data intersector intersection_query acceleration_structure instance_acceleration_structure "
     "primitive_acceleration_structure intersection_function_table ray intersection_result intersection_params",
     "intersection"},
    {"mesh shading", "mesh mesh_grid_properties object_data", "mesh object payload"},
    {"imageblocks and tile shading", "imageblock imageblock_slice threadgroup_imageblock", "imageblock_data"},
    {"tessellation", "patch_control_point", "patch"},
    {"tensors and MetalPerformancePrimitives",
     "mpp tensor cooperative_tensor tensor_handle tensor_inline dextents extents", ""},
    {"function tables", "visible_function_table", ""},
    {"indirect command buffers",
     "command_buffer compute_command render_command compute_pipeline_state render_pipeline_state", ""},
};

static const feature *feature_of(const tbc_token *token, bool as_attribute)
{
    for (size_t i = 0; i < TBC_COUNT(features); i++)
        if (tbc_is_any(token, as_attribute ? features[i].attributes : features[i].words))
            return &features[i];
    return NULL;
}

tbc_diagnostic tbc_refusal(const tbc_token *token, const char *function)
{
    const feature *lacking = feature_of(token, false) ? feature_of(token, false) : feature_of(token, true);
    return tbc_diagnostic_at(
        token, TBC_SEVERITY_ERROR,
        tbc_format("'%s' uses '%s', but Tombac does not support %s; the file's other functions can "
                   "still be used",
                   function, token->word->text, lacking->name));
}

// Words such as `mesh` and `ray` are also what people call their own variables.
static bool names_feature(const tbc_unit *unit, tbc_token *token, const tbc_map *own_types)
{
    if (tbc_is(token - 1, "::") && tbc_is_any(token - 2, "metal raytracing"))
        return true;
    if (tbc_map_get(own_types, token->word) || tbc_declarations_named(unit, token->word)->count ||
        tbc_is_any(token - 1, ". ->"))
        return false;
    bool starts_type = token[1].kind == TBC_TOKEN_NAME || tbc_is(token + 1, "::") || tbc_is(token - 1, "namespace");
    const tbc_token *after =
        tbc_is(token + 1, "<") ? tbc_skip_angles(unit->outline, token + 1, unit->outline->tokens.end) : NULL;
    bool has_arguments = after && after->kind != TBC_TOKEN_NUMBER;
    return starts_type || has_arguments || strchr(token->word->text, '_');
}

static const tbc_token *feature_in(const tbc_unit *unit, tbc_span span, const tbc_map *words, const tbc_map *own_types)
{
    TBC_EACH_TOKEN (token, span) {
        if (tbc_opens_attributes(token)) {
            tbc_written_attributes attributes = {0};
            tbc_parse_attributes(token, &attributes);
            TBC_EACH (attribute, attributes)
                if (feature_of(attribute->name, true))
                    return attribute->name;
            token = token->partner;
        } else if (tbc_map_get(words, token->word) && names_feature(unit, token, own_types)) {
            return token;
        }
    }
    return NULL;
}

static const tbc_token *refusal_of_name(const tbc_unit *unit, const tbc_token *name)
{
    const tbc_token *cause = NULL;
    TBC_EACH (named, *tbc_declarations_named(unit, name->word)) {
        cause = tbc_map_get(&unit->refusals, *named);
        if (!cause && ((*named)->body || (*named)->class.body))
            return NULL;
    }
    return cause;
}

static const tbc_token *inherited_refusal(const tbc_unit *unit, tbc_span span)
{
    const tbc_token *cause = NULL;
    for (const tbc_token *token = span.first; !cause && token < span.end; token++)
        if (token->kind == TBC_TOKEN_NAME && !tbc_is_any(token - 1, ". ->") && !tbc_is(token, "operator"))
            cause = refusal_of_name(unit, token);
    return cause;
}

static bool refuse(tbc_unit *unit, tbc_declaration *declaration, const tbc_token *cause)
{
    if (!cause)
        return false;
    tbc_map_put(&unit->refusals, declaration, (void *)cause);
    TBC_EACH_TOKEN (token, declaration->span)
        token->refused = true;
    return true;
}

static tbc_map feature_words(void)
{
    tbc_map words = {0};
    for (size_t i = 0; i < TBC_COUNT(features); i++)
        for (const char *at = features[i].words; *at; at += strcspn(at, " "), at += *at == ' ')
            tbc_map_put(&words, tbc_intern(at, strcspn(at, " ")), (void *)&features[i]);
    return words;
}

static tbc_map own_names(const tbc_outline *outline)
{
    tbc_map names = {0};
    TBC_EACH (each, outline->all) {
        tbc_declaration *declaration = *each;
        const tbc_token *name = declaration->name ? declaration->name : declaration->class.name;
        if (name)
            tbc_map_put(&names, name->word, declaration);
        TBC_EACH (parameter, declaration->type_parameters)
            tbc_map_put(&names, (*parameter)->word, declaration);
        TBC_EACH (declarator, declaration->declarators)
            if (declarator->name &&
                (declaration->kind == TBC_DECLARE_ALIAS || strchr(declarator->name->word->text, '_')))
                tbc_map_put(&names, declarator->name->word, declaration);
    }
    return names;
}

void tbc_refuse_deferred_features(tbc_unit *unit)
{
    tbc_map words = feature_words(), own = own_names(unit->outline);
    bool spreading = false;
    TBC_EACH (declaration, unit->top_level)
        spreading |= refuse(unit, *declaration, feature_in(unit, (*declaration)->span, &words, &own));
    while (spreading) {
        spreading = false;
        TBC_EACH (declaration, unit->top_level)
            if (!(*declaration)->span.first->refused)
                spreading |= refuse(unit, *declaration, inherited_refusal(unit, (*declaration)->span));
    }
}
