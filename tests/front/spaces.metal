#include "expect.h"

template <typename T> int by_template(thread T *) { return 1; }
template <typename T> int by_template(const device T *) { return 2; }
template <typename T> int by_template(const threadgroup T *) { return 3; }
template <typename T> int by_template(constant T *) { return 4; }

int by_reference(thread float &) { return 1; }
int by_reference(const device float &) { return 2; }

int mixed(thread int &, int) { return 1; }
template <typename T> int mixed(const device T &, int) { return 2; }
template <typename T> int mixed(const threadgroup T &, int) { return 3; }
int mixed_pointer(thread float *) { return 1; }
template <typename T> int mixed_pointer(const device T *);
template <typename T> int mixed_pointer(const device T *) { return 2; }
int mixed_pointer(const device half *) { return 3; }
int mixed_pair(thread float *, thread float *) { return 1; }
template <typename T> int mixed_pair(thread T *, const device T *) { return 2; }
template <typename T> int mixed_pair(device T *, const device T *) { return 3; }

struct Mixed {
    int value;
    Mixed() device : value(2) {}
    Mixed() thread : value(1) {}
    int kind(int) thread { return 1; }
    template <typename T> int kind(T) const device { return 2; }
    static int load(thread int &) { return 1; }
    template <typename T> static int load(const device T &) { return 2; }
    int add(thread float *) const { return value; }
    template <typename T> int add(const device T *) const { return value + 10; }
    template <typename T> int add(const threadgroup T *) const { return value + 20; }
};

struct Outlined {
    thread int *total;
    thread Outlined(thread int *to, int step = 1);
    ~Outlined();
};
thread Outlined::Outlined(thread int *to, int step) : total(to) { *total += step; }
Outlined::~Outlined() { *total *= 10; }

template <typename T> struct Space { static constant constexpr int id = 0; };
template <typename T> struct Space<thread T> { static constant constexpr int id = 1; };
template <typename T> struct Space<device T> { static constant constexpr int id = 2; };
static_assert(Space<int>::id == 1 && Space<device int>::id == 2 && Space<threadgroup int>::id == 0, "");

long second(constant long values[2]) { return values[1]; }
float corner(threadgroup float (&tile)[2][3], const threadgroup float rows[][3]) { return tile[1][2] + rows[1][2]; }
char initial(constant char *text) { return text[0]; }

struct Base {
    float inherited;
    int base_kind() const thread { return 1; }
    int base_kind() const device { return 2; }
};

struct Cell : Base {
    float value;

    Cell() thread = default;
    Cell() threadgroup = default;
    Cell(float v) thread : value(v) { inherited = 0; }
    Cell(float v) device : value(v) { inherited = 0; }

    int kind() thread { return 1; }
    int kind() const device { return 2; }
    int kind() const threadgroup { return 3; }
    int outside() const thread;
    int outside() const device;
    int member_space() const device { return by_template(&value) + 10 * by_template(&this->inherited) + 100 * base_kind(); }
    device float &operator[](int i) device { return i ? value : inherited; }
    float shadowed(float value) device { return value + inherited + this->value; }
    float inner() const device
    {
        struct Local { float value; } local = {1};
        auto [inherited] = local;
        return [&](float value) { return value + inherited; }(20) + value;
    }
    operator int() const thread { return 1; }
    operator int() const device { return 2; }
};

int Cell::outside() const thread { return 1; }
int Cell::outside() const device { return 2 + int(value); }

struct Stored {
    float x;
    thread Stored &operator=(const thread Stored &) thread = default;
    threadgroup Stored &operator=(const thread Stored &) threadgroup = default;
    threadgroup Stored &operator=(float v) threadgroup { x = -v; return *this; }
    operator float() const thread { return x; }
};

struct Defaulted {
    Defaulted() = default;
    int a, b;
};

struct Filled { int a = 7; };
constant Filled filled[2] = {};
constant long pair[2] = {4, 5};
constant uint2 tile_size = uint2(2, 3);
typedef threadgroup float Row[4];

CHECKS
{
    device float *floats = (device float *)memory;
    device Cell *cells = (device Cell *)(memory + 64);
    threadgroup float tile[tile_size.x][tile_size.y], single, *pointer = &single;
    alignas(32) threadgroup int zeroed[3] = {0};
    threadgroup Cell parked[2];
    threadgroup Stored stored;
    Row row;
    float own = 0;
    constant float fixed[2] = {1, 2};

    EXPECT(int4(by_template(&own), by_template(floats), by_template(pointer), by_template(fixed)) == int4(1, 2, 3, 4));
    EXPECT(int2(by_reference(own), by_reference(floats[0])) == int2(1, 2));
    int count = 0;
    EXPECT(int3(mixed(count, 0), mixed(floats[0], 0), mixed(zeroed[0], 0)) == int3(1, 2, 3));
    EXPECT(int3(mixed_pointer(&own), mixed_pointer(floats), mixed_pointer((device half *)memory)) == int3(1, 2, 3));
    EXPECT(int2(mixed_pair(&own, floats), mixed_pair(floats, floats)) == int2(2, 3));
    Mixed made;
    EXPECT(int3(made.value, made.kind(0), ((device Mixed *)memory)->kind(0)) == int3(1, 1, 2));
    EXPECT(int2(Mixed::load(count), Mixed::load(*(device int *)memory)) == int2(1, 2));
    EXPECT(int3(made.add(&own), made.add(floats), made.add(pointer)) == int3(1, 11, 21));
    { Outlined scoped(&count, 4); }
    EXPECT(count == 40);
    tile[1][2] = 3;
    row[one] = 8;
    *pointer = 2;
    EXPECT(corner(tile, tile) + single + row[1] + zeroed[2] == 16);
    EXPECT(sizeof(tile) == 24 && second(pair) == 5 && initial("metal") == 'm');

    Cell cell(3);
    cells[0] = cell;
    parked[one] = cells[0];
    EXPECT(int3(cell.kind(), cells->kind(), parked[1].kind()) == int3(1, 2, 3));
    EXPECT(int2(cell.outside(), cells->outside()) == int2(1, 5));
    EXPECT(cells->member_space() == 222);
    cells[0][0] = 10;
    EXPECT(cells->shadowed(100) == 113);
    EXPECT(cells->inner() == 24);
    EXPECT(int2(int(cell), int(cells[0])) == int2(1, 2));

    stored = Stored{4};
    EXPECT(stored.x == 4);
    stored = 4.0;
    EXPECT(stored.x == -4);

    Defaulted aggregate = {1, 2};
    EXPECT(aggregate.b + filled[one].a == 9);

    device array<int, 3> &numbers = *(device array<int, 3> *)(memory + 256);
    numbers[one] = 6;
    EXPECT(by_template(&numbers[0]) + numbers[1] + numbers.size() == 11);
    EXPECT((one ? floats[5] : own) == 0);
}
