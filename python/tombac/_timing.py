"""Where the time goes."""

import contextlib
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ._errors import call
from ._native import Handle, c, declare, listed, struct, text

declare("trace", start="b:se", stop="b:e", span="v:sd")
_Timing = struct("tbc_timing", "name:s category:s start:d end:d encoder:z bytes:z")


@dataclass(frozen=True)
class Timing:
    """A command or an encoder. `category` is "compute", "blit" or "render", and `bytes` is what a blit wrote."""

    name: str
    category: str
    start: float
    end: float
    encoder: int
    bytes: int

    @property
    def seconds(self) -> float:
        return self.end - self.start


def read_timings(function: Any, commands: Handle) -> list[Timing]:
    found = map(_Timing.from_address, listed(function, commands))
    return [Timing(text(it.name), text(it.category), it.start, it.end, it.encoder, it.bytes) for it in found]


@contextlib.contextmanager
def trace(path: str | os.PathLike[str]) -> Iterator[None]:
    """Record every command in the block as Chrome trace events, which Perfetto opens."""
    call(c.trace_start, os.fsencode(path))
    try:
        yield
    finally:
        call(c.trace_stop)


@contextlib.contextmanager
def span(name: str) -> Iterator[None]:
    """Show the block on this thread's track of the trace."""
    start = time.monotonic()
    try:
        yield
    finally:
        c.trace_span(name.encode(), start)
