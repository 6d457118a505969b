// Gives each input and output of the two functions its stage words.
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "format/reflection.h"
#include "render/program.h"

enum { MOST_LEAVES = 256, MOST_VARYINGS = 124, MOST_CLIP_DISTANCES = 8, NO_WORD = -1 };

// A parameter, result or member that is neither a struct nor a resource.
typedef struct leaf {
    const tbc_member *member;
    size_t parameter, offset;
    bool is_staged; // It lies in `[[stage_in]]`, or in a result.
} leaf;

typedef struct leaves {
    leaf items[MOST_LEAVES];
    size_t count;
} leaves;

typedef struct side {
    const tbc_function *function;
    leaves inputs, outputs;
    json_t *input_links, *output_links;
} side;

typedef struct linker {
    tbc_program *program;
    side vertex, fragment;
    uint32_t varying_count;
    bool out_of_memory;
    tbc_error **err;
} linker;

typedef struct builtin {
    const char *name;
    int word;
    uint32_t components;
} builtin;

// A pass has one layer, one viewport and one sample. What has no word is zero as an input, and ignored as an output.
static const builtin vertex_inputs[] = {
    {"vertex_id", TBC_WORD_VERTEX_ID, 1},
    {"instance_id", TBC_WORD_INSTANCE_ID, 1},
    {"base_vertex", TBC_WORD_BASE_VERTEX, 1},
    {"base_instance", TBC_WORD_BASE_INSTANCE, 1},
    {"amplification_count", TBC_WORD_ONE, 1},
    {"amplification_id", NO_WORD, 1},
    {0},
};
static const builtin vertex_outputs[] = {
    {"position", TBC_WORD_POSITION, 4}, {"point_size", TBC_WORD_POINT_SIZE, 1}, {0}};
static const builtin fragment_inputs[] = {
    {"position", TBC_WORD_POSITION, 4},
    {"front_facing", TBC_WORD_FRONT_FACING, 1},
    {"point_coord", TBC_WORD_POINT_COORD, 2},
    {"primitive_id", TBC_WORD_PRIMITIVE_ID, 1},
    {"barycentric_coord", TBC_WORD_BARYCENTRIC, 3},
    {"sample_mask", TBC_WORD_ONE, 1},
    {"amplification_count", TBC_WORD_ONE, 1},
    {"amplification_id", NO_WORD, 1},
    {"sample_id", NO_WORD, 1},
    {"render_target_array_index", NO_WORD, 1},
    {"viewport_array_index", NO_WORD, 1},
    {"point_size", NO_WORD, 1},
    {0},
};
static const builtin fragment_outputs[] = {
    {"depth", TBC_WORD_DEPTH, 1},
    {"stencil", TBC_WORD_STENCIL, 1},
    {"sample_mask", TBC_WORD_SAMPLE_MASK, 1},
    {0},
};
// The compiler supplies these, as it does in a kernel.
static const builtin lane_inputs[] = {
    {"thread_index_in_simdgroup", NO_WORD, 1},
    {"thread_index_in_quadgroup", NO_WORD, 1},
    {"threads_per_simdgroup", NO_WORD, 1},
    {"thread_execution_width", NO_WORD, 1},
    {0},
};

static bool has(const leaf *item, const char *attribute)
{
    return tbc_member_attribute(item->member, attribute) != NULL;
}

static const builtin *find_builtin(const builtin *list, const leaf *item)
{
    while (list->name && !has(item, list->name))
        list++;
    return list->name ? list : NULL;
}

static const tbc_type *core_of(const tbc_type *type)
{
    while (type->kind == TBC_TYPE_ARRAY)
        type = type->element;
    return type;
}

static size_t component_count(const tbc_type *type)
{
    return type->kind == TBC_TYPE_ARRAY ? type->count * component_count(type->element)
                                        : (size_t)type->rows * type->columns;
}

static size_t component_offset(const tbc_type *type, size_t component)
{
    if (type->kind != TBC_TYPE_ARRAY)
        return component / type->rows * (type->size / type->columns) +
               component % type->rows * tbc_scalar_size(type->scalar);
    size_t each = component_count(type->element);
    return component / each * type->element->size + component_offset(type->element, component % each);
}

static bool add_leaves(const linker *l, const side *of, leaves *list, leaf at)
{
    const tbc_attribute *condition = tbc_member_attribute(at.member, "function_constant");
    const tbc_type *type = at.member->type, *core = core_of(type);
    if ((condition && condition->has_value && !condition->value) || core->kind == TBC_TYPE_VOID ||
        core->kind == TBC_TYPE_POINTER || core->kind == TBC_TYPE_TEXTURE || core->kind == TBC_TYPE_SAMPLER)
        return true;
    if (type->kind == TBC_TYPE_STRUCT) {
        bool is_staged = at.is_staged || has(&at, "stage_in"), ok = true;
        for (size_t i = 0; ok && i < type->member_count; i++)
            ok = add_leaves(l, of, list,
                            (leaf){type->members[i], at.parameter, at.offset + type->members[i]->offset, is_staged});
        return ok;
    }
    if (!core->scalar || tbc_scalar_size(core->scalar) > sizeof(uint32_t) || core->scalar == TBC_SCALAR_BFLOAT)
        return tbc_program_fail(of->function, l->err, TBC_ERROR_UNSUPPORTED,
                                "'%s' has type %s, which cannot pass between stages", at.member->name, type->name);
    if (list->count == MOST_LEAVES)
        return tbc_program_fail(of->function, l->err, TBC_ERROR_LIMIT, "it has over %d inputs or outputs", MOST_LEAVES);
    list->items[list->count++] = at;
    return true;
}

static bool open_side(linker *l, side *of, const tbc_function *function, json_t **links)
{
    of->function = function;
    if (!function)
        return true;
    *links = json_pack("{s[] s[]}", "inputs", "outputs");
    of->input_links = json_object_get(*links, "inputs");
    of->output_links = json_object_get(*links, "outputs");
    const tbc_reflection *reflection = function->reflection;
    bool ok = add_leaves(l, of, &of->outputs, (leaf){reflection->result, 0, 0, true});
    for (size_t i = 0; ok && i < reflection->parameter_count; i++)
        ok = add_leaves(l, of, &of->inputs, (leaf){reflection->parameters[i], i, 0, false});
    return ok;
}

static void connect(linker *l, json_t *links, const leaf *item, uint32_t word)
{
    const tbc_type *type = item->member->type;
    for (size_t i = 0; i < component_count(type); i++, word++) {
        size_t offset = item->offset + component_offset(type, i);
        json_t *link = json_pack("[IIiI]", (json_int_t)item->parameter, (json_int_t)offset, core_of(type)->scalar,
                                 (json_int_t)word);
        l->out_of_memory |= json_array_append_new(links, link) != 0;
    }
}

static bool is_floating(const leaf *item)
{
    tbc_scalar scalar = core_of(item->member->type)->scalar;
    return scalar == TBC_SCALAR_FLOAT || scalar == TBC_SCALAR_HALF;
}

static bool is_linear(const leaf *item)
{
    return has(item, "center_no_perspective") || has(item, "centroid_no_perspective") ||
           has(item, "sample_no_perspective");
}

static bool connect_builtin(linker *l, const side *of, json_t *links, const leaf *item, const builtin *which)
{
    int word = which->word == TBC_WORD_BARYCENTRIC && is_linear(item) ? TBC_WORD_LINEAR_BARYCENTRIC : which->word;
    if (word == NO_WORD)
        return true;
    size_t count = component_count(item->member->type);
    bool floats = which->components > 1 || word == TBC_WORD_POINT_SIZE || word == TBC_WORD_DEPTH;
    if (floats != is_floating(item) || (which->word == TBC_WORD_BARYCENTRIC ? count > 3 : count != which->components))
        return tbc_program_fail(of->function, l->err, TBC_ERROR_INVALID_ARGUMENT,
                                "'%s' has type %s, but [[%s]] is %u %s%s", item->member->name, item->member->type->name,
                                which->name, which->components, floats ? "float" : "integer",
                                which->components > 1 ? "s" : "");
    connect(l, links, item, (uint32_t)word);
    return true;
}

static bool refuse(const linker *l, const side *of, const leaf *item, const char *role)
{
    const tbc_member *member = item->member;
    if (!member->attribute_count)
        return tbc_program_fail(of->function, l->err, TBC_ERROR_INVALID_ARGUMENT, "the %s '%s' needs an attribute",
                                role, member->name);
    return tbc_program_fail(of->function, l->err, TBC_ERROR_UNSUPPORTED, "[[%s]] on the %s '%s' is not supported",
                            member->attributes[0]->name, role, member->name);
}

static bool link_vertex_input(linker *l, const leaf *item)
{
    const tbc_attribute *attribute = tbc_member_attribute(item->member, "attribute");
    const builtin *which = find_builtin(vertex_inputs, item);
    if (which)
        return connect_builtin(l, &l->vertex, l->vertex.input_links, item, which);
    if (!attribute || !item->is_staged)
        return find_builtin(lane_inputs, item) || refuse(l, &l->vertex, item, "input");
    if (!tbc_program_use_attribute(l->program, item->member, attribute->value, l->err))
        return false;
    connect(l, l->vertex.input_links, item, TBC_WORD_ATTRIBUTES + 4 * (uint32_t)attribute->value);
    return true;
}

static bool link_vertex(linker *l)
{
    const side *vertex = &l->vertex;
    bool ok = true, has_position = false;
    for (size_t i = 0; ok && i < vertex->inputs.count; i++)
        ok = link_vertex_input(l, &vertex->inputs.items[i]);
    for (const leaf *item = vertex->outputs.items; ok && item < vertex->outputs.items + vertex->outputs.count; item++) {
        bool is_bare = item->member == vertex->function->reflection->result;
        const builtin *which = is_bare ? vertex_outputs : find_builtin(vertex_outputs, item);
        has_position |= which == vertex_outputs;
        if (which) {
            ok = connect_builtin(l, vertex, vertex->output_links, item, which);
        } else if (has(item, "clip_distance")) {
            connect(l, vertex->output_links, item, TBC_WORD_VARYINGS + l->varying_count);
            l->varying_count += (uint32_t)component_count(item->member->type);
        }
    }
    l->program->clip_distances = l->varying_count;
    l->program->desc.rasterization_disabled |= l->program->stands_alone && !has_position;
    return ok &&
           (l->varying_count <= MOST_CLIP_DISTANCES ||
            tbc_program_fail(vertex->function, l->err, TBC_ERROR_LIMIT, "it has %u clip distances; the limit is %d",
                             l->varying_count, MOST_CLIP_DISTANCES)) &&
           (has_position || l->program->desc.rasterization_disabled ||
            tbc_program_fail(vertex->function, l->err, TBC_ERROR_INVALID_ARGUMENT,
                             "it returns no [[position]]; add one, or disable rasterization"));
}

static bool link_fragment_input(linker *l, const leaf *item)
{
    const tbc_attribute *color = tbc_member_attribute(item->member, "color");
    const builtin *which = find_builtin(fragment_inputs, item);
    l->program->reads_primitive_id |= has(item, "primitive_id");
    if (which)
        return connect_builtin(l, &l->fragment, l->fragment.input_links, item, which);
    if (!color)
        return item->is_staged || find_builtin(lane_inputs, item) || refuse(l, &l->fragment, item, "input");
    if (!tbc_program_use_color(l->program, item->member, color->value, l->err))
        return false;
    if (!l->program->desc.colors[color->value].format)
        return tbc_program_fail(l->fragment.function, l->err, TBC_ERROR_INVALID_ARGUMENT,
                                "'%s' reads [[color(%d)]], but the pipeline has no such target", item->member->name,
                                (int)color->value);
    l->program->colors_read |= 1U << color->value;
    connect(l, l->fragment.input_links, item, TBC_WORD_STORED_COLORS + 4 * (uint32_t)color->value);
    return true;
}

static bool link_fragment_output(linker *l, const leaf *item)
{
    tbc_program *program = l->program;
    const builtin *which = find_builtin(fragment_outputs, item);
    program->writes_depth |= has(item, "depth");
    program->writes_stencil |= has(item, "stencil");
    program->writes_sample_mask |= has(item, "sample_mask");
    if (which)
        return connect_builtin(l, &l->fragment, l->fragment.output_links, item, which);
    const tbc_attribute *color = tbc_member_attribute(item->member, "color");
    const tbc_attribute *source = tbc_member_attribute(item->member, "index");
    int64_t number = color ? color->value : 0;
    if (!color && program->colors_written)
        return refuse(l, &l->fragment, item, "output");
    if (!tbc_program_use_color(program, item->member, number, l->err))
        return false;
    bool is_second = source && source->value;
    program->writes_second_color |= is_second;
    if (!is_second && program->desc.colors[number].format)
        program->colors_written |= 1U << number;
    connect(l, l->fragment.output_links, item,
            is_second ? TBC_WORD_SECOND_COLOR : TBC_WORD_COLORS + 4 * (uint32_t)number);
    return true;
}

static const char *varying_name(const leaf *item)
{
    const tbc_attribute *user = tbc_member_attribute(item->member, "user");
    return user ? user->word : item->member->name;
}

static const leaf *find_output(const linker *l, const leaf *input)
{
    const leaf *output = l->vertex.outputs.items, *end = output + l->vertex.outputs.count;
    while (output < end && strcmp(varying_name(output), varying_name(input)) != 0)
        output++;
    const tbc_type *wanted = input->member->type, *given = output < end ? output->member->type : NULL;
    if (!given)
        tbc_program_fail(l->fragment.function, l->err, TBC_ERROR_INVALID_ARGUMENT,
                         "it takes '%s', which '%s' does not return; members match by name or [[user(name)]]",
                         varying_name(input), l->vertex.function->object.label);
    else if (core_of(given)->scalar != core_of(wanted)->scalar || component_count(given) != component_count(wanted))
        tbc_program_fail(l->fragment.function, l->err, TBC_ERROR_INVALID_ARGUMENT,
                         "it takes '%s' as %s, but '%s' returns it as %s", varying_name(input), wanted->name,
                         l->vertex.function->object.label, given->name);
    else
        return output;
    return NULL;
}

typedef enum interpolation { PERSPECTIVE, LINEAR, FLAT } interpolation;

static bool link_varyings(linker *l, interpolation kind)
{
    const side *reader = l->fragment.function || !l->program->stands_alone ? &l->fragment : &l->vertex;
    const leaves *list = reader == &l->fragment ? &reader->inputs : &reader->outputs;
    for (const leaf *item = list->items; item < list->items + list->count; item++) {
        interpolation own = has(item, "flat") || !is_floating(item) ? FLAT : is_linear(item) ? LINEAR : PERSPECTIVE;
        if (own != kind || !item->is_staged || find_builtin(fragment_inputs, item) || has(item, "color"))
            continue;
        const leaf *output = l->vertex.function ? find_output(l, item) : NULL;
        if (l->vertex.function && !output)
            return false;
        size_t end = l->varying_count + component_count(item->member->type);
        if (end > MOST_VARYINGS + l->program->clip_distances)
            return tbc_program_fail(reader->function, l->err, TBC_ERROR_LIMIT,
                                    "with '%s', over %d components pass between the stages", item->member->name,
                                    MOST_VARYINGS);
        if (output)
            connect(l, l->vertex.output_links, output, TBC_WORD_VARYINGS + l->varying_count);
        if (l->fragment.function)
            connect(l, l->fragment.input_links, item, TBC_WORD_VARYINGS + l->varying_count);
        l->varying_count = (uint32_t)end;
    }
    return true;
}

static bool link_all(linker *l)
{
    tbc_program *program = l->program;
    bool ok = open_side(l, &l->vertex, program->desc.vertex_function, &program->vertex_links) &&
              open_side(l, &l->fragment, program->desc.fragment_function, &program->fragment_links) &&
              (!l->vertex.function || link_vertex(l));
    for (size_t i = 0; ok && i < l->fragment.inputs.count; i++)
        ok = link_fragment_input(l, &l->fragment.inputs.items[i]);
    for (size_t i = 0; ok && i < l->fragment.outputs.count; i++)
        ok = link_fragment_output(l, &l->fragment.outputs.items[i]);
    ok = ok && link_varyings(l, PERSPECTIVE);
    program->perspective_count = l->varying_count;
    ok = ok && link_varyings(l, LINEAR);
    program->smooth_count = l->varying_count;
    ok = ok && link_varyings(l, FLAT);
    program->flat_count = l->varying_count - program->smooth_count;
    bool is_whole = !l->out_of_memory && (program->vertex_links || !l->vertex.function) &&
                    (program->fragment_links || !l->fragment.function);
    return ok && (is_whole || tbc_fail_memory(l->err));
}

bool tbc_program_link(tbc_program *program, tbc_error **err)
{
    linker *l = calloc(1, sizeof *l);
    if (!l)
        return tbc_fail_memory(err);
    l->program = program;
    l->err = err;
    bool ok = link_all(l) && tbc_program_check_formats(program, err);
    free(l);
    return ok;
}

void tbc_program_free(tbc_program *program)
{
    json_decref(program->vertex_links);
    json_decref(program->fragment_links);
}
