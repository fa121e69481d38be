"""The Python functions in a session: finding the program, progress, Ctrl-C, and a notebook."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import critbatch
from support.background import PATIENCE, descendants, last_step, wait_until
from support.calls import python, scratch  # noqa: F401
from support.program import PROGRAM, ROOT, result

SMALL = "gaussian:rows=200,columns=4"
ENDLESS = """
import sys, numpy, critbatch
X = numpy.random.default_rng(0).normal(size=(99, 4))
y = X[:, 0] ** 2
try:
    critbatch.run(X, y, batch=4, steps=1e15, ranks={}, checkpoint_every="20ms", output="a.h5")
except KeyboardInterrupt:
    sys.exit(130)
"""


def test_the_import_leaves_the_large_libraries_until_they_are_needed():
    added = (
        "import sys, pandas; old = {*sys.modules}; import critbatch; print(*{*sys.modules} - old)"
    )
    assert not re.findall(
        r"\b(?:matplotlib|scipy|openpyxl|jinja2|pyarrow\.parquet)\b", python(added)
    )


def test_the_program_is_found_beside_the_environment_or_its_absence_explained(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("CRITBATCH", "/no/such/program")
    with pytest.raises(critbatch.Error, match="CRITBATCH is /no/such/program"):
        critbatch.stats(SMALL)

    monkeypatch.delenv("CRITBATCH")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "venv"))
    with pytest.raises(critbatch.Error, match=r"not installed.*jobs/quickstart.*CRITBATCH"):
        critbatch.stats(SMALL)

    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "critbatch").symlink_to(PROGRAM)
    assert critbatch.stats(SMALL).json["data"]["rows"] == 200


def processes_of(session):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, own, *_ = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        found += [int(stat.parent.name)] if int(own) == session and state != "Z" else []
    return found


@pytest.mark.parametrize(
    ("ranks", "send"),
    [(1, os.killpg), (2, os.killpg), (2, os.kill)],
    ids=["1", "2", "python-alone"],
)
def test_ctrl_c_leaves_no_process_and_no_temporary_file(tmp_path, scratch, ranks, send):  # noqa: F811
    """A terminal and Jupyter signal the whole process group, and other tools only Python."""
    terminal, stderr = os.openpty()
    command = [sys.executable, "-c", ENDLESS.format(ranks)]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        command, cwd=tmp_path, stderr=stderr, env=environment, start_new_session=True
    ) as session:
        os.close(stderr)
        try:
            wait_until(lambda: last_step(tmp_path / "a.h5") > 0 or session.poll() is not None)
            started = [Path(f"/proc/{pid}/exe") for pid in descendants(session.pid)]
            assert sum(exe.resolve().name == "critbatch" for exe in started) == ranks
            assert list(scratch.glob("*/X.npy"))
            if ranks == 1:
                assert re.match(rb"\r.*(%|so far)", os.read(terminal, 4096))
            send(session.pid, signal.SIGINT)
            assert session.wait(PATIENCE) == 130
            assert processes_of(session.pid) == [] and not any(exe.exists() for exe in started)
        finally:
            for pid in processes_of(session.pid):
                os.kill(pid, signal.SIGKILL)
            os.close(terminal)
    assert list(scratch.iterdir()) == []
    assert result("show", tmp_path / "a.h5")["runs"][0]["step"]


def test_the_example_notebook_runs(tmp_path, monkeypatch):
    nbclient, nbformat = map(pytest.importorskip, ("nbclient", "nbformat"))
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    notebook = nbformat.read(ROOT / "docs" / "example.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=PATIENCE)

    shown = [
        out["data"] for cell in notebook.cells for out in cell.get("outputs", []) if "data" in out
    ]
    knee = result("show", tmp_path / "digits.h5")["sweeps"][1]["b_knee"]
    assert f"b_knee = {knee:.3g}" in shown[0]["text/html"]
    assert '<img src="data:image/png' in shown[0]["text/html"]
    assert any("image/png" in each for each in shown)
