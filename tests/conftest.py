"""Fixtures for every test. TOMBAC_TOOL names the tool to test; the default is build/tombac."""

import functools
import json
import os
import subprocess

import assembly
import pytest
from driver import TOOL, Driver


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    """One scratch cache for the whole run, IR verified after each pass, and no falling back on generic code."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with pytest.MonkeyPatch.context() as patch:
        for name in ("TOMBAC_DEVICE", "TOMBAC_CHECK", "TOMBAC_TRACE"):
            patch.delenv(name, raising=False)
        patch.setenv("TOMBAC_CACHE", str(shared / "cache"))
        patch.setenv("TOMBAC_TUNING", str(shared / "tuning.json"))
        patch.setenv("TOMBAC_VERIFY", "1")
        patch.setenv("TOMBAC_NO_FALLBACK", "1")
        yield


@functools.cache
def device_kinds():
    listing = subprocess.run([TOOL, "devices", "--json"], capture_output=True, check=True, timeout=60)
    return {device["kind"] for device in json.loads(listing.stdout)["devices"]}


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """The name of each device in turn."""
    if request.param == "cuda" and "cuda" not in device_kinds():
        pytest.skip("no CUDA device is present")
    return request.param


@pytest.fixture
def tombac(device, tmp_path, request):
    """The tool, on each device in turn. Where there is ptxas but no GPU, each kernel's PTX must at least assemble."""
    tool = Driver(device, tmp_path, request.path.parent)
    if assembly.PTXAS and "cuda" not in device_kinds():
        tool.after_run = assembly.assemble
    return tool


@pytest.fixture
def tombac_cpu(tmp_path, request):
    """The tool on the CPU alone, for behaviour that no device changes."""
    return Driver("cpu", tmp_path, request.path.parent)
