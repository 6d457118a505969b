"""Queues, command buffers and events: Metal's objects, for work that should not wait after each call."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from . import _device
from ._device import Device, DeviceLike
from ._encoders import BlitEncoder, ComputeEncoder
from ._errors import Error, call, exception_for, handle
from ._native import Handle, Lifeline, c, declare, desc, label_of, struct, text
from ._render_encoder import AttachmentLike, Attachments, RenderEncoder, describe_pass
from ._timing import Timing, read_timings

declare("queue", create_sized="p:ppze", release="v:p", release_scratch="v:p")
declare("event", create="p:e", release="v:p", value="z:p", signal="v:pz", wait="b:pzd")
declare(
    "command_buffer",
    create_sized="p:ppze",
    release="v:p",
    add_scheduled_handler="v:ppp",
    add_completed_handler="v:ppp",
    set_log_handler="v:ppp",
    signal_event="v:ppz",
    wait_for_event="v:ppz",
    push_debug_group="v:ps",
    pop_debug_group="v:p",
    enqueue="v:p",
    commit="v:p",
    cancel="v:p",
    wait="b:pe",
    wait_for="b:pd",
    wait_until_scheduled="v:p",
    status="i:p",
    error="p:p",
    start_time="d:p",
    end_time="d:p",
    timing="p:pz",
    encoder_timing="p:pz",
)
declare("", **{f"{kind}_encoder_begin_sized": "p:ppz" for kind in ("compute", "blit", "render")})
_QueueDesc = struct("tbc_queue_desc", "max_command_buffers:z label:s")
_CommandBufferDesc = struct("tbc_command_buffer_desc", "timeout:d time_commands:b label:s")
_ComputeEncoderDesc = struct("tbc_compute_encoder_desc", "concurrent:b label:s")
_BlitEncoderDesc = struct("tbc_blit_encoder_desc", "label:s")

_STATUSES = ("not_enqueued", "enqueued", "committed", "scheduled", "completed", "error")
_LOG_LEVELS = ("debug", "info", "default", "error", "fault")
POLL_SECONDS = 0.1  # Python handles signals only between calls.


@dataclass(frozen=True)
class LogMessage:
    """What a kernel printed with os_log."""

    level: str
    subsystem: str
    category: str
    message: str


def _pass_on(level: int, subsystem: bytes, category: bytes, message: bytes, key: int) -> None:
    _handlers[key](LogMessage(_LOG_LEVELS[level], text(subsystem), text(category), text(message)))


_handlers = Lifeline()
_HANDLER = Lifeline.callback(lambda _commands, key: _handlers.pop(key)(), "pp")
_LOG_HANDLER = Lifeline.callback(_pass_on, "isssp")


def _poll(done: Callable[[float], bool], timeout: float | None) -> bool:
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    while not done(min(max(deadline - time.monotonic(), 0), POLL_SECONDS)):
        if time.monotonic() >= deadline:
            return False
    return True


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
        return _poll(lambda seconds: c.event_wait(self, value, seconds), timeout)


class CommandBuffer(Handle):
    """As a context manager, it commits and waits at the end of the block."""

    _kind = "command_buffer"

    def __init__(self, queue: Queue, *, timeout: float = 0, time_commands: bool = False, label: str = "") -> None:
        self.queue = queue
        described = _CommandBufferDesc(timeout, time_commands, label_of(label))
        self._adopt(call(c.command_buffer_create_sized, handle(queue, "queue"), *desc(described)))

    def compute_encoder(self, *, concurrent: bool = False, label: str = "") -> ComputeEncoder:
        described = _ComputeEncoderDesc(concurrent, label_of(label))
        return ComputeEncoder(self, c.compute_encoder_begin_sized(self, *desc(described)))

    def blit_encoder(self, *, label: str = "") -> BlitEncoder:
        return BlitEncoder(self, c.blit_encoder_begin_sized(self, *desc(_BlitEncoderDesc(label_of(label)))))

    def render_encoder(
        self,
        colors: Attachments = (),
        depth: AttachmentLike | None = None,
        stencil: AttachmentLike | None = None,
        *,
        width: int = 0,
        height: int = 0,
        max_indirect_primitives: int = 0,
        label: str = "",
    ) -> RenderEncoder:
        """`colors` is one target, or several by slot. A bare Texture is loaded and stored."""
        limits = {"width": width, "height": height, "max_indirect_primitives": max_indirect_primitives}
        described = describe_pass(colors, depth, stencil, **limits, label=label_of(label))
        return RenderEncoder(self, c.render_encoder_begin_sized(self, *desc(described)))

    def add_scheduled_handler(self, handler: Callable[[CommandBuffer], object]) -> None:
        c.command_buffer_add_scheduled_handler(self, _HANDLER, _handlers.keep(lambda: handler(self)))

    def add_completed_handler(self, handler: Callable[[CommandBuffer], object]) -> None:
        """It runs on one of the queue's threads, and must not wait for that queue."""
        c.command_buffer_add_completed_handler(self, _HANDLER, _handlers.keep(lambda: handler(self)))

    def set_log_handler(self, handler: Callable[[LogMessage], object]) -> None:
        """Without one, what kernels print with os_log goes to stderr."""
        key = _handlers.keep(handler)
        c.command_buffer_set_log_handler(self, _LOG_HANDLER, key)
        self.add_completed_handler(lambda _: _handlers.pop(key))

    def signal_event(self, event: Event, value: int) -> None:
        c.command_buffer_signal_event(self, handle(event, "event"), value)

    def wait_for_event(self, event: Event, value: int) -> None:
        c.command_buffer_wait_for_event(self, handle(event, "event"), value)

    @contextlib.contextmanager
    def debug_group(self, name: str) -> Iterator[None]:
        """Names the block's commands in timings and traces."""
        c.command_buffer_push_debug_group(self, name.encode())
        try:
            yield
        finally:
            c.command_buffer_pop_debug_group(self)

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
        if c.command_buffer_status(self):
            self.wait_for(None)
        call(c.command_buffer_wait, self)

    def wait_for(self, timeout: float | None) -> bool:
        """Whether it finished in time."""
        return _poll(lambda seconds: c.command_buffer_wait_for(self, seconds), timeout)

    def wait_until_scheduled(self) -> None:
        c.command_buffer_wait_until_scheduled(self)

    @property
    def status(self) -> str:
        return _STATUSES[int(c.command_buffer_status(self))]

    @property
    def error(self) -> Error | None:
        error = c.command_buffer_error(self)
        return exception_for(error) if error else None

    @property
    def start_time(self) -> float:
        """When the device began, on the clock of `time.monotonic`; 0 until it has finished."""
        return float(c.command_buffer_start_time(self))

    @property
    def end_time(self) -> float:
        return float(c.command_buffer_end_time(self))

    @property
    def seconds(self) -> float:
        """The device's time, once it has finished."""
        return self.end_time - self.start_time

    @property
    def command_timings(self) -> list[Timing]:
        """Of each dispatch and blit, with `time_commands`."""
        return read_timings(c.command_buffer_timing, self)

    @property
    def encoder_timings(self) -> list[Timing]:
        return read_timings(c.command_buffer_encoder_timing, self)

    @property
    def timings(self) -> list[tuple[str, float]]:
        """Just the name and the seconds of each command."""
        return [(timing.name, timing.seconds) for timing in self.command_timings]

    def __enter__(self) -> CommandBuffer:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self.commit()
            self._finish()


class Queue(Handle):
    """Runs its command buffers in order."""

    _kind = "queue"

    def __init__(self, device: DeviceLike = None, *, max_command_buffers: int = 0, label: str = "") -> None:
        """Making a command buffer waits while `max_command_buffers`, by default 64, are committed and unfinished."""
        self.device = _device.device(device)
        self._adopt(call(c.queue_create_sized, self.device, *desc(_QueueDesc(max_command_buffers, label_of(label)))))

    def command_buffer(self, *, timeout: float = 0, time_commands: bool = False, label: str = "") -> CommandBuffer:
        return CommandBuffer(self, timeout=timeout, time_commands=time_commands, label=label)

    def release_scratch(self) -> None:
        """Free the memory that it keeps for the parallel primitives."""
        c.queue_release_scratch(self)


_queues: dict[int, Queue] = {}


def queue_of(device: Device) -> Queue:
    """The one that calls to kernels use."""
    return _queues.get(device._as_parameter_) or _queues.setdefault(device._as_parameter_, Queue(device))
