"""Archives whose state is damaged, or that lack a key because they are older than it."""

import functools
import shutil

import numpy as np
import pytest

from support.archives import alter, archived, findings
from support.background import SMALL
from support.datasets import saved
from support.program import call, refusal, result

pytestmark = pytest.mark.sanitized

# Each try of one of these takes one step, or one group of timings.
LINES = {
    "run": f"run {SMALL} --batch 2,4 --alpha 0.1,0.2 --steps 50 --log-every 10 --repeats 2",
    "sweep": f"sweep {SMALL} --batch 512,1024 --target 0.5 --repeats 2 --race",
    "scale": f"scale {SMALL} --batch 1..512 --repeats 1 --steps 2",
}


def one_try(name, archive):
    return [*LINES[name].split(), "-o", archive, "--resume", "--time-limit", "0s"]


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    @functools.cache
    def archive_of(name):
        archive = tmp_path_factory.mktemp("stopped") / "a.h5"
        call(*one_try(name, archive), status=75)
        return archive

    return archive_of


@pytest.mark.parametrize(
    ("name", "place", "value", "named"),
    [
        ("run", "resume/trial/step", 11, "resume/trial/step"),
        ("run", "resume/trial/step", 10**12, "resume/trial/step"),
        ("run", "resume/trial/step", -1, "resume/trial/step"),
        ("run", "resume/trial/state", np.zeros((2, 3)), "resume/trial/state"),
        ("run", "resume/trial", None, "resume/trial"),
        ("run", "runs/0000/step", [7], "runs/0/step"),
        ("run", "runs/0001/loss_each", np.ones((3, 1)), "runs/1/loss_each"),
        ("run", "runs/0001/loss", np.ones(4), "runs/1/loss"),
        ("run", "runs/0001/batch", 0, "runs/1/batch"),
        ("run", "runs/0001/batch", 4, "runs are not"),
        ("run", "runs/0002/alpha", -1.0, "runs/2/alpha"),
        ("run", "runs/0002/outcome", "won", "runs/2/outcome"),
        ("run", "runs/0002/outcome", "reached", "runs/2/step"),
        ("run", "runs/0003", None, "runs are not"),
        ("run", "batches/0001", None, "batches are not"),
        ("sweep", "resume/rungs/0000/rung", 2**40, "resume/rungs/0/rung"),
        ("sweep", "resume/rungs/0001/batch", 3, "resume/rungs/1/batch"),
        ("sweep", "resume/trial/step", 5, "resume/trial/step"),
        ("sweep", "sweeps/0000/points/0001", None, "sweeps do not"),
        ("sweep", "sweeps/0000/target", 0.25, "sweeps do not"),
        ("sweep", "sweeps/0000/points/0000/alpha", 0.0, "sweeps/0/points/0/alpha"),
        ("sweep", "batches/0000/alpha_safe", 0.0, "batches/0/alpha_safe"),
        ("scale", "scale/points", None, "scale/points"),
        ("scale", "scale/points/0000/nodes", 0, "scale/points"),
    ],
)
def test_damaged_state_is_refused_by_name_and_left_as_it_is(
    stopped, tmp_path, name, place, value, named
):
    archive = shutil.copy(stopped(name), tmp_path / "a.h5")
    alter(archive, place, value)
    before = archive.read_bytes()
    message = refusal(*one_try(name, archive), ranks=2 if "trial" in place else 1)
    assert f"{archive}: cannot resume" in message and named in message
    assert archive.read_bytes() == before
    assert result("show", archive)["status"] == "stopped"


def test_logged_steps_that_the_options_would_not_give_are_refused(tmp_path):
    archive = tmp_path / "a.h5"
    line = [*one_try("run", archive), "--log-every", 1]
    call(*line, status=75)
    assert archived(archive)["runs"]["0000"]["step"] == [0, 1]
    alter(archive, "runs/0000/step", [0, 60])
    assert "runs/0/step" in refusal(*line)


def test_plan_refuses_a_damaged_sweep(stopped, tmp_path):
    archive = shutil.copy(stopped("sweep"), tmp_path / "a.h5")
    alter(archive, "sweeps/0000/points/0001/batch", -4)
    assert f"{archive} is damaged: sweeps/0/points/1/batch" in refusal("plan", archive)


def test_an_archive_from_before_an_option_resumes_at_its_default(stopped, tmp_path):
    archive = shutil.copy(stopped("run"), tmp_path / "a.h5")
    for place in ("options/seed", "options/sampling", "options/predict"):
        alter(archive, place, None)
    line = [*LINES["run"].split(), "--resume", "-o"]
    assert "--seed is 0 in the first and 3" in refusal(*line, archive, "--seed", 3)
    call(*line, archive)
    call(*line, tmp_path / "unbroken.h5")
    assert findings(archive) == findings(tmp_path / "unbroken.h5")


def test_plan_compares_preprocessing_whichever_archive_lacks_the_key(tmp_path):
    data = saved(tmp_path, np.random.default_rng(0).normal(size=(40, 3)))
    for name, options in {"old": [], "plain": [], "centred": ["--center"]}.items():
        call("predict", *data, *options, "--batch", "1..8", "-o", tmp_path / f"{name}.h5")
    alter(tmp_path / "old.h5", "data/preprocessing/center", None)
    for order in (1, -1):
        assert "--center" in refusal("plan", *["old.h5", "centred.h5"][::order], cwd=tmp_path)
        assert result("plan", *["old.h5", "plain.h5"][::order], cwd=tmp_path)["sweeps"]
