"""Run Metal kernels on the CPU and on NVIDIA GPUs, with NumPy arrays in and out.

lib = tombac.compile(source)
lib.saxpy(x, y, 2.0, threads=len(x))
"""

from . import parallel
from ._array_functions import argsort, compact, expand, gaussian_blur, scan
from ._bindings import Raw
from ._bins import Bins, bin_points
from ._buffer import Buffer
from ._check import Check, CheckWarning, check
from ._commands import CommandBuffer, Event, LogMessage, Queue
from ._device import Device, device, devices
from ._encoders import BlitEncoder, ComputeEncoder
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
from ._formats import PixelFormat, pixel_formats
from ._kernel import Kernel, Library, Seconds, compile
from ._library import ComputePipeline, Function, write_archive
from ._metal_kernel import MetalKernel, metal_kernel
from ._native import c as _c
from ._reflection import Argument, Constant, Member, Reflection
from ._regions import Regions
from ._render_encoder import Attachment, RenderEncoder
from ._render_state import Blend, ColorTarget, DepthStencilState, RenderPipeline, Stencil, VertexAttribute, VertexLayout
from ._sampler import Sampler
from ._texture import Texture
from ._timing import Timing, span, trace
from ._tune import Trial, Tuning, tune
from ._tuning_table import Choice, tuned

__version__: str = _c.version().decode()

__all__ = [
    "Argument",
    "ArgumentError",
    "Attachment",
    "Bins",
    "Blend",
    "BlitEncoder",
    "Buffer",
    "Check",
    "CheckError",
    "CheckWarning",
    "Choice",
    "ColorTarget",
    "CommandBuffer",
    "CompileError",
    "ComputeEncoder",
    "ComputePipeline",
    "Constant",
    "DepthStencilState",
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
    "LogMessage",
    "Member",
    "MetalKernel",
    "NotFoundError",
    "OutOfMemoryError",
    "PixelFormat",
    "Queue",
    "Raw",
    "Reflection",
    "Regions",
    "RenderEncoder",
    "RenderPipeline",
    "Sampler",
    "Seconds",
    "Stencil",
    "Texture",
    "Timing",
    "Trial",
    "Tuning",
    "VertexAttribute",
    "VertexLayout",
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
    "parallel",
    "pixel_formats",
    "scan",
    "span",
    "trace",
    "tune",
    "tuned",
    "write_archive",
]
