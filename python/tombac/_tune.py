"""Finding the fastest variant of a kernel that gives the right result."""

import contextlib
import ctypes
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ._bindings import Bindings, choose_device
from ._commands import queue_of
from ._device import Device, DeviceLike, SizeLike, to_size
from ._errors import ArgumentError, Error, call, exception_for
from ._kernel import Kernel, bind
from ._library import Function
from ._native import Size, c, declare, desc, struct

declare("tuner", create_sized="p:ppze", release="v:p", add_sized="b:ppze", run="p:pe", trial_count="z:p", trial="p:pz")
declare("bindings", encode="v:pp", default_threads="b:pppe", read="p:psIe")
declare("", array_compare="b:pppe")
_TunerDesc = struct(
    "tbc_tuner_desc",
    "encode:p restore:p verify:p progress:p user:p relative_tolerance:d absolute_tolerance:d timeout:d",
)
_CandidateDesc = struct("tbc_candidate_desc", "function:p group_sizes:p group_size_count:z user:p")
_Choice = struct("tbc_choice", "kernel:s constants:p group_size:S")
_Trial = struct("tbc_trial", "choice:p pipeline:p user:p runs:z seconds:d correct:b error:p")
_Tolerance = struct("tbc_tolerance", "relative:d absolute:d")

_ErrorSlot = ctypes.POINTER(ctypes.c_void_p)
_Step = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p, _ErrorSlot)
_Verify = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.c_void_p, _ErrorSlot)

Grid = SizeLike | Callable[..., SizeLike] | None


@dataclass(frozen=True)
class Trial:
    """`seconds` is the device time of its fastest run. One that is not `correct` has the reason in `error`."""

    kernel: Kernel
    constants: dict[str, Any]
    group_size: tuple[int, int, int]
    seconds: float
    correct: bool
    error: Error | None


@dataclass(frozen=True)
class Tuning:
    trials: list[Trial]
    best: Trial


@dataclass
class _Candidate:
    kernel: Kernel
    constants: dict[str, Any]
    function: Function
    threads: Any


class _Session:
    """The tuner's callbacks. Only the candidate in hand has bindings, since each set holds its own copies."""

    def __init__(self, candidates: list[_Candidate], make: Callable[[Function], Bindings], tolerance: Any) -> None:
        self._candidates, self._make, self._tolerance = candidates, make, tolerance
        self._bound: tuple[_Candidate, Bindings] | None = None
        self.wanted: dict[bytes, int] = {}
        self.raised: BaseException | None = None

    def candidate(self, trial: int) -> _Candidate:
        return self._candidates[int(_Trial.from_address(trial).user or 0)]

    def _bindings(self, trial: int) -> Bindings:
        candidate = self.candidate(trial)
        if not self._bound or self._bound[0] is not candidate:
            self._bound = candidate, self._make(candidate.function)
        return self._bound[1]

    def guarded(self, step: Callable[..., bool]) -> Callable[..., bool]:
        """An exception cannot pass through C, so it is kept, and every later step fails."""

        def run(*arguments: Any) -> bool:
            try:
                return not self.raised and step(*arguments)
            except BaseException as error:
                self.raised = error
                return False

        return run

    def restore(self, trial: int, commands: int, _user: int, error: Any) -> bool:
        self._bindings(trial).restore()
        return bool(c.bindings_upload(self._bindings(trial), commands, error))

    def encode(self, trial: int, encoder: int, _user: int, error: Any) -> bool:
        threads = self.candidate(trial).threads
        if threads is None:
            threads = Size()
            if not c.bindings_default_threads(self._bindings(trial), ctypes.byref(threads), None, error):
                return False
        c.bindings_encode(self._bindings(trial), encoder)
        c.compute_encoder_dispatch_threads(encoder, threads, _choice_of(trial).group_size)
        return True

    def verify(self, trial: int, _user: int, error: Any) -> bool:
        bindings = self._bindings(trial)
        if not self.wanted:
            self.wanted = {name: call(c.bindings_read, bindings, name, 0) for name in bindings.written_names()}
            return True
        for name, wanted in self.wanted.items():
            got = c.bindings_read(bindings, name, 0, error)
            agrees = got and c.array_compare(got, wanted, ctypes.byref(self._tolerance), error)
            c.array_release(got)
            if not agrees:
                return False
        return True

    def result(self, address: int) -> Trial:
        trial, size, candidate = _Trial.from_address(address), _choice_of(address).group_size, self.candidate(address)
        error = exception_for(trial.error) if trial.error else None
        axes = size.width, size.height, size.depth
        return Trial(candidate.kernel, candidate.constants, axes, trial.seconds, trial.correct, error)


def _choice_of(trial: int) -> Any:
    return _Choice.from_address(_Trial.from_address(trial).choice)


def _candidates(kernels: Sequence[Kernel], constants: Mapping[str, Any], threads: Grid) -> Iterator[_Candidate]:
    lists = [values if isinstance(values, list | range) else [values] for values in constants.values()]
    for kernel, values in itertools.product(kernels, itertools.product(*lists)):
        chosen = dict(zip(constants, values))
        grid = threads(**chosen) if callable(threads) else threads
        yield _Candidate(kernel, chosen, kernel.function(chosen), None if grid is None else to_size(grid, "threads"))


def _search(device: Device, session: _Session, functions: Iterable[Function], sizes: Any, timeout: float) -> Tuning:
    steps = [_Step(session.guarded(session.encode)), _Step(session.guarded(session.restore))]
    steps.append(_Verify(session.guarded(session.verify)))
    described = _TunerDesc(*(ctypes.cast(step, ctypes.c_void_p) for step in steps), timeout=timeout)
    with contextlib.ExitStack() as cleanup:
        tuner = call(c.tuner_create_sized, queue_of(device), *desc(described))
        cleanup.callback(c.tuner_release, tuner)
        cleanup.callback(lambda: [c.array_release(array) for array in session.wanted.values()])
        for index, function in enumerate(functions):
            candidate = _CandidateDesc(function._as_parameter_, ctypes.addressof(sizes), len(sizes), index)
            call(c.tuner_add_sized, tuner, *desc(candidate))
        try:
            best = call(c.tuner_run, tuner)
        finally:
            if session.raised:
                raise session.raised
        found = {(at := c.tuner_trial(tuner, index)): session.result(at) for index in range(c.tuner_trial_count(tuner))}
        return Tuning(list(found.values()), found[best])


def tune(
    kernels: Kernel | Sequence[Kernel],
    /,
    *values: Any,
    constants: Mapping[str, Any] | None = None,
    group_size: SizeLike | list[SizeLike] | None = None,
    threads: Grid = None,
    rtol: float | None = None,
    atol: float | None = None,
    device: DeviceLike = None,
    timeout: float = 0,
    **named: Any,
) -> Tuning:
    """Try each kernel with each of a constant's list of values, at each of a list of group sizes.

    `threads` may be a function of the constants. Each trial is compared with the first, and no argument is changed.
    """
    listed = [kernels] if isinstance(kernels, Kernel) else list(kernels)
    candidates = list(_candidates(listed, constants or {}, threads))
    if not candidates:
        raise ArgumentError("there is nothing to try: a list of kernels or of values is empty")
    chosen = choose_device(device, (*values, *named.values()), listed[0]._device)
    given = group_size if isinstance(group_size, list) else [] if group_size is None else [group_size]
    sizes = (Size * len(given))(*(to_size(size, "group_size") for size in given))
    tolerance = _Tolerance(-1 if rtol is None else rtol, -1 if atol is None else atol)
    session = _Session(candidates, lambda function: bind(function, chosen, values, named, in_place=False), tolerance)
    return _search(chosen, session, [candidate.function for candidate in candidates], sizes, timeout)
