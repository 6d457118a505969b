"""Expressions. Each has a `type`, prints as Metal, and computes its `value` in the model."""

import numpy as np

from .datatypes import BOOL, FLOAT, FLOAT_LIMIT, INT, UINT, ULONG, Array, Scalar
from .tree import Node, node


class Expression(Node):
    def simpler(self):
        operands = [child for child in self.children if isinstance(child, Expression)]
        convertible = [e for e in operands if e.type is self.type or FLOAT not in (e.type, self.type)]
        return [Constant(self.type, 1), *(cast(self.type, e) for e in convertible if not self._is_cast_of(e))]

    def _is_cast_of(self, operand):
        return isinstance(self, Cast) and self.operand is operand


@node
class Constant(Expression):
    type: Scalar
    number: int

    def __str__(self):
        number = self.type.wrap(self.number)
        if self.type is BOOL:
            return str(number).lower()
        if self.type.suffix is None:
            return f"{self.type.name}({number})"
        if self.type.signed and number == -(1 << (self.type.bits - 1)):
            return f"{self.type.name}({Constant(self.type.unsigned, number)})"
        return f"({number}{self.type.suffix})" if number < 0 else f"{number}{self.type.suffix}"

    def value(self, machine):
        return np.full(len(machine.active), self.type.wrap(self.number), self.type.dtype)

    def simpler(self):
        return []


@node
class Variable(Expression):
    type: Scalar
    name: str

    def __str__(self):
        return self.name

    def value(self, machine):
        return machine.variables[self.name]


@node
class Cast(Expression):
    type: Scalar
    operand: Expression

    def __str__(self):
        return f"{self.type.name}({self.operand})"

    def value(self, machine):
        operand = self.operand.value(machine)
        if self.type is FLOAT:
            machine.forbid(self, np.abs(operand.astype(float)) > FLOAT_LIMIT)
        return operand.astype(self.type.dtype)


def cast(scalar, operand):
    if operand.type is FLOAT and scalar not in (FLOAT, INT):
        operand = Cast(INT, operand)
    return operand if operand.type is scalar else Cast(scalar, operand)


def _truncating_divide(left, right):
    return (left - np.fmod(left, right)) // right


ARITHMETIC = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": _truncating_divide,
    "%": np.fmod,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "^": np.bitwise_xor,
    "<<": np.left_shift,
    ">>": np.right_shift,
    "min": np.minimum,
    "max": np.maximum,
}


@node
class Binary(Expression):
    operator: str
    left: Expression
    right: Expression

    @property
    def type(self):
        return self.left.type

    def __str__(self):
        if self.operator.isalpha():
            return f"{self.operator}({self.left}, {self.right})"
        return f"{self.type.name * (self.type.bits < 32)}({self.left} {self.operator} {self.right})"

    def value(self, machine):
        wide = self.type.promoted
        left, right = (side.value(machine).astype(wide.dtype) for side in (self.left, self.right))
        if self.operator in ("<<", ">>"):
            right &= wide.dtype.type(wide.bits - 1)
        if self.operator in ("/", "%"):
            machine.forbid(self, right == 0)
            right[right == 0] = 1
        if wide.signed or wide is FLOAT:
            machine.forbid(self, self._undefined_when_signed(left.astype(float), right.astype(float)))
        return ARITHMETIC[self.operator](left, right).astype(self.type.dtype)

    def _undefined_when_signed(self, left, right):
        limit = FLOAT_LIMIT if self.type is FLOAT else 2.0 ** (self.type.promoted.bits - 1)
        if self.operator in ("+", "-", "*", "/"):
            return np.abs(ARITHMETIC[self.operator](left, right)) >= limit
        if self.operator == "<<":
            return (left < 0) | (left * 2**right >= limit)
        return (self.operator == "%") & ((left < 0) | (right < 0))

    def tamed(self):
        if self.type is FLOAT:
            return self.left
        unsigned = ULONG if self.type.bits == 64 else UINT
        left, right = cast(unsigned, self.left), cast(unsigned, self.right)
        if self.operator in ("/", "%"):
            right = binary("|", right, 1)
        return cast(self.type, Binary(self.operator, left, right))


def _like(left, right):
    return Constant(left.type, right) if isinstance(right, int) else cast(left.type, right)


def binary(operator, left, right):
    return Binary(operator, left, _like(left, right))


COMPARISONS = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


@node
class Comparison(Expression):
    operator: str
    left: Expression
    right: Expression
    type = BOOL

    def __str__(self):
        return f"({self.left} {self.operator} {self.right})"

    def value(self, machine):
        return COMPARISONS[self.operator](self.left.value(machine), self.right.value(machine))

    def simpler(self):
        return [Constant(BOOL, 1), Constant(BOOL, 0)]


def compare(operator, left, right):
    return Comparison(operator, left, _like(left, right))


@node
class Not(Expression):
    operand: Expression
    type = BOOL

    def __str__(self):
        return f"!{self.operand}"

    def value(self, machine):
        return ~self.operand.value(machine)


@node
class ShortCircuit(Expression):
    operator: str
    left: Expression
    right: Expression
    type = BOOL

    def __str__(self):
        return f"({self.left} {self.operator} {self.right})"

    def value(self, machine):
        left = self.left.value(machine)
        undecided = left if self.operator == "&&" else ~left
        with machine.only(undecided):
            return np.where(undecided, self.right.value(machine), left)


@node
class Choice(Expression):
    condition: Expression
    if_true: Expression
    if_false: Expression

    @property
    def type(self):
        return self.if_true.type

    def __str__(self):
        return f"({self.condition} ? {self.if_true} : {self.if_false})"

    def value(self, machine):
        condition = self.condition.value(machine)
        with machine.only(condition):
            if_true = self.if_true.value(machine)
        with machine.only(~condition):
            return np.where(condition, if_true, self.if_false.value(machine))


@node
class Place(Node):
    """An element of an array, reached directly or through a pointer variable, whose value is its index."""

    array: Array
    index: Expression
    pointer: str = ""

    def __str__(self):
        return f"{self.pointer or self.array.name}[{self.index}]"

    def indices(self, machine):
        own = self.index.value(machine)
        indices = own.astype(np.int64) + (machine.variables[self.pointer] if self.pointer else 0)
        outside = (indices < 0) | (indices >= self.array.length) | (np.abs(own.astype(float)) > self.array.length)
        machine.forbid(self, outside)
        return np.where(outside, 0, indices)

    def access(self, machine, node, kind):
        return machine.access(node, kind, self.array, self.indices(machine))

    def simpler(self):
        return [self.but(pointer="")] if self.pointer else []

    def tamed(self):
        return Place(self.array, binary("%", cast(UINT, self.index), self.array.length))


@node
class Load(Expression):
    place: Place
    field: int = 0

    @property
    def type(self):
        return self.place.array.element.fields[self.field][1]

    @property
    def path(self):
        return self.place.array.element.fields[self.field][0]

    def __str__(self):
        if self.place.array.atomic:
            return f"atomic_load_explicit(&{self.place}, memory_order_relaxed)"
        return f"{self.place}{self.path}"

    def value(self, machine):
        contents, places = self.place.access(machine, self, "read")
        return contents["element" + self.path][places]
