"""Draws expressions. They aim to be defined, and the model tames those that are not."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum

from . import datatypes, simd
from .datatypes import BOOL, CHAR, FLOAT, INT, INTEGERS, LONG, SHORT, UCHAR, UINT, ULONG, USHORT, Array
from .expressions import COMPARISONS, Choice, Constant, Load, Not, Place, ShortCircuit, Variable, binary, cast, compare
from .idioms import ID, builtin, linear

INPUT_LENGTH = (1 << 16) + 4096  # Any ushort is an index.


class Spread(IntEnum):
    """How a value may differ among the threads of a threadgroup."""

    UNIFORM = 0
    AFFINE = 1
    VARYING = 2


@dataclass(frozen=True)
class Binding:
    variable: Variable
    spread: Spread
    assignable: bool = True


@dataclass(frozen=True)
class Scope:
    variables: tuple = ()
    arrays: tuple = ()  # The private ones.
    pointers: tuple = ()  # (name, array)
    jumps: tuple = ("return",)
    depth: int = 0
    loops: int = 0
    converged: bool = True  # The whole threadgroup comes here, or none of it.
    may_meet: bool = True  # False after a switch's fall-through, where Metal does not say which lanes are together.
    in_call: bool = False

    def but(self, **changes):
        return replace(self, **changes)

    def adding(self, *bindings):
        return self.but(variables=(*self.variables, *bindings))


class ValueSource:
    def __init__(self, rng, launch):
        self.rng = rng
        self.launch = launch
        self.threads = math.prod(launch.grid)
        self.sees_groups = rng.random() < 0.7
        self.sees_lanes = rng.random() < 0.45
        self.inputs = [self._input() for _ in range(4)]

    def pick(self, *options):
        """Calls one of the (weight, function) pairs."""
        weights, functions = zip(*options, strict=True)
        return self.rng.choices(functions, weights)[0]()

    def chance(self, probability):
        return self.rng.random() < probability

    def element(self):
        return self.rng.choice(datatypes.AGGREGATE_ELEMENTS if self.chance(0.35) else datatypes.SCALAR_ELEMENTS)

    def _input(self):
        element, space = self.element(), self.rng.choice(("const device", "const device", "constant"))
        return Array(f"{'table' if space == 'constant' else 'in'}_{element.name}", space, element, INPUT_LENGTH)

    def integer_type(self):
        return self.rng.choice((*INTEGERS, UINT, UINT, UINT, INT, INT))

    def any_type(self):
        return self.pick((12, self.integer_type), (1, lambda: FLOAT), (1, lambda: BOOL))

    def spread(self, at_most=Spread.VARYING):
        return Spread(self.rng.randint(0, at_most))

    def constant(self, scalar):
        def near_a_wrap():
            return (1 << self.rng.choice((7, 8, 15, 16, 31, 32, 63, 64))) - self.rng.randrange(40)

        large = scalar is not FLOAT
        small = self.rng.randint(-3 * scalar.signed, 9)
        return Constant(scalar, self.pick((6, lambda: small), (2 * large, near_a_wrap), (large, self._random_bits)))

    def _random_bits(self):
        return self.rng.getrandbits(64)

    def _any_builtin(self, spread):
        vectors = ["grid"] + ["size", "group", "groups"] * self.sees_groups
        scalars = ["simdgroups"] * self.sees_lanes
        if spread > Spread.UNIFORM:
            vectors = ["gid", "gid"] + ["lid"] * self.sees_groups
            scalars = ["index"] * self.sees_groups + ["lane", "simdgroup"] * self.sees_lanes
        name = self.rng.choice(vectors + scalars)
        axis = self.rng.choice((0, self.rng.randrange(len(self.launch.grid))))
        return builtin(self.launch, name, axis if name in vectors else None)

    def leaf(self, scope, scalar, spread):
        known = [binding.variable for binding in scope.variables if binding.spread == spread]
        source = self.pick(
            (5 * bool(known), lambda: self.rng.choice(known[-6:] if self.chance(0.7) else known)),
            (2, lambda: self._any_builtin(spread)),
            (2 * (spread == Spread.UNIFORM), lambda: self.constant(scalar)),
        )
        return self.converted(scalar, source)

    def converted(self, scalar, source):
        if scalar is FLOAT and source.type is not FLOAT:
            source = cast(self.rng.choice((CHAR, UCHAR)), source)
        return cast(scalar, source)

    def value(self, scope, scalar, spread, depth=2):
        if scalar is BOOL:
            return self.condition(scope, spread, depth)
        if depth <= 0:
            return self.leaf(scope, scalar, spread)

        def operand(of=scalar, at=spread):
            return self.value(scope, of, at, depth - 1)

        def choice():
            condition = self.condition(scope, self.spread() if spread == Spread.VARYING else Spread.UNIFORM, depth - 1)
            return Choice(condition, operand(at=self.spread(spread)), operand(at=self.spread(spread)))

        general = spread != Spread.AFFINE
        return self.pick(
            (2, lambda: self.leaf(scope, scalar, spread)),
            (7, lambda: self._arithmetic(scalar, spread, operand)),
            (2, lambda: self.converted(scalar, operand(self.any_type() if general else self.integer_type()))),
            (1, choice),
            (3 * general, lambda: self.converted(scalar, self.load(scope, spread, depth - 1))),
            (3 * self.may_use_lanes(scope, spread), lambda: self.converted(scalar, self.simd_call(scope, depth - 1))),
        )

    def _arithmetic(self, scalar, spread, operand):
        operators = ["+", "+", "-", "*"]
        if scalar is not FLOAT:
            operators += ["<<"] if spread == Spread.AFFINE else ["&", "|", "^", "<<", ">>", "/", "%"]
        operator = self.rng.choice(operators + ["min", "max"] * (spread != Spread.AFFINE))
        if operator in ("*", "<<", ">>", "/", "%") and (spread == Spread.AFFINE or self.chance(0.6)):
            right = Constant(scalar, self.rng.choice((1, 2, 2, 3, 4, 4, 5, 8, 16, 32)))
            return binary(operator, operand(), operand(at=Spread.UNIFORM) if self.chance(0.2) else right)
        sides = [operand(), operand(at=self.spread(spread))]
        self.rng.shuffle(sides)
        return binary(operator, *sides)

    def may_use_lanes(self, scope, spread=Spread.VARYING):
        return self.sees_lanes and scope.may_meet and spread == Spread.VARYING

    def simd_call(self, scope, depth):
        scalar = self.rng.choice((UINT, UINT, INT, FLOAT, USHORT, SHORT, UCHAR, CHAR))
        operand = self.value(scope, scalar, self.rng.choice((*Spread, Spread.VARYING)), depth)
        team = self.rng.choice(("simd", "simd", "simd", "quad"))
        wrapping = operand if scalar is FLOAT else cast(scalar.unsigned, operand)
        bitwise = () if scalar is FLOAT else ("and", "or", "xor")

        def arithmetic():
            prefix = self.rng.choice(("", "", "inclusive", "exclusive"))
            if scalar is not FLOAT and self.chance(0.2):
                return simd.Fold(team, "product", binary("|", wrapping, 1), prefix)
            return simd.Fold(team, "sum", wrapping, prefix)

        return self.pick(
            (4, arithmetic),
            (2, lambda: simd.Fold(team, self.rng.choice(("min", "max", *bitwise)), operand)),
            (2, lambda: simd.Ballot(self.condition(scope, self.spread(), depth))),
            (1, lambda: simd.BroadcastFirst(operand)),
            (4, lambda: self._shuffle(scope, team, operand)),
        )

    def _shuffle(self, scope, team, operand):
        function = self.rng.choice(list(simd.SOURCES))
        argument = Constant(USHORT, self.rng.randrange(simd.WIDTHS[team]))
        if self.chance(0.8 if function == "shuffle" else 0.3):
            spread = self.spread() if function == "shuffle" else Spread.UNIFORM
            argument = binary("&", self.value(scope, USHORT, spread, 1), simd.WIDTHS[team] - 1)
        return simd.Shuffle(team, function, operand, argument)

    def condition(self, scope, spread, depth=2):
        def operand():
            return self.condition(scope, self.spread(spread) if self.chance(0.4) else spread, depth - 1)

        def number(scalar=None, at=spread):
            return self.value(scope, scalar or self.integer_type(), at, depth - 1)

        def residue():
            operator, modulus = self.rng.choice((("&", 1), ("&", 2), ("&", 3), ("&", 8), ("%", 3), ("%", 5)))
            return compare(self.rng.choice(("==", "!=", "!=")), binary(operator, number(UINT), modulus), 0)

        def threshold():
            position = self._any_builtin(spread)
            limit = self.rng.randrange(self.rng.choice((4, *self.launch.group_size, *self.launch.grid)) + 1)
            return compare(self.rng.choice(list(COMPARISONS)), position, limit)

        def ordering():
            left = number(FLOAT if self.chance(0.1) else None)
            return compare(self.rng.choice(("<", "<=", ">", ">=")), left, number(left.type, self.spread(spread)))

        flags = [b.variable for b in scope.variables if b.variable.type is BOOL and b.spread <= spread]
        deeper, lanes = depth > 0, self.may_use_lanes(scope, spread)
        return self.pick(
            (5, residue),
            (3, threshold),
            (3, ordering),
            (3 * bool(flags), lambda: self.rng.choice(flags)),
            (3 * deeper, lambda: ShortCircuit(self.rng.choice(("&&", "||")), operand(), operand())),
            (0.5 * deeper, lambda: Not(operand())),
            (2 * deeper * lanes, lambda: simd.Fold("simd", self.rng.choice(("any", "all")), operand())),
            (0.5 * lanes, simd.IsFirst),
        )

    def load(self, scope, spread, depth=1):
        place = self.readable_place(scope, spread, depth)
        return Load(place, self.rng.randrange(len(place.array.element.fields)))

    def readable_place(self, scope, spread, depth=1):
        varying = spread == Spread.VARYING
        index_spread = self.rng.choice((*Spread, Spread.AFFINE, Spread.AFFINE)) if varying else Spread.UNIFORM

        def through_pointer():
            name, array = self.rng.choice(scope.pointers)
            return Place(array, self.small(scope, self.spread(), 4), name)

        return self.pick(
            (4, lambda: Place(self.rng.choice(self.inputs), self.address(scope, index_spread, depth))),
            (3 * varying * bool(scope.arrays), lambda: self.private_place(scope)),
            (3 * varying * bool(scope.pointers), through_pointer),
        )

    def private_place(self, scope):
        array = self.rng.choice(scope.arrays)
        return Place(array, self.small(scope, self.spread(), array.length))

    def small(self, scope, spread, limit):
        """A uint below `limit`."""
        if spread == Spread.UNIFORM and self.chance(0.5):
            return Constant(UINT, self.rng.randrange(limit))
        return binary("%", self.value(scope, UINT, spread, 1), limit)

    def address(self, scope, spread, depth=1):
        """An index into an input."""
        if spread != Spread.AFFINE:
            return cast(self.rng.choice((UCHAR, USHORT)), self.value(scope, UINT, spread, depth))
        base = self.pick(
            (4, self.own_slot),
            (2, lambda: self._any_builtin(spread)),
            (2, lambda: self.value(scope, self.integer_type(), spread, depth)),
        )
        scalar = self.rng.choice((UINT, UINT, INT, LONG, ULONG))
        offset = binary("&", self.value(scope, scalar, Spread.UNIFORM, depth), 63)
        return self.pick(
            (3, lambda: base),
            (4, lambda: binary("+", cast(scalar, base), offset)),
            (3, lambda: self.wrapping(base)),
        )

    def wrapping(self, base):
        """An index that jumps where a narrow type wraps round, in the middle of a SIMD-group."""
        narrow = self.rng.choice((UCHAR, CHAR, USHORT, SHORT))
        limit = 1 << (narrow.bits - narrow.signed)
        wrapped = cast(narrow, binary("+", cast(UINT, base), limit - self.rng.randrange(1, 40)))
        return binary("+", cast(self.rng.choice((INT, LONG)), wrapped), limit) if narrow.signed else wrapped

    def own_slot(self):
        """An index, under 8 times the grid's size, that no other thread has."""
        thread, axes = ID, range(len(self.launch.grid))
        prime = self.rng.choice((2053, 4099))

        def padded_rows():
            pitch, slot = 1, Constant(UINT, self.rng.randrange(3))
            for axis in axes:
                slot = binary("+", slot, binary("*", builtin(self.launch, "gid", axis), pitch))
                pitch *= self.launch.grid[axis] + (axis == 0) * self.rng.choice((0, 1, 3))
            return slot

        return self.pick(
            (4, lambda: thread),
            (2, padded_rows),
            (3, lambda: binary("+", binary("*", thread, self.rng.choice((2, 3, 4, 7))), self.rng.randrange(2))),
            (2, lambda: binary("-", Constant(UINT, self.threads - 1), thread)),
            (1, lambda: linear(self.launch, "gid", "grid", axes[::-1])),
            (1, lambda: binary("^", thread, self.rng.choice((1, 5, 16, 33)))),
            (1, lambda: binary("%", binary("*", thread, self.rng.randrange(2, prime)), prime)),
        )
