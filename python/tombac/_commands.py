"""Queues, command buffers, encoders and events: Metal's objects, for work that should not wait after each call."""

from __future__ import annotations

import contextlib
import ctypes
import itertools
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import numpy.typing as npt

from . import _device
from ._device import Device, DeviceLike, SizeLike, to_size
from ._errors import Error, call, exception_for
from ._native import Handle, Size, c, declare, desc, struct, text

if TYPE_CHECKING:
    from ._library import ComputePipeline
    from ._resources import Buffer, Sampler, Texture

declare("queue", create_sized="p:ppze", release="v:p")
declare("event", create="p:e", release="v:p", value="z:p", signal="v:pz", wait="b:pzd")
declare("trace", start="b:se", stop="b:e")
declare(
    "command_buffer",
    create_sized="p:ppze",
    release="v:p",
    add_completed_handler="v:ppp",
    signal_event="v:ppz",
    wait_for_event="v:ppz",
    enqueue="v:p",
    commit="v:p",
    cancel="v:p",
    wait="b:pe",
    wait_for="b:pd",
    status="i:p",
    error="p:p",
    start_time="d:p",
    end_time="d:p",
    timing_count="z:p",
    timing="p:pz",
)
declare(
    "compute_encoder",
    begin_sized="p:ppz",
    end="v:p",
    set_pipeline="v:pp",
    set_buffer="v:ppzI",
    set_bytes="v:ppzI",
    set_texture="v:ppI",
    set_sampler="v:ppI",
    set_threadgroup_memory_length="v:pzI",
    use_buffer="v:ppI",
    use_texture="v:ppI",
    dispatch_threads="v:pSS",
    dispatch_threadgroups="v:pSS",
    dispatch_indirect="v:ppzS",
    memory_barrier="v:p",
)
declare(
    "blit_encoder",
    begin_sized="p:ppz",
    end="v:p",
    copy_buffer="v:ppzpzz",
    copy_texture="v:ppp",
    copy_buffer_to_texture="v:ppzzzpp",
    copy_texture_to_buffer="v:ppppzzz",
    fill_buffer="v:ppzzB",
    clear_texture="v:pp",
    generate_mipmaps="v:pp",
)
_CommandBufferDesc = struct("tbc_command_buffer_desc", "timeout:d time_commands:b label:s")
_ComputeEncoderDesc = struct("tbc_compute_encoder_desc", "concurrent:b label:s")
_Timing = struct("tbc_timing", "name:s category:s start:d end:d")

_STATUSES = ("not_enqueued", "enqueued", "committed", "scheduled", "completed", "error")
_READ_WRITE = 3
POLL_SECONDS = 0.1  # Python handles signals only between calls.

_handlers: dict[int, Callable[[], object]] = {}
_handler_keys = itertools.count(1)


def _run_handler(_commands: int, key: int) -> None:
    _handlers.pop(key)()


_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(_run_handler)


class Event(Handle):
    """A value that starts at 0 and never falls, shared by the host and the queues of any device."""

    _kind = "event"

    def __init__(self) -> None:
        self._adopt(call(c.event_create))

    @property
    def value(self) -> int:
        return int(c.event_value(self))

    def signal(self, value: int) -> None:
        c.event_signal(self, value)

    def wait(self, value: int, timeout: float | None = None) -> bool:
        """Whether it reached `value` in time."""
        while timeout is None and not c.event_wait(self, value, POLL_SECONDS):
            pass
        return bool(c.event_wait(self, value, timeout or 0))


AnEncoder = TypeVar("AnEncoder", bound="Encoder")


class Encoder:
    """Ends with its `with` block. A mistake sticks to the command buffer, whose `wait` raises it."""

    _kind = ""

    def __init__(self, commands: CommandBuffer, handle: int | None) -> None:
        self._commands = commands
        self._as_parameter_ = handle

    def end(self) -> None:
        getattr(c, f"{self._kind}_end")(self)

    def __enter__(self: AnEncoder) -> AnEncoder:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()


class ComputeEncoder(Encoder):
    _kind = "compute_encoder"

    def set_pipeline(self, pipeline: ComputePipeline) -> None:
        c.compute_encoder_set_pipeline(self, pipeline)

    def set_buffer(self, buffer: Buffer, offset: int, index: int) -> None:
        c.compute_encoder_set_buffer(self, buffer, offset, index)

    def set_bytes(self, value: bytes | npt.NDArray[Any] | np.generic, index: int) -> None:
        data = value if isinstance(value, bytes) else value.tobytes()
        c.compute_encoder_set_bytes(self, data, len(data), index)

    def set_texture(self, texture: Texture, index: int) -> None:
        c.compute_encoder_set_texture(self, texture, index)

    def set_sampler(self, sampler: Sampler, index: int) -> None:
        c.compute_encoder_set_sampler(self, sampler, index)

    def set_threadgroup_memory_length(self, length: int, index: int) -> None:
        c.compute_encoder_set_threadgroup_memory_length(self, length, index)

    def use_resource(self, resource: Buffer | Texture) -> None:
        """Declare what kernels reach through an argument buffer."""
        getattr(c, f"compute_encoder_use_{resource._kind}")(self, resource, _READ_WRITE)

    def dispatch_threads(self, threads: SizeLike, group_size: SizeLike | None = None) -> None:
        size = Size() if group_size is None else to_size(group_size, "group_size")
        c.compute_encoder_dispatch_threads(self, to_size(threads, "threads"), size)

    def dispatch_threadgroups(self, groups: SizeLike, group_size: SizeLike) -> None:
        c.compute_encoder_dispatch_threadgroups(self, to_size(groups, "groups"), to_size(group_size, "group_size"))

    def dispatch_indirect(self, groups: Buffer, offset: int, group_size: SizeLike) -> None:
        c.compute_encoder_dispatch_indirect(self, groups, offset, to_size(group_size, "group_size"))

    def memory_barrier(self) -> None:
        c.compute_encoder_memory_barrier(self)


class BlitEncoder(Encoder):
    """The source comes first."""

    _kind = "blit_encoder"

    def copy_buffer(
        self, source: Buffer, target: Buffer, length: int | None = None, source_offset: int = 0, target_offset: int = 0
    ) -> None:
        length = source.nbytes - source_offset if length is None else length
        c.blit_encoder_copy_buffer(self, source, source_offset, target, target_offset, length)

    def copy_texture(self, source: Texture, target: Texture) -> None:
        c.blit_encoder_copy_texture(self, source, target)

    def copy_buffer_to_texture(self, source: Buffer, target: Texture, offset: int = 0) -> None:
        c.blit_encoder_copy_buffer_to_texture(self, source, offset, 0, 0, target, None)

    def copy_texture_to_buffer(self, source: Texture, target: Buffer, offset: int = 0) -> None:
        c.blit_encoder_copy_texture_to_buffer(self, source, None, target, offset, 0, 0)

    def fill_buffer(self, buffer: Buffer, byte: int = 0) -> None:
        c.blit_encoder_fill_buffer(self, buffer, 0, buffer.nbytes, byte)

    def clear_texture(self, texture: Texture) -> None:
        c.blit_encoder_clear_texture(self, texture)

    def generate_mipmaps(self, texture: Texture) -> None:
        c.blit_encoder_generate_mipmaps(self, texture)


class CommandBuffer(Handle):
    """As a context manager, it commits and waits at the end of the block."""

    _kind = "command_buffer"

    def __init__(self, queue: Queue, *, timeout: float = 0, time_commands: bool = False, label: str = "") -> None:
        described = _CommandBufferDesc(timeout, time_commands, label.encode() or None)
        self._adopt(call(c.command_buffer_create_sized, queue, *desc(described)))

    def compute_encoder(self, *, concurrent: bool = False, label: str = "") -> ComputeEncoder:
        described = _ComputeEncoderDesc(concurrent, label.encode() or None)
        return ComputeEncoder(self, c.compute_encoder_begin_sized(self, *desc(described)))

    def blit_encoder(self) -> BlitEncoder:
        return BlitEncoder(self, c.blit_encoder_begin_sized(self, None, 0))

    def add_completed_handler(self, handler: Callable[[CommandBuffer], object]) -> None:
        """It runs on one of the queue's threads, and must not wait for that queue."""
        key = next(_handler_keys)
        _handlers[key] = lambda: handler(self)
        c.command_buffer_add_completed_handler(self, _HANDLER, key)

    def signal_event(self, event: Event, value: int) -> None:
        c.command_buffer_signal_event(self, event, value)

    def wait_for_event(self, event: Event, value: int) -> None:
        c.command_buffer_wait_for_event(self, event, value)

    def enqueue(self) -> None:
        c.command_buffer_enqueue(self)

    def commit(self) -> None:
        c.command_buffer_commit(self)

    def cancel(self) -> None:
        """Skip what has not started. On the CPU, stop a running kernel too."""
        c.command_buffer_cancel(self)

    def _finish(self) -> None:
        """Wait, and after Ctrl-C cancel the work, which must not outlive the arrays that it uses."""
        try:
            self.wait()
        except BaseException:
            self.cancel()
            c.command_buffer_wait(self, None)
            raise

    def wait(self) -> None:
        """Return once it has finished and its handlers have run, or raise its error."""
        while c.command_buffer_status(self) and not c.command_buffer_wait_for(self, POLL_SECONDS):
            pass
        call(c.command_buffer_wait, self)

    @property
    def status(self) -> str:
        return _STATUSES[int(c.command_buffer_status(self))]

    @property
    def error(self) -> Error | None:
        error = c.command_buffer_error(self)
        return exception_for(error) if error else None

    @property
    def seconds(self) -> float:
        """The device's time, once it has finished."""
        return float(c.command_buffer_end_time(self) - c.command_buffer_start_time(self))

    @property
    def timings(self) -> list[tuple[str, float]]:
        """The name and seconds of each dispatch and blit, with `time_commands`."""
        count = c.command_buffer_timing_count(self)
        found = [_Timing.from_address(c.command_buffer_timing(self, index)) for index in range(count)]
        return [(text(timing.name), timing.end - timing.start) for timing in found]

    def __enter__(self) -> CommandBuffer:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self.commit()
            self._finish()


class Queue(Handle):
    """Runs its command buffers in order."""

    _kind = "queue"

    def __init__(self, device: DeviceLike = None) -> None:
        self.device = _device.device(device)
        self._adopt(call(c.queue_create_sized, self.device, None, 0))

    def command_buffer(self, *, timeout: float = 0, time_commands: bool = False, label: str = "") -> CommandBuffer:
        return CommandBuffer(self, timeout=timeout, time_commands=time_commands, label=label)


_queues: dict[int, Queue] = {}


def queue_of(device: Device) -> Queue:
    """The one that calls to kernels use."""
    return _queues.get(device._as_parameter_) or _queues.setdefault(device._as_parameter_, Queue(device))


@contextlib.contextmanager
def trace(path: str | os.PathLike[str]) -> Iterator[None]:
    """Record every command in the block as Chrome trace events, which Perfetto opens."""
    call(c.trace_start, os.fsencode(path))
    try:
        yield
    finally:
        call(c.trace_stop)
