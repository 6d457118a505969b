"""Finding the fastest variant of a kernel that gives the right result."""

import contextvars
import ctypes
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent import futures
from dataclasses import dataclass, field
from typing import Any

from ._bindings import Bindings, choose_device
from ._commands import POLL_SECONDS, CommandBuffer, queue_of
from ._device import Device, DeviceLike, SizeLike, from_size, to_size
from ._errors import ArgumentError, Error, call, exception_for
from ._kernel import Kernel, bind
from ._library import Function, PathLike
from ._native import Handle, Size, c, declare, desc, listed, struct
from ._tuning_table import NativeChoice, save

declare("tuner", create_sized="p:ppze", release="v:p", add_sized="b:ppze", run="p:pe", trial="p:pz")
declare("bindings", encode="v:pp", default_threads="b:pppe", read="p:psIe")
declare("", array_compare="b:pppe", compute_encoder_command_buffer="p:p", command_buffer_retain="p:p")
_TunerDesc = struct(
    "tbc_tuner_desc",
    "encode:p restore:p verify:p progress:p user:p relative_tolerance:d absolute_tolerance:d timeout:d exhaustive:b",
)
_CandidateDesc = struct("tbc_candidate_desc", "function:p group_sizes:p group_size_count:z user:p")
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


class _Tuner(Handle):
    _kind = "tuner"


@dataclass(frozen=True)
class Tuning:
    trials: list[Trial]
    best: Trial
    _winner: tuple[_Tuner, int] | None = field(default=None, repr=False, compare=False)

    def save(self, name: str, problem: SizeLike, table: PathLike | None = None) -> None:
        """Keep the winner for this name, kind of device and problem size, for `tombac.tuned` and for C programs."""
        save(self._winner[1] if self._winner else None, name, problem, table)


@dataclass
class _Candidate:
    kernel: Kernel
    constants: dict[str, Any]
    function: Function
    grid: Any
    whole_groups: bool


class _Session:
    """The tuner's callbacks. Only the candidate in hand has bindings, since each set holds its own copies."""

    def __init__(self, candidates: list[_Candidate], make: Callable[[Function], Bindings], tolerance: Any) -> None:
        self._candidates, self._make, self._tolerance = candidates, make, tolerance
        self._bound: tuple[_Candidate, Bindings] | None = None
        self.wanted: dict[bytes, int] = {}
        self.raised: BaseException | None = None
        self.running: CommandBuffer | None = None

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
        self.running = CommandBuffer._of(c.command_buffer_retain(c.compute_encoder_command_buffer(encoder)))
        candidate = self.candidate(trial)
        grid = candidate.grid or Size()
        if not candidate.grid and not c.bindings_default_threads(
            self._bindings(trial), ctypes.byref(grid), None, error
        ):
            return False
        c.bindings_encode(self._bindings(trial), encoder)
        dispatch = (
            c.compute_encoder_dispatch_threadgroups if candidate.whole_groups else c.compute_encoder_dispatch_threads
        )
        dispatch(encoder, grid, _choice_of(trial).group_size)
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
        return Trial(candidate.kernel, candidate.constants, from_size(size), trial.seconds, trial.correct, error)


def _choice_of(trial: int) -> Any:
    return NativeChoice.from_address(_Trial.from_address(trial).choice)


def _candidates(
    kernels: Sequence[Kernel], constants: Mapping[str, Any], grid: Grid, whole_groups: bool
) -> Iterator[_Candidate]:
    lists = [values if isinstance(values, list | range) else [values] for values in constants.values()]
    for kernel, values in itertools.product(kernels, itertools.product(*lists)):
        chosen = dict(zip(constants, values))
        given = grid(**chosen) if callable(grid) else grid
        size = None if given is None else to_size(given, "groups" if whole_groups else "threads")
        yield _Candidate(kernel, chosen, kernel.function(chosen), size, whole_groups)


def _run_tuner(tuner: _Tuner, session: _Session) -> int:
    """On a thread of its own, since Ctrl-C would be lost inside a callback, and could not stop a trial."""
    with futures.ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(contextvars.copy_context().run, call, c.tuner_run, tuner)
        while not outcome.done():
            try:
                futures.wait([outcome], POLL_SECONDS)
            except BaseException as interruption:
                session.raised = interruption
            if session.raised and session.running:
                session.running.cancel()
    if session.raised:
        raise session.raised
    return int(outcome.result())


def _search(device: Device, session: _Session, functions: Iterable[Function], sizes: Any, **options: Any) -> Tuning:
    steps = [_Step(session.guarded(session.encode)), _Step(session.guarded(session.restore))]
    steps.append(_Verify(session.guarded(session.verify)))
    described = _TunerDesc(*(ctypes.cast(step, ctypes.c_void_p) for step in steps), **options)
    tuner = _Tuner._of(call(c.tuner_create_sized, queue_of(device), *desc(described)))
    for index, function in enumerate(functions):
        candidate = _CandidateDesc(function._as_parameter_, ctypes.addressof(sizes), len(sizes), index)
        call(c.tuner_add_sized, tuner, *desc(candidate))
    try:
        best = _run_tuner(tuner, session)
    finally:
        for array in session.wanted.values():
            c.array_release(array)
    found = {address: session.result(address) for address in listed(c.tuner_trial, tuner)}
    return Tuning(list(found.values()), found[best], (tuner, best))


def tune(
    kernels: Kernel | Sequence[Kernel],
    /,
    *values: Any,
    constants: Mapping[str, Any] | None = None,
    group_size: SizeLike | list[SizeLike] | None = None,
    threads: Grid = None,
    groups: Grid = None,
    rtol: float | None = None,
    atol: float | None = None,
    device: DeviceLike = None,
    timeout: float = 0,
    exhaustive: bool = False,
    **named: Any,
) -> Tuning:
    """Try each kernel with each of a constant's list of values, at each of a list of group sizes.

    `threads` or `groups` may be a function of the constants. Each trial is compared with the first, and no argument is
    changed.
    """
    every = [kernels] if isinstance(kernels, Kernel) else list(kernels)
    if groups is not None and any(
        each.name == "groups" for kernel in every for each in kernel.reflection.arguments[len(values) :]
    ):
        named, groups = named | {"groups": groups}, None
    if threads is not None and groups is not None:
        raise ArgumentError("give threads or groups, not both")
    candidates = list(_candidates(every, constants or {}, threads if groups is None else groups, groups is not None))
    if not candidates:
        raise ArgumentError("there is nothing to try: a list of kernels or of values is empty")
    chosen = choose_device(device, (*values, *named.values()), every[0]._device)
    given = group_size if isinstance(group_size, list) else [] if group_size is None else [group_size]
    sizes = (Size * len(given))(*(to_size(size, "group_size") for size in given))
    tolerance = _Tolerance(-1 if rtol is None else rtol, -1 if atol is None else atol)
    session = _Session(candidates, lambda function: bind(function, chosen, values, named, in_place=False), tolerance)
    return _search(
        chosen, session, [candidate.function for candidate in candidates], sizes, timeout=timeout, exhaustive=exhaustive
    )
