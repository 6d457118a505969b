"""Each example checks its own result, and exits with 0 only if it is right."""

import os
import subprocess

import pytest
from driver import TOOL


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("gradient", ["gradient.png"]),
        ("ping_pong 70 9", []),
        ("variants 1001", ["variants-tuning.json"]),
        ("sparse_regions 384", ["sparse_regions.png"]),
        ("points_in_sphere 5001", []),
        ("particles 301 45", [f"particles-00{i}.png" for i in range(4)]),
        ("mesh 90", ["mesh.png"]),
    ],
)
def test_example(device, tmp_path, line, written):
    name, *arguments = line.split()
    environment = os.environ | {"TOMBAC_DEVICE": device}
    subprocess.run(
        [TOOL.parent / "examples" / name, *arguments], cwd=tmp_path, env=environment, check=True, timeout=300
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == written
