"""Draws statements, and whole kernels from a seed."""

import itertools
import math
import random

from .datatypes import BOOL, FLOAT, INT, LONG, SCALAR_ELEMENTS, UCHAR, UINT, ULONG, USHORT, Array
from .expressions import Constant, Load, Place, ShortCircuit, Variable, binary, cast, compare
from .idioms import DIGEST, ID, SAVE_DIGEST, WORD, builtin, digest, group_threads, linear, opening
from .kernel import Kernel
from .launch import MAX_THREADS, SIMD_WIDTH, Launch, random_launch
from .random_values import Binding, Scope, Spread, ValueSource
from .statements import (
    ATOMIC_OPERATORS,
    Assign,
    Atomic,
    Barrier,
    Call,
    Case,
    Declare,
    DeclareArray,
    If,
    Jump,
    LoadWhole,
    Loop,
    Point,
    Store,
    Switch,
)

OUTPUT_LENGTH = 8 * MAX_THREADS
TILE_BYTES = 12 * 1024
ATOMIC_STYLES = ("plain", "plain", "witnessed", "witnessed", "exchange")


def random_kernel(seed, size=30):
    """A kernel of about `size` statements, not counting those that gather its result."""
    rng = random.Random(seed)
    launch = Launch(*random_launch(rng), position_type=rng.choice((UINT, UINT, UINT, USHORT)))
    return Kernel(f"seed_{seed}", launch, StatementSource(rng, launch, size).body()).made_valid()


class StatementSource(ValueSource):
    """Methods that take a scope return statements, and those that declare something also return the new scope."""

    def __init__(self, rng, launch, size):
        super().__init__(rng, launch)
        self.budget = size
        self.numbers = itertools.count()
        self.outputs = [(self._output(f"out{number}"), self.own_slot()) for number in range(2)]
        self.tiles = [self._tile(number) for number in range(self.sees_groups * rng.randint(0, 2))]
        self.group_counters = Array("counts", "threadgroup", WORD, rng.choice((1, 4, 37)), atomic=True)
        self.counts_in_groups = self.sees_groups and self.chance(0.3)
        self.counting_style = rng.choice(ATOMIC_STYLES)

    def _output(self, name):
        element = self.element()
        return Array(f"{name}_{element.name}", "device", element, OUTPUT_LENGTH)

    def _tile(self, number):
        length, element = math.prod(self.launch.group_size) * self.rng.choice((1, 1, 2)), self.element()
        element = element if length * element.size <= TILE_BYTES else WORD
        return Array(f"tile{number}", "threadgroup", element, length, bound=self.chance(0.3))

    def name(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def body(self):
        statements = opening(self.launch)
        scope = Scope().adding(Binding(ID, Spread.AFFINE, False), Binding(DIGEST, Spread.VARYING, False))
        shared = self.tiles + [self.group_counters] * self.counts_in_groups
        for array in shared:
            statements += self.fill(scope, array)
        statements += [Barrier("threadgroup", ("threadgroup",))] * bool(shared)
        statements += self.block(scope, self.budget)
        if self.counts_in_groups:
            counter = Place(self.group_counters, binary("%", builtin(self.launch, "index"), self.group_counters.length))
            statements += [Barrier("threadgroup", ("threadgroup",)), digest(Load(counter))]
        return (*statements, SAVE_DIGEST)

    def fill(self, scope, array):
        """The threadgroup shares out the elements. One at the grid's edge may be small, and fill only the first."""
        cursor = Variable(UINT, self.name("k"))
        scope = scope.adding(Binding(cursor, Spread.AFFINE, False)).but(may_meet=False)
        step = Assign(cursor.name, binary("+", cursor, group_threads(self.launch)))
        limit = binary("min", Constant(UINT, array.length), binary("*", group_threads(self.launch), 64))
        store = self.store(scope, Place(array, cursor), whole=True, depth=0)
        return [
            Declare(cursor.name, builtin(self.launch, "index")),
            Loop("for", compare("<", cursor, limit), (store,), (step,)),
        ]

    def block(self, scope, count=None):
        statements, known = [], len(scope.variables)
        for _ in range(count or self.rng.randint(1, 4)):
            if self.budget <= 0:
                break
            self.budget -= 1
            added, scope = self.statement(scope)
            statements += added
        declared = [binding.variable for binding in scope.variables[known:] if self.chance(0.8)]
        return (*statements, *map(digest, declared or [self.leaf(scope, UINT, self.spread())]))

    def statement(self, scope):
        def plain(method):
            return lambda: (method(scope), scope)

        nests = scope.depth < 4
        meets = self.sees_groups * scope.may_meet * (1 if scope.converged else 0.1)
        return self.pick(
            (6, lambda: self.declare(scope)),
            (0.7, lambda: self.declare_array(scope)),
            (0.7, lambda: self.declare_pointer(scope)),
            (1, lambda: self.declare_whole(scope)),
            (3.5 * nests * (scope.loops < 3), lambda: self.loop(scope)),
            (6, plain(self.assign)),
            (2 + 3 * self.sees_lanes, plain(self.observe)),
            (2.5, plain(self.write_output)),
            (0.5, plain(self.write_alone)),
            (0.8, plain(self.guarded_access)),
            (2 * bool(scope.arrays), lambda: ([self.store(scope, self.private_place(scope))], scope)),
            (1.5 * bool(scope.pointers), plain(self.move_pointer)),
            (1 + self.counts_in_groups, plain(self.atomic)),
            (4 * nests, plain(self.branch)),
            (0.8 * nests, plain(self.switch)),
            (0.5 * nests, plain(self.call)),
            (0.5 + 3 * (len(scope.jumps) > 1) + scope.in_call, plain(self.jump)),
            (4 * meets * bool(self.tiles), plain(self.exchange_in_tile)),
            (0.7 * meets, plain(self.exchange_in_buffer)),
        )

    def declare(self, scope):
        spread = self.spread()
        variable = Variable(self.any_type(), self.name("v"))
        value = self.value(scope, variable.type, spread)
        return [Declare(variable.name, value)], scope.adding(Binding(variable, spread))

    def declare_array(self, scope):
        array = Array(self.name("a"), "thread", self.rng.choice(SCALAR_ELEMENTS), self.rng.choice((2, 3, 4, 8, 19)))
        scalar = array.element.fields[0][1]
        values = tuple(self.value(scope, scalar, self.spread(), 1) for _ in range(min(array.length, 3)))
        return [DeclareArray(array, values)], scope.but(arrays=(*scope.arrays, array))

    def declare_pointer(self, scope):
        name, place = self.name("p"), self.readable_place(scope, Spread.VARYING)
        return [Point(name, place, True)], scope.but(pointers=(*scope.pointers, (name, place.array)))

    def move_pointer(self, scope):
        name, array = self.rng.choice(scope.pointers)
        return [Point(name, Place(array, self.small(scope, self.spread(), 40), name), False)]

    def declare_whole(self, scope):
        name, place = self.name("t"), self.readable_place(scope, Spread.VARYING)
        fields = [
            Binding(Variable(scalar, name + path), Spread.VARYING) for path, scalar, _ in place.array.element.fields
        ]
        return [LoadWhole(name, place)], scope.adding(*fields)

    def assign(self, scope):
        # A uniform value assigned in divergent code is the classic trap, so it is allowed, but not often.
        careless = scope.converged or self.chance(0.4)
        targets = [b for b in scope.variables if b.assignable and (careless or b.spread != Spread.UNIFORM)]
        if not targets:
            return self.observe(scope)
        target = self.rng.choice(targets)
        variable = target.variable
        value = self.value(scope, variable.type, self.spread(target.spread))
        if variable.type is not BOOL and self.chance(0.6):
            value = binary(self.rng.choice("++-" if variable.type is FLOAT else "+++-^"), variable, value)
        return [Assign(variable.name, value)]

    def observe(self, scope):
        if self.may_use_lanes(scope) and self.chance(0.6):
            return [digest(self.simd_call(scope, 1))]
        return [digest(self.value(scope, self.any_type(), Spread.VARYING))]

    def store(self, scope, place, whole=False, depth=1):
        fields = place.array.element.fields
        field = None if whole or self.chance(0.6) else self.rng.randrange(len(fields))
        written = fields if field is None else fields[field : field + 1]
        return Store(place, tuple(self.value(scope, scalar, self.spread(), depth) for _, scalar, _ in written), field)

    def read_back(self, place):
        return digest(Load(place, self.rng.randrange(len(place.array.element.fields))))

    def write_output(self, scope):
        place = Place(*self.rng.choice(self.outputs))
        return [self.read_back(place)] * self.chance(0.4) + [self.store(scope, place)]

    def write_alone(self, scope):
        """One thread of each threadgroup, or of the grid, writes to an address that is the same for all."""
        array = self._output(self.name("single"))
        if self.sees_groups:
            chosen, index = (
                compare("==", builtin(self.launch, "index"), self.rng.randrange(3)),
                linear(self.launch, "group", "groups"),
            )
        else:
            chosen, index = compare("==", ID, self.rng.randrange(self.threads)), self.small(scope, Spread.UNIFORM, 9)
        return [If(chosen, (self.store(scope, Place(array, index)),))]

    def guarded_access(self, scope):
        """An index that has wrapped, or is negative, in the lanes that a test keeps away from it."""
        index = Variable(self.rng.choice((UINT, UINT, INT, ULONG, LONG, USHORT, UCHAR)), self.name("j"))
        slot, edge = cast(index.type, self.own_slot()), Constant(index.type, self.rng.randrange(1, 50))
        value = binary("-", slot, edge) if self.chance(0.7) else binary("-", edge, slot)
        if self.chance(0.5):
            array = self._output(self.name("edge"))
            access = self.store(scope, Place(array, index))
        else:
            array = self.rng.choice(self.inputs)
            access = self.read_back(Place(array, index))
        limit = self.rng.choice((array.length, self.threads))
        return [Declare(index.name, value), If(compare("<", cast(ULONG, index), limit), (access,))]

    def atomic(self, scope):
        operation = self.rng.choice(("add", "add", *ATOMIC_OPERATORS))
        style = self.rng.choice(ATOMIC_STYLES)
        array = Array(f"{'cells' if style == 'plain' else 'watched'}_{operation}", "device", WORD, 64, atomic=True)
        if self.counts_in_groups and self.chance(0.7):
            array, operation, style = self.group_counters, "add", self.counting_style
        place = Place(array, self.small(scope, self.spread(), array.length))
        return [Atomic(operation, place, self.value(scope, UINT, self.spread(), 1), style)]

    def exchange_in_tile(self, scope):
        tile, index = self.rng.choice(self.tiles), builtin(self.launch, "index")
        team = "simdgroup" if self.sees_lanes and self.chance(0.25) else "threadgroup"
        own = self.pick(
            (3, lambda: index),
            (1, lambda: linear(self.launch, "lid", "size")),
            (team == "threadgroup", lambda: binary("-", binary("-", group_threads(self.launch), 1), index)),
            (team == "threadgroup", lambda: linear(self.launch, "lid", "size", range(len(self.launch.grid))[::-1])),
        )
        other = binary("^", index, self.rng.randrange(1, SIMD_WIDTH))
        if team == "threadgroup" and self.chance(0.75):
            other = binary("%", self.value(scope, UINT, self.spread(), 1), group_threads(self.launch))
        elif tile.length % SIMD_WIDTH:
            other = binary("min", other, tile.length - 1)
        return self.exchange(scope, Barrier(team, ("threadgroup",)), Place(tile, own), Place(tile, other))

    def exchange_in_buffer(self, scope):
        array = self._output(self.name("shared"))
        origin = binary("*", linear(self.launch, "group", "groups"), math.prod(self.launch.group_size))
        neighbour = binary(
            "%", binary("+", builtin(self.launch, "index"), self.rng.randrange(1, 70)), group_threads(self.launch)
        )
        own, other = (Place(array, binary("+", origin, index)) for index in (builtin(self.launch, "index"), neighbour))
        return self.exchange(scope, Barrier("threadgroup", ("device",)), own, other)

    def exchange(self, scope, barrier, own, other):
        store, load = self.store(scope, own), self.read_back(other)
        if self.chance(0.3):
            store = If(self.condition(scope, Spread.VARYING, 1), (store,))
        between = self.block(scope.but(depth=scope.depth + 1), 1) if self.chance(0.3) else ()
        return [store, barrier, *between, load, barrier.but()]

    def deciding_spread(self, scope):
        """Kernels with barriers need plenty of code that the whole threadgroup reaches."""
        return Spread.UNIFORM if self.tiles and scope.converged and self.chance(0.4) else self.spread()

    def inside(self, scope, spread, **changes):
        return scope.but(depth=scope.depth + 1, converged=scope.converged and spread == Spread.UNIFORM, **changes)

    def branch(self, scope):
        spread = self.deciding_spread(scope)
        inner = self.inside(scope, spread)
        return [If(self.condition(scope, spread), self.block(inner), self.block(inner) if self.chance(0.5) else ())]

    def switch(self, scope):
        spread = self.deciding_spread(scope)
        inner = self.inside(scope, spread, jumps=tuple(sorted({*scope.jumps, "break"})))
        numbers = self.rng.sample(range(7), 7)
        labels = [
            tuple(numbers.pop() for _ in range(self.rng.choice((1, 1, 2)))) for _ in range(self.rng.randint(1, 3))
        ]
        if self.chance(0.7):
            labels.insert(self.rng.randint(0, len(labels)), ())
        cases = []
        for label in labels:
            fallen_into = bool(cases) and cases[-1].falls_through
            body = self.block(inner.but(may_meet=scope.may_meet and not fallen_into), self.rng.randint(1, 2))
            cases.append(Case(label, body, self.chance(0.25)))
        return [Switch(self.small(scope, spread, 7), tuple(cases))]

    def call(self, scope):
        return [Call(self.block(scope.but(depth=scope.depth + 1, jumps=("return",), in_call=True), 4))]

    def jump(self, scope):
        word = self.rng.choice([word for word in scope.jumps for _ in range(1 if word == "return" else 3)])
        ends_thread = word == "return" and not scope.in_call
        spread = Spread.VARYING if ends_thread else self.deciding_spread(scope)
        condition = self.condition(scope, spread, 1)
        if ends_thread:  # Most threads should live to run the rest.
            condition = ShortCircuit("&&", condition, compare("==", self.small(scope, spread, 3), 0))
        before = self.block(self.inside(scope, spread), 1) if self.chance(0.6) else ()
        if self.may_use_lanes(scope) and self.chance(0.5):  # This lies outside the loop that the jump leaves.
            before += (digest(self.simd_call(scope, 0)),)
        return [If(condition, (*before, *[SAVE_DIGEST] * ends_thread, Jump(word)))]

    def loop(self, scope):
        """The counter steps towards an end a few steps away, so the loop stops even if it wraps."""
        trips, start = self.deciding_spread(scope), self.rng.choice((Spread.UNIFORM, Spread.UNIFORM, self.spread()))
        counter = Variable(self.integer_type(), self.name("i"))
        end = Variable(counter.type, self.name("end"))
        sign, stride = self.rng.choice("+++-"), self.rng.choice((1, 1, 1, 2, 3, 32))
        form = self.rng.choice(("for", "for", "for", "while", "do", "forever"))
        count = binary("+", self.small(scope, trips, 4), int(form == "do" or self.chance(0.7)))
        first = Constant(counter.type, 0) if self.chance(0.4) else self.value(scope, counter.type, start, 1)
        last = binary(sign, counter, binary("*", count, stride))
        head = [Declare(counter.name, first), Declare(end.name, last)]

        scope = scope.adding(Binding(counter, start, False))
        inner = self.inside(scope, trips, jumps=("break", "continue", "return"), loops=scope.loops + 1)
        condition = compare(self.rng.choice(("!=", "<" if sign == "+" else ">")), counter, end)
        if self.chance(0.2):
            condition = ShortCircuit("&&", condition, self.condition(inner, trips, 1))
        step = Assign(counter.name, binary(sign, counter, stride))
        body = self.block(inner, self.rng.randint(2, 5))
        if form == "for":
            return [*head, Loop(form, condition, body, (step,))], scope
        if form == "forever":
            leave = If(condition, (step,), (*self.observe(inner), Jump("break")))
            return [*head, Loop("while", Constant(BOOL, 1), (leave, *body))], scope
        return [*head, Loop(form, condition, (step, *body))], scope
