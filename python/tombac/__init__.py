"""Run Metal kernels on the CPU and on NVIDIA GPUs, with NumPy arrays in and out.

lib = tombac.compile(source)
lib.saxpy(x, y, 2.0, threads=len(x))
"""

from ._bindings import Raw
from ._check import Check, CheckWarning, check
from ._commands import BlitEncoder, CommandBuffer, ComputeEncoder, Event, Queue, trace
from ._device import Device, device, devices
from ._errors import (
    ArgumentError,
    CheckError,
    CompileError,
    DeviceError,
    Diagnostic,
    Error,
    FileError,
    Finding,
    NotFoundError,
    OutOfMemoryError,
)
from ._kernel import Kernel, Library, Seconds, compile
from ._library import Argument, ComputePipeline, Function
from ._metal_kernel import MetalKernel, metal_kernel
from ._native import c as _c
from ._parallel import Bins, argsort, bin_points, compact, expand, gaussian_blur, scan
from ._resources import Buffer, Sampler, Texture
from ._tune import Trial, Tuning, tune

__version__: str = _c.version().decode()

__all__ = [
    "Argument",
    "ArgumentError",
    "Bins",
    "BlitEncoder",
    "Buffer",
    "Check",
    "CheckError",
    "CheckWarning",
    "CommandBuffer",
    "CompileError",
    "ComputeEncoder",
    "ComputePipeline",
    "Device",
    "DeviceError",
    "Diagnostic",
    "Error",
    "Event",
    "FileError",
    "Finding",
    "Function",
    "Kernel",
    "Library",
    "MetalKernel",
    "NotFoundError",
    "OutOfMemoryError",
    "Queue",
    "Raw",
    "Sampler",
    "Seconds",
    "Texture",
    "Trial",
    "Tuning",
    "argsort",
    "bin_points",
    "check",
    "compact",
    "compile",
    "device",
    "devices",
    "expand",
    "gaussian_blur",
    "metal_kernel",
    "scan",
    "trace",
    "tune",
]
