// Reads and writes at integer coordinates.
#pragma once

#include "texel.h"

namespace __tbc
{

typedef constant tbc_texture_record *texture_record;

// `slice` is a volume's z, an array's layer, or 6 * layer + face.
struct position {
    uint column, row, slice, level;
};

inline place place_in(constant tbc_level_record &level, int column, int row, uint slice)
{
    return {*(device uchar * constant *)&level.address + slice * level.slice_bytes, level.row_bytes, column, row};
}

// Every read, write and atomic finds its texel here. Coordinates that a texture's type lacks are 0 and cost nothing.
inline bool locate(texture_record texture, position at, bool writes, place &found)
{
    const bool has_level = (at.level == 0) | (at.level < texture->level_count);
    constant tbc_level_record &level = texture->levels[has_level ? at.level : 0];
    const bool has_slice = (at.slice == 0) | (at.slice < level.depth);
    found = place_in(level, at.column, at.row, at.slice);
    const bool inside = has_level & has_slice & (at.row < level.height) & (at.column < level.width);
    __tbc_note_texel(texture, inside, writes, at.column, at.row, at.slice, at.level);
    return inside;
}

// Outside the texture, the channels that the format has are zero.
template <class S> inline vec<S, 4> read_texture(texture_record texture, position at)
{
    const uint layout = __tbc_record_state(texture);
    place found;
    texel stored = {};
    if (locate(texture, at, false, found))
        stored = load_texel(layout, found);
    return decode<S>(layout, stored);
}

template <class S> inline void write_texture(texture_record texture, position at, vec<S, 4> color)
{
    const uint layout = __tbc_record_state(texture);
    const texel stored = encode(layout, color);
    place found;
    if (locate(texture, at, true, found))
        store_texel(layout, found, stored);
}

inline uint size_at_level(uint size, uint level)
{
    const uint reduced = size >> __builtin_elementwise_min(level, 31u);
    return level == 0 || reduced ? reduced : 1;
}

} // namespace __tbc
