"""Statements. Each prints as lines of Metal, and runs in the model."""

import textwrap

import numpy as np

from .datatypes import UINT, Array, Element, scalar_element
from .expressions import ARITHMETIC, Expression, Place
from .tree import Node, node

MAX_TRIPS = 200


class Statement(Node):
    def simpler(self):
        return [()]


def indented(statements):
    return "".join(textwrap.indent(f"{statement}\n", "    ") for statement in statements)


def run_all(statements, machine):
    for statement in statements:
        statement.run(machine)


def _bare(expression):
    text = str(expression)
    return text[1:-1] if text.startswith("(") else text


@node
class Declare(Statement):
    name: str
    value: Expression

    def __str__(self):
        return f"{self.value.type.name} {self.name} = {_bare(self.value)};"

    def run(self, machine):
        machine.variables[self.name] = self.value.value(machine)


@node
class Assign(Statement):
    name: str
    value: Expression

    def __str__(self):
        return f"{self.name} = {_bare(self.value)};"

    def run(self, machine):
        machine.assign(self.name, self.value.value(machine))


@node
class DeclareArray(Statement):
    array: Array
    values: tuple  # The first elements; the rest are zero.

    def __str__(self):
        array = self.array
        return f"{array.element.name} {array.name}[{array.length}] = {{{', '.join(map(str, self.values))}}};"

    def run(self, machine):
        rows = machine.storage_of(self.array).contents["element"].reshape(-1, self.array.length)
        rows[:] = 0
        for column, value in enumerate(self.values):
            rows[:, column] = value.value(machine)

    def simpler(self):
        return [(), self.but(values=())] if self.values else [()]


@node
class Point(Statement):
    """Declares a pointer, or moves it."""

    name: str
    place: Place
    declares: bool

    def __str__(self):
        declaration = f"{self.place.array.space} {self.place.array.element_name} *" * self.declares
        return f"{declaration}{self.name} = &{self.place};"

    def run(self, machine):
        indices = self.place.indices(machine)
        if self.declares:
            machine.variables[self.name] = indices
        machine.assign(self.name, indices)


@node
class LoadWhole(Statement):
    """Declares a vector or struct, whose fields are then variables."""

    name: str
    place: Place

    def __str__(self):
        return f"{self.place.array.element.name} {self.name} = {self.place};"

    def run(self, machine):
        contents, places = self.place.access(machine, self, "read")
        for path, _, _ in self.place.array.element.fields:
            machine.variables[self.name + path] = contents["element" + path][places]

    def tamed(self):
        return DeclareZero(self.name, self.place.array.element)


@node
class DeclareZero(Statement):
    name: str
    element: Element

    def __str__(self):
        return f"{self.element.name} {self.name} = {{}};"

    def run(self, machine):
        for path, scalar, _ in self.element.fields:
            machine.variables[self.name + path] = np.zeros(len(machine.active), scalar.dtype)


@node
class Store(Statement):
    """Writes one field of an element, or all of them."""

    place: Place
    values: tuple
    field: int | None = None

    @property
    def fields(self):
        fields = self.place.array.element.fields
        return fields if self.field is None else fields[self.field : self.field + 1]

    def __str__(self):
        if self.place.array.atomic:
            return f"atomic_store_explicit(&{self.place}, {self.values[0]}, memory_order_relaxed);"
        if len(self.values) == 1:
            return f"{self.place}{self.fields[0][0]} = {_bare(self.values[0])};"
        return f"{self.place} = {self.place.array.element.name}{{{', '.join(map(str, self.values))}}};"

    def run(self, machine):
        values = [value.value(machine) for value in self.values]
        contents, places = self.place.access(machine, self, "write")
        for (path, _, _), value in zip(self.fields, values, strict=True):
            contents["element" + path][places[machine.active]] = value[machine.active]


WITNESS = Array("witness", "device", scalar_element(UINT), 1, atomic=True)
ATOMIC_OPERATORS = {"add": "+", "and": "&", "or": "|", "xor": "^", "min": "min", "max": "max"}


@node
class Atomic(Statement):
    """An update whose order does not matter.

    What a thread gets back does depend on order. But over all threads, after² - before² adds up to the same in any
    order, so the styles "witnessed" and "exchange" add that to WITNESS. It holds only if no plain update comes between.
    """

    operation: str
    place: Place
    value: Expression
    style: str = "plain"

    def __str__(self):
        if self.style == "plain":
            return f"atomic_fetch_{self.operation}_explicit(&{self.place}, {self.value}, memory_order_relaxed);"
        operator = ATOMIC_OPERATORS[self.operation]
        after = f"{operator}(before, operand)" if operator.isalpha() else f"before {operator} operand"
        lines = [f"const uint operand = {self.value};", f"auto cell = &{self.place};"]
        if self.style == "witnessed":
            lines += [f"uint before = atomic_fetch_{self.operation}_explicit(cell, operand, memory_order_relaxed);"]
        else:
            orders = "memory_order_relaxed, memory_order_relaxed"
            lines += ["uint before = atomic_load_explicit(cell, memory_order_relaxed);"]
            lines += [f"while (!atomic_compare_exchange_weak_explicit(cell, &before, {after}, {orders})) {{}}"]
        lines += [f"const uint after = {after};"]
        change = "after * after - before * before"
        lines += [f"atomic_fetch_add_explicit(&{WITNESS.name}[0], {change}, memory_order_relaxed);"]
        return f"{{\n{indented(lines)}}}"

    def run(self, machine):
        value = self.value.value(machine)
        contents, places = self.place.access(machine, self, "witnessed " * (self.style != "plain") + self.operation)
        cells = contents["element"]
        before = cells.copy()
        ARITHMETIC[ATOMIC_OPERATORS[self.operation]].at(cells, places[machine.active], value[machine.active])
        if self.style != "plain":
            total = machine.storage_of(WITNESS).contents["element"]
            total[:1] += (cells * cells - before * before).sum(dtype=cells.dtype)

    def simpler(self):
        return [()] if self.style == "plain" else [(), self.but(style="plain")]


@node
class Barrier(Statement):
    scope: str
    spaces: tuple

    def __str__(self):
        return f"{self.scope}_barrier({' | '.join(f'mem_flags::mem_{space}' for space in self.spaces or ('none',))});"

    def run(self, machine):
        machine.barrier(self, self.scope, self.spaces)


@node
class Jump(Statement):
    word: str

    def __str__(self):
        return f"{self.word};"

    def run(self, machine):
        machine.jump(self.word)


@node
class If(Statement):
    condition: Expression
    body: tuple
    otherwise: tuple = ()

    def __str__(self):
        otherwise = f" else {{\n{indented(self.otherwise)}}}" if self.otherwise else ""
        return f"if ({_bare(self.condition)}) {{\n{indented(self.body)}}}{otherwise}"

    def run(self, machine):
        condition = self.condition.value(machine)
        with machine.only(condition):
            run_all(self.body, machine)
        with machine.only(~condition):
            run_all(self.otherwise, machine)

    def simpler(self):
        return [(), self.body, self.otherwise] if self.otherwise else [(), self.body]


@node
class Loop(Statement):
    form: str  # "for", "while" or "do"
    condition: Expression
    body: tuple
    step: tuple = ()  # Assignments, in a for loop.

    def __str__(self):
        condition, body = _bare(self.condition), f"{{\n{indented(self.body)}}}"
        if self.form == "for":
            return f"for (; {condition}; {', '.join(str(step).rstrip(';') for step in self.step)}) {body}"
        return f"while ({condition}) {body}" if self.form == "while" else f"do {body} while ({condition});"

    def run(self, machine):
        with machine.target_of("break"):
            if self.form != "do":
                machine.jump("break", ~self.condition.value(machine))
            for _ in range(MAX_TRIPS):
                with machine.target_of("continue"):
                    run_all(self.body, machine)
                run_all(self.step, machine)
                machine.jump("break", ~self.condition.value(machine))
                if not machine.active.any():
                    return
            raise EndlessLoopError

    def simpler(self):
        return [(), self.body]


class EndlessLoopError(Exception):
    pass


@node
class Case(Node):
    labels: tuple  # Numbers; none for the default.
    body: tuple
    falls_through: bool = False

    def __str__(self):
        labels = " ".join(f"case {label}:" for label in self.labels) or "default:"
        return f"{labels} {{\n{indented(self.body)}}}{'' if self.falls_through else ' break;'}"

    def simpler(self):
        return [()]


@node
class Switch(Statement):
    selector: Expression
    cases: tuple

    def __str__(self):
        return f"switch ({_bare(self.selector)}) {{\n{indented(self.cases)}}}"

    def run(self, machine):
        selector = self.selector.value(machine)
        unlisted = ~np.isin(selector, [label for case in self.cases for label in case.labels])
        waiting = machine.active
        with machine.target_of("break"):
            machine.active = np.zeros_like(waiting)
            for case in self.cases:
                entering = waiting & (np.isin(selector, case.labels) if case.labels else unlisted)
                waiting = waiting & ~entering
                machine.active = machine.active | entering
                run_all(case.body, machine)
                machine.jump("break", not case.falls_through)
        machine.active = machine.active | waiting

    def simpler(self):
        return [(), *(case.body for case in self.cases)]


@node
class Call(Statement):
    """A function called on the spot. Once it is inlined, its returns leave several loops at a time."""

    body: tuple

    def __str__(self):
        return f"[&] {{\n{indented(self.body)}}}();"

    def run(self, machine):
        outer = machine.jumped
        machine.jumped = {"break": [], "continue": [], "return": outer["return"]}
        with machine.target_of("return"):
            run_all(self.body, machine)
        machine.jumped = outer

    def simpler(self):
        return [(), self.body]
