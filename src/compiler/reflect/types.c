#include "compiler/reflect/types.h"

#include <string.h>

#include "base/numbers.h"
#include "compiler/front/messages.h"
#include "compiler/reflect/markers.h"
#include "compiler/support/debug_info.h"
#include "format/reflection.h"

// DWARF's tags.
enum {
    ARRAY = 0x01,
    ENUMERATION = 0x04,
    MEMBER = 0x0D,
    POINTER = 0x0F,
    REFERENCE = 0x10,
    TYPEDEF = 0x16,
    INHERITANCE = 0x1C,
    BASE = 0x24,
    CONST = 0x26,
    VOLATILE = 0x35,
    RESTRICT = 0x37,
    NAMESPACE = 0x39,
    RVALUE_REFERENCE = 0x42,
    ATOMIC = 0x47,
};

typedef TBC_LIST(const tbc_member *) member_list;

// A type without its aliases and qualifiers.
typedef struct bare {
    LLVMMetadataRef node;
    const char *alias; // The innermost, which names an anonymous struct.
    bool is_const;
} bare;

static bare unwrap(LLVMMetadataRef node)
{
    bare result = {node, "", false};
    for (; result.node; result.node = tbc_di_node(result.node, TBC_DI_BASE_TYPE)) {
        unsigned tag = LLVMGetDINodeTag(result.node);
        if (tag == TYPEDEF)
            result.alias = tbc_di_string(result.node, TBC_DI_NAME);
        else if (tag == CONST)
            result.is_const = true;
        else if (tag != VOLATILE && tag != RESTRICT && tag != ATOMIC)
            break;
    }
    return result;
}

static tbc_type *make(tbc_type value)
{
    tbc_type *type = TBC_NEW(tbc_type, 1);
    *type = value;
    return type;
}

static tbc_scalar scalar_named(const char *name)
{
    static const struct {
        const char *name;
        tbc_scalar scalar;
    } names[] = {
        {"bool", TBC_SCALAR_BOOL},        {"char", TBC_SCALAR_CHAR},
        {"signed char", TBC_SCALAR_CHAR}, {"unsigned char", TBC_SCALAR_UCHAR},
        {"short", TBC_SCALAR_SHORT},      {"unsigned short", TBC_SCALAR_USHORT},
        {"int", TBC_SCALAR_INT},          {"unsigned int", TBC_SCALAR_UINT},
        {"long", TBC_SCALAR_LONG},        {"unsigned long", TBC_SCALAR_ULONG},
        {"long long", TBC_SCALAR_LONG},   {"unsigned long long", TBC_SCALAR_ULONG},
        {"_Float16", TBC_SCALAR_HALF},    {"__bf16", TBC_SCALAR_BFLOAT},
        {"float", TBC_SCALAR_FLOAT},
    };
    for (size_t i = 0; i < TBC_COUNT(names); i++)
        if (strcmp(names[i].name, name) == 0)
            return names[i].scalar;
    return TBC_SCALAR_NONE;
}

static tbc_type *numeric(tbc_scalar scalar, uint32_t rows, uint32_t columns, bool packed)
{
    size_t lanes = 1, size = tbc_scalar_size(scalar);
    while (lanes < rows)
        lanes = packed ? rows : 2 * lanes;
    const char *name = tbc_scalar_name(scalar);
    return make((tbc_type){
        .kind = columns > 1 ? TBC_TYPE_MATRIX
                : rows > 1  ? TBC_TYPE_VECTOR
                            : TBC_TYPE_SCALAR,
        .name = columns > 1 ? tbc_format("%s%ux%u", name, columns, rows)
                : rows > 1  ? tbc_format("%s%s%u", packed ? "packed_" : "", name, rows)
                            : name,
        .size = size * lanes * columns,
        .alignment = packed ? size : size * lanes,
        .scalar = scalar,
        .rows = rows,
        .columns = columns,
        .packed = packed,
    });
}

static const tbc_type *array_of(const tbc_type *element, size_t count)
{
    const char *inner = element->kind == TBC_TYPE_ARRAY ? strchr(element->name, '[') : NULL;
    int stem = (int)(inner ? (size_t)(inner - element->name) : strlen(element->name));
    return make((tbc_type){
        .kind = TBC_TYPE_ARRAY,
        .name = tbc_format("%.*s[%zu]%s", stem, element->name, count, inner ? inner : ""),
        .size = element->size * count,
        .alignment = element->alignment,
        .element = element,
        .count = count,
    });
}

static const tbc_type *array_type(tbc_types *types, LLVMMetadataRef node, tbc_address_space space)
{
    const tbc_type *type = tbc_reflect_type(types, tbc_di_node(node, TBC_DI_BASE_TYPE), space);
    LLVMMetadataRef ranges = tbc_di_node(node, TBC_DI_ELEMENTS);
    for (size_t i = tbc_di_count(ranges); i-- > 0;) {
        int64_t count = (int64_t)tbc_di_number(tbc_di_node(ranges, i), TBC_DI_SUBRANGE_COUNT);
        type = array_of(type, (size_t)TBC_MAX(count, 0));
    }
    return type;
}

static const tbc_type *pointer_type(tbc_types *types, LLVMMetadataRef node, tbc_address_space space)
{
    static const char *const spaces[] = {"thread", "device", "constant", "threadgroup"};
    LLVMMetadataRef target = tbc_di_node(node, TBC_DI_BASE_TYPE);
    bare innermost = unwrap(target);
    while (!innermost.is_const && innermost.node && LLVMGetDINodeTag(innermost.node) == ARRAY)
        innermost = unwrap(tbc_di_node(innermost.node, TBC_DI_BASE_TYPE));
    bool reference = LLVMGetDINodeTag(node) != POINTER, writable = !innermost.is_const && space != TBC_SPACE_CONSTANT;
    const tbc_type *element = tbc_reflect_type(types, target, TBC_SPACE_DEVICE);
    return make((tbc_type){
        .kind = TBC_TYPE_POINTER,
        .name = tbc_format("%s%s %s %c", writable || space == TBC_SPACE_CONSTANT ? "" : "const ", spaces[space],
                           element->name, reference ? '&' : '*'),
        .size = sizeof(uint64_t),
        .alignment = sizeof(uint64_t),
        .element = element,
        .space = space,
        .reference = reference,
        .access = TBC_ACCESS_READ | (writable ? TBC_ACCESS_WRITE : 0),
    });
}

static LLVMMetadataRef template_parameter(LLVMMetadataRef node, size_t position)
{
    return tbc_di_node(tbc_di_node(node, TBC_DI_TEMPLATE_PARAMETERS), position);
}

static const tbc_type *template_type(tbc_types *types, LLVMMetadataRef node, tbc_address_space space)
{
    return tbc_reflect_type(types, tbc_di_node(template_parameter(node, 0), TBC_DI_TEMPLATE_TYPE), space);
}

static uint32_t template_value(LLVMMetadataRef node, size_t position)
{
    return (uint32_t)tbc_di_number(template_parameter(node, position), TBC_DI_TEMPLATE_VALUE);
}

static tbc_type *resource(tbc_type_kind kind, const char *name)
{
    return make((tbc_type){.kind = kind, .name = name, .size = sizeof(uint64_t), .alignment = sizeof(uint64_t)});
}

static const tbc_type *texture_type(tbc_types *types, LLVMMetadataRef node, const char *name)
{
    static const char *const shapes[] = {
        [TBC_TEXTURE_2D] = "2d",
        [TBC_TEXTURE_2D_ARRAY] = "2d_array",
        [TBC_TEXTURE_1D] = "1d",
        [TBC_TEXTURE_1D_ARRAY] = "1d_array",
        [TBC_TEXTURE_3D] = "3d",
        [TBC_TEXTURE_CUBE] = "cube",
        [TBC_TEXTURE_CUBE_ARRAY] = "cube_array",
        [TBC_TEXTURE_BUFFER] = "_buffer",
        [TBC_TEXTURE_2D_MULTISAMPLE] = "2d_ms",
        [TBC_TEXTURE_2D_MULTISAMPLE_ARRAY] = "2d_ms_array",
    };
    static const struct {
        const char *name;
        uint32_t bits;
    } accesses[] = {{"sample", TBC_ACCESS_READ | TBC_ACCESS_SAMPLE},
                    {"read", TBC_ACCESS_READ},
                    {"write", TBC_ACCESS_WRITE},
                    {"read_write", TBC_ACCESS_READ | TBC_ACCESS_WRITE}};
    bool depth = tbc_starts_with(name, "depth");
    for (size_t shape = 0; shape < TBC_COUNT(shapes); shape++) {
        if (strcmp(name, tbc_format("%s%s", depth ? "depth" : "texture", shapes[shape])) != 0)
            continue;
        const tbc_type *component = template_type(types, node, TBC_SPACE_THREAD);
        size_t access = template_value(node, 1) % TBC_COUNT(accesses);
        tbc_type *type =
            resource(TBC_TYPE_TEXTURE, tbc_format("%s<%s, access::%s>", name, component->name, accesses[access].name));
        type->scalar = component->scalar;
        type->access = accesses[access].bits;
        type->texture_type = (tbc_texture_type)shape;
        type->depth = depth;
        return type;
    }
    return NULL;
}

// NULL for a class that is reflected as an ordinary struct.
static const tbc_type *library_type(tbc_types *types, LLVMMetadataRef node, tbc_address_space space)
{
    const char *full = tbc_di_string(node, TBC_DI_NAME), *name = tbc_copy(full, strcspn(full, "<"));
    if (strcmp(name, "sampler") == 0)
        return resource(TBC_TYPE_SAMPLER, name);
    if (!template_parameter(node, 0))
        return NULL;
    const tbc_type *first = template_type(types, node, space);
    if (strcmp(name, "vector") == 0 && first->element)
        return numeric(first->element->scalar, (uint32_t)first->count, 1, false);
    if (strcmp(name, "packed_vector") == 0 && first->scalar)
        return numeric(first->scalar, first->rows, 1, true);
    if (strcmp(name, "matrix") == 0)
        return numeric(first->scalar, template_value(node, 2), template_value(node, 1), false);
    if (strcmp(name, "array") == 0)
        return array_of(first, template_value(node, 1));
    if (strcmp(name, "atomic") != 0)
        return texture_type(types, node, name);
    tbc_type *atomic = make(*first);
    atomic->name = tbc_format("atomic<%s>", first->name);
    atomic->atomic = true;
    return atomic;
}

static bool is_in_library(LLVMMetadataRef node)
{
    LLVMMetadataRef scope = tbc_di_node(node, TBC_DI_SCOPE);
    while (tbc_di_node(scope, TBC_DI_SCOPE) && LLVMGetDINodeTag(scope) == NAMESPACE)
        scope = tbc_di_node(scope, TBC_DI_SCOPE);
    const char *name = scope && LLVMGetDINodeTag(scope) == NAMESPACE ? tbc_di_string(scope, TBC_DI_NAME) : "";
    return strcmp(name, "metal") == 0 || strcmp(name, "__tbc_types") == 0;
}

static tbc_values markers_of(tbc_types *types, LLVMMetadataRef node)
{
    TBC_EACH (entry, types->reach->program->structs) {
        if (entry->type == node) {
            tbc_reach_add(types->reach, entry->markers);
            return tbc_markers(entry->markers);
        }
    }
    return (tbc_values){0};
}

// Base classes and anonymous structs and unions give their members to the struct around them.
static void add_inner(member_list *list, const tbc_member *const *members, size_t count, size_t offset)
{
    for (size_t i = 0; i < count; i++) {
        tbc_member *inner = TBC_NEW(tbc_member, 1);
        *inner = *members[i];
        inner->offset += offset;
        TBC_PUSH(*list, inner);
    }
}

static void add_member(member_list *members, member_list *bit_fields, const tbc_member *member)
{
    if (*member->name) {
        TBC_PUSH(*(member->bit_width ? bit_fields : members), member);
        return;
    }
    add_inner(members, member->type->members, member->type->member_count, member->offset);
    add_inner(bit_fields, member->type->bit_fields, member->type->bit_field_count, member->offset);
}

static void fill_struct(tbc_types *types, LLVMMetadataRef node, tbc_type *type)
{
    member_list members = {0}, bit_fields = {0};
    size_t packing = type->size;
    tbc_values markers = markers_of(types, node);
    LLVMMetadataRef elements = tbc_di_node(node, TBC_DI_ELEMENTS);
    for (size_t i = 0; i < tbc_di_count(elements); i++) {
        LLVMMetadataRef element = tbc_di_node(elements, i);
        unsigned tag = LLVMGetDINodeTag(element);
        if ((tag != MEMBER && tag != INHERITANCE) || LLVMDITypeGetFlags(element) & LLVMDIFlagStaticMember)
            continue;
        tbc_member *member = TBC_NEW(tbc_member, 1);
        member->name = tbc_di_string(element, TBC_DI_NAME);
        member->offset = LLVMDITypeGetOffsetInBits(element) / 8;
        tbc_address_space space = tbc_read_attributes(member, markers, 0);
        member->type =
            tbc_reflect_type(types, tbc_di_node(element, TBC_DI_BASE_TYPE), space ? space : TBC_SPACE_DEVICE);
        size_t alignment = TBC_MAX(member->type->alignment, LLVMDITypeGetAlignInBits(element) / 8);
        type->alignment = TBC_MAX(type->alignment, alignment);
        if (LLVMDITypeGetFlags(element) & LLVMDIFlagBitField) {
            member->bit_offset = LLVMDITypeGetOffsetInBits(element) % 8;
            member->bit_width = (uint32_t)TBC_MIN(LLVMDITypeGetSizeInBits(element), 8 * member->type->size);
        } else {
            packing |= member->offset % alignment;
        }
        add_member(&members, &bit_fields, member);
    }
    while (packing % type->alignment) // As under __attribute__((packed)).
        type->alignment /= 2;
    type->members = members.items;
    type->member_count = members.count;
    type->bit_fields = bit_fields.items;
    type->bit_field_count = bit_fields.count;
}

static const tbc_type *class_type(tbc_types *types, bare from, tbc_address_space space)
{
    bool in_library = is_in_library(from.node);
    const tbc_type *special = in_library ? library_type(types, from.node, space) : NULL;
    if (special)
        return special;
    const char *name = tbc_di_string(from.node, TBC_DI_NAME);
    name = strchr(name, '<') ? tbc_in_metal_words(name) : name;
    tbc_type *type = make((tbc_type){
        .kind = TBC_TYPE_STRUCT,
        .name = tbc_format("%s%s", in_library ? "metal::" : "", *name ? name : from.alias),
        .size = LLVMDITypeGetSizeInBits(from.node) / 8,
        .alignment = TBC_MAX(LLVMDITypeGetAlignInBits(from.node) / 8, 1),
    });
    tbc_map_put(&types->known, from.node, type); // Its members may point back at it.
    fill_struct(types, from.node, type);
    return type;
}

static const tbc_type *build(tbc_types *types, bare from, tbc_address_space space)
{
    LLVMMetadataRef base = tbc_di_node(from.node, TBC_DI_BASE_TYPE);
    switch (LLVMGetDINodeTag(from.node)) {
    case BASE: {
        tbc_scalar scalar = scalar_named(tbc_di_string(from.node, TBC_DI_NAME));
        return scalar ? numeric(scalar, 1, 1, false) : class_type(types, from, space);
    }
    case ENUMERATION: return base ? tbc_reflect_type(types, base, space) : numeric(TBC_SCALAR_INT, 1, 1, false);
    case ARRAY: return array_type(types, from.node, space);
    case POINTER:
    case REFERENCE:
    case RVALUE_REFERENCE: return pointer_type(types, from.node, space);
    default: return class_type(types, from, space);
    }
}

const tbc_type *tbc_reflect_type(tbc_types *types, LLVMMetadataRef node, tbc_address_space space)
{
    static const tbc_type nothing = {.kind = TBC_TYPE_VOID, .name = "void", .alignment = 1};
    bare from = unwrap(node);
    const tbc_type *type = from.node ? tbc_map_get(&types->known, from.node) : &nothing;
    if (type)
        return type;
    type = build(types, from, space);
    if (!type->element) // Pointers, and arrays of them, depend on `space` too.
        tbc_map_put(&types->known, from.node, (void *)type);
    return type;
}

bool tbc_type_is_deferred(const tbc_type *type)
{
    return type->kind == TBC_TYPE_STRUCT && tbc_starts_with(type->name, "metal::");
}
