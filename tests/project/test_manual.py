"""The manual's examples run."""

import os
import re
import subprocess
import sys
from pathlib import Path

from driver import ROOT, TOOL


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)
    assert found
    return found


def run(command, folder):
    path = os.pathsep.join([str(TOOL.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(TOOL.parent / "python"), "TOMBAC_DEVICE": "cpu"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_tutorial(tmp_path):
    (tmp_path / "sum.metal").write_text(blocks("tutorial.md", "metal")[0])
    printed = run(["bash", "-ec", "".join(blocks("tutorial.md", "sh"))], tmp_path)
    assert "32640 98176\n" in printed and "found\n" in printed and (tmp_path / "sums.npy").exists()


def test_the_python_page(tmp_path):
    run([sys.executable, "-c", "".join(blocks("python.md", "python")) + "test_softmax(5)"], tmp_path)
    assert (tmp_path / "trace.json").exists()


def test_the_page_on_pythons_objects(tmp_path):
    run([sys.executable, "-c", "".join(blocks("python-objects.md", "python"))], tmp_path)


def test_the_sparse_work_page(tmp_path):
    source = "#include <metal_stdlib>\nusing namespace metal;\n" + blocks("sparse-work.md", "metal")[0]
    (tmp_path / "sparse.metal").write_text(source)
    run(["tombac", "compile", "sparse.metal"], tmp_path)


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^-\w ]", "", heading).lower().replace(" ", "-") for heading in headings]
                assert anchor in slugs, f"{page.name}: {file}#{anchor}"
