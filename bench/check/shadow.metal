// Each thread reads and writes one item. The grid's size is a power of two, so an odd `step` reaches them all.
template <class Item, uint step>
kernel void add_one(device Item *items, uint i [[thread_position_in_grid]], uint count [[threads_per_grid]])
{
    items[i * step % count] += 1;
}
