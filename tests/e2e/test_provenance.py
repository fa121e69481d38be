"""What an archive says of its own making, and the line that repeats it."""

import json
import os
import shlex
import socket
import subprocess
from datetime import datetime, timezone
from pathlib import Path

import numpy as np
import pytest

from support.archives import findings
from support.program import PROGRAM, ROOT, call, result
from support.releases import FIRST_RELEASE, unpack
from support.scripts import shell

DATA = "gaussian:rows=300,columns=8,decay=1,noise=0.05"


def now():
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def repeat(archive, more, cwd):
    """Runs the line that `show --command` gives, with `more` at its end."""
    (line,) = call("show", archive, "--command", cwd=cwd).stdout.splitlines()
    path = f"{PROGRAM.parent}:{os.environ['PATH']}"
    shell("bash", "-c", f"{line} {more}", cwd=cwd, env={"PATH": path})
    return line


def test_each_try_is_kept_with_its_ranks_and_its_time(tmp_path):
    line = ["run", DATA, "--batch=4", "--steps=1e15", "-o", tmp_path / "a.h5", "--resume"]
    start = now()
    elsewhere = os.environ | {"TZ": "XXX-11", "SLURM_JOB_ID": "17"}
    first = result(*line, "--time-limit=1.1s", status=75, env=elsewhere)
    second = result(*line, "--time-limit=0.1s", status=75, ranks=2)
    one, two = second["attempts"]
    assert [one] == first["attempts"]
    assert (
        start <= second["created"] == one["started"] < two["started"] <= second["updated"] <= now()
    )
    assert (one["ranks"], one["slurm_job_id"], one["seconds"] >= 1.1) == (1, "17", True)
    assert (two["ranks"], two["slurm_job_id"], two["seconds"] >= 0.1) == (2, None, True)
    assert two["hosts"] == [socket.gethostname()]
    shown = call("show", tmp_path / "a.h5").stdout
    assert "1 rank on 1 node, Slurm job 17" in shown and "last try, 2 ranks" in shown


def test_the_machine_has_its_processor_and_the_revision_that_was_built():
    machine = result("stats", DATA)["machine"]
    assert machine["cpu"] is None or f": {machine['cpu']}\n" in Path("/proc/cpuinfo").read_text()
    asked = f"git -C {shlex.quote(str(ROOT))} rev-parse HEAD"
    has_git = (ROOT / ".git").exists() and subprocess.getstatusoutput(asked)[0] == 0
    assert (machine["revision"] is not None) == has_git
    if has_git:
        commit = machine["revision"].removesuffix("-dirty")
        assert shell("git", "-C", ROOT, "cat-file", "-t", commit).stdout == "commit\n"


def test_a_released_archive_that_is_resumed_keeps_its_try_without_a_date(tmp_path):
    unpack(FIRST_RELEASE, tmp_path)
    archive = tmp_path / "run-stopped.h5"
    before = result("show", archive)
    assert "created" not in before
    repeat(archive, "-o run-stopped.h5 --resume", tmp_path)
    after = result("show", archive)
    old, new = after["attempts"]
    assert (after["created"], old["started"], old["seconds"]) == (None, None, None)
    assert (old["ranks"], old["hosts"]) == (before["machine"]["ranks"], before["machine"]["hosts"])
    assert new["started"] <= after["updated"]


@pytest.mark.parametrize(
    ("options", "ranks"),
    [
        ("stats --ridge 0.1 --predict --weights", 1),
        ("run --alpha 0.01,safe --epochs 0.5 --seed 3 --groups 2 --sampling shuffle --resume", 2),
        ("run --target 0.5 --batch 2..8 --kernel portable --time-limit 1h --force --json", 1),
        ("run --alpha 0.01 --batch 6 --steps 20 --method sgd:local=2", 3),
        ("sweep --batch 2,8 --target 0.5 --method sgd:local=2", 2),
        ("predict --alpha 0.01 --steps 7 --batch 3", 1),
        ("sweep --metric test-loss --target 0.5 --holdout 0.2 --batch 2,8 --method adam", 2),
        ("scale --batch 4 --repeats 2 --steps 5", 2),
    ],
)
def test_the_line_repeats_the_work_from_any_folder(tmp_path, options, ranks):
    folder = tmp_path / "it's $(touch made)\n*"
    folder.mkdir()
    table = np.random.default_rng(0).normal(size=(200, 5))
    table[:, -1] = table[:, :3].sum(axis=1)
    np.savetxt(folder / "-x.csv", table, delimiter=",", header="a,b,c,d e,y's", comments="")
    data = ["--y-column", "y's", "--drop-columns", "d e", "--center", "--tag", "a b=$c=d"]
    call(*options.split(), *data, "-o", "../first.h5", "--", "-x.csv", cwd=folder, ranks=ranks)

    line = repeat(tmp_path / "first.h5", "-o second.h5", tmp_path)
    assert not any(word in line for word in ("--resume", "--force", "--json", "--output", " -o"))
    assert line.startswith("mpirun") == any(w in options for w in ("scale", "local", "adam"))
    assert call("diff", "first.h5", "second.h5", cwd=tmp_path).stdout == ""
    first, second = (result("show", tmp_path / name) for name in ("first.h5", "second.h5"))
    assert second["tags"] == {"a b": "$c=d"}
    assert second["machine"]["kernel"] == first["machine"]["kernel"]
    if ranks == 1:
        first, second = (findings(tmp_path / name) for name in ("first.h5", "second.h5"))
        assert first | {"data": None} == second | {"data": None}
    assert not list(tmp_path.rglob("made"))


@pytest.mark.sanitized
def test_each_archive_of_a_study_has_a_line_of_its_own_command(tmp_path):
    options = ["--batch=4,16", "--repeats=2", "--deadline=1h", "--sbatch=job"]
    call("study", DATA, *options, "-o", "study", cwd=tmp_path)
    lines = {}
    for name in ("sweep", "scale", "plan"):
        lines[name] = repeat(tmp_path / "study" / f"{name}.h5", f"-o {name}.h5", tmp_path)
        assert call("diff", f"study/{name}.h5", f"{name}.h5", cwd=tmp_path).stdout == ""
    assert lines["sweep"] == f"critbatch sweep {DATA} --batch=4,16 --target=0.01 --repeats=2"
    archives = f"{tmp_path}/study/sweep.h5 {tmp_path}/study/scale.h5"
    assert lines["plan"] == f"critbatch plan {archives} --deadline=3600s"
    shown = json.loads(call("show", tmp_path / "plan.h5", "--command", "--json").stdout)
    assert shown["command_line"] == lines["plan"]


def test_a_plan_of_a_table_repeats_and_a_file_that_is_gone_is_named(tmp_path):
    (tmp_path / "runs.csv").write_text("batch,steps\n1,1100\n10,200\n100,110\n1000,101\n")
    call("plan", "runs.csv", "--row-seconds=1e-3", "--message-bytes=8", "-o", "a.h5", cwd=tmp_path)
    repeat(tmp_path / "a.h5", "-o b.h5", tmp_path)
    assert call("diff", "a.h5", "b.h5", cwd=tmp_path).stdout == ""
    (tmp_path / "runs.csv").unlink()
    assert (
        f"{tmp_path}/runs.csv is no longer" in call("show", tmp_path / "a.h5", "--command").stderr
    )
