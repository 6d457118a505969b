import contextlib
import signal
from pathlib import Path

import pytest
import tombac


@pytest.fixture(scope="module")
def lib():
    return tombac.compile(Path(__file__).with_name("kernels.metal"))


@pytest.fixture(autouse=True)
def default_device(request, monkeypatch):
    """A test that takes `device` runs on each in turn, and the others on the CPU."""
    monkeypatch.setenv(
        "TOMBAC_DEVICE", request.getfixturevalue("device") if "device" in request.fixturenames else "cpu"
    )


@pytest.fixture
def ctrl_c_after():
    @contextlib.contextmanager
    def interrupt(seconds):
        previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)

    return interrupt
