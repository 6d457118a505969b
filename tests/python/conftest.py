import pytest


@pytest.fixture(autouse=True)
def default_device(request, monkeypatch):
    """A test that takes `device` runs on each in turn, and the others on the CPU."""
    monkeypatch.setenv(
        "TOMBAC_DEVICE", request.getfixturevalue("device") if "device" in request.fixturenames else "cpu"
    )
