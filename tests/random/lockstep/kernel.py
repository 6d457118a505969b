"""A whole kernel: its source, and the buffers that it must leave."""

import functools
import re

import numpy as np

from .datatypes import STRUCTS
from .expressions import Place
from .launch import SCALAR_BUILTINS, VECTOR_BUILTINS, Launch
from .machine import Machine
from .simd import GUARDED_SHUFFLE
from .statements import WITNESS, Atomic, DeclareArray, EndlessLoopError, indented, run_all
from .tree import Node, node

PRELUDE = f"#include <metal_stdlib>\nusing namespace metal;\n\n{STRUCTS}\n{GUARDED_SHUFFLE}\n"


@node
class Kernel(Node):
    name: str
    launch: Launch
    body: tuple

    @functools.cached_property
    def arrays(self):
        arrays = {part.array for part in self.walk() if isinstance(part, Place)}
        if any(isinstance(part, Atomic) and part.style != "plain" for part in self.walk()):
            arrays.add(WITNESS)
        return sorted(arrays, key=lambda array: array.name)

    def __str__(self):
        # Only the built-ins in use are declared, since a device has more freedom with a kernel that sees less.
        words = set(re.findall(r"\w+", indented(self.body)))
        parameters = [f"{a.space} {a.element_name} *{a.name}" for a in self.arrays if a.is_buffer or a.bound]
        parameters += [self.launch.parameter(name) for name in (*VECTOR_BUILTINS, *SCALAR_BUILTINS) if name in words]
        shared = [a for a in self.arrays if a.space == "threadgroup" and not a.bound]
        body = indented([*(f"threadgroup {a.element_name} {a.name}[{a.length}];" for a in shared), *self.body])
        signature = ",\n    ".join(parameters)
        return f"// {' '.join(self.launch.options())}\nkernel void {self.name}(\n    {signature})\n{{\n{body}}}\n"

    @functools.cached_property
    def finished_machine(self):
        machine = Machine(self.launch)
        with np.errstate(all="ignore"), machine.target_of("return"):
            run_all(self.body, machine)
        # An index that is out of range stands in as 0, which would look like a race.
        if not any(isinstance(offender, Place) for offender in machine.offenders):
            machine.find_races()
        return machine

    def expected(self):
        return {a: self.finished_machine.storage_of(a).contents for a in self.arrays if a.space == "device"}

    def is_valid(self):
        declared = {part.array for part in self.walk() if isinstance(part, DeclareArray)}
        if any(array.space == "thread" and array not in declared for array in self.arrays):
            return False
        try:
            return not self.finished_machine.offenders
        except (LookupError, EndlessLoopError):
            return False

    def made_valid(self):
        """The same kernel, with whatever is undefined or racy on its inputs replaced by something milder."""
        kernel = self
        while offenders := kernel.finished_machine.offenders:
            kernel = kernel.edited({offender: type(offender).tamed for offender in offenders})
        return kernel


def source_of(kernels):
    return PRELUDE + "\n".join(map(str, kernels))
