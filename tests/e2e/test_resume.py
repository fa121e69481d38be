"""A command that is stopped and resumed gives what an unbroken one does."""

import itertools
import subprocess

import h5py
import numpy as np
import pytest

from support.archives import alter, archived, assert_agree, files_in, findings
from support.background import ENDLESS, SMALL, last_step
from support.datasets import saved
from support.program import call, command_line, refusal, result

# Few steps on large batches: where ranks share a busy core, each allreduce takes milliseconds.
LINES = {
    "run": f"run {SMALL} --batch 2,2048 --alpha safe,0.01,4 --steps 150 --repeats 3 --predict",
    "target": "run student:rows=400,columns=12,decay=2,dof=7 --center --target 1e-4 --repeats 3",
    "row-norm": f"run {SMALL} --batch 3 --steps 9000 --sampling row-norm --log-every 700",
    "sweep": f"sweep {SMALL} --batch 16,64,256,2048 --target 1e-1,1e-2 --repeats 4",
    "race": f"sweep {SMALL} --batch 16,2048 --target 1e-1 --repeats 4 --race",
    "disagreement": "sweep student:rows=2000,columns=8,dof=3 --batch 1..8 --target 1e-3 --repeats 1"
    " --seed 3",
    "methods": f"run {SMALL} --batch 3 --alpha 0.01,0.1,40 --steps 900 --repeats 2 --standardize"
    " --method nesterov:top=2,average=3 --method adam:ema=0.9,warmup=50,schedule=cosine"
    " --method sgd:grow=1.5,every=100,most=70 --method momentum:drop=0.5,every=700 --predict",
    "exchanges": f"run {SMALL} --batch 4,6 --alpha 0.01,40 --steps 300 --repeats 2 --standardize"
    " --ridge 0.01 --sampling shuffle --method adam:delay=1,ema=0.9 --method sgd:local=3"
    " --method nesterov:local=7,workers=4,outer=0.5,average=1,schedule=cosine",
    "rounds": f"sweep {SMALL} --batch 4,64 --target 1e-2 --repeats 2 --race"
    " --method sgd:delay=1 --method sgd:local=5,workers=2",
    "betas": "sweep gaussian:rows=12,columns=4100,decay=1 --batch 2,16 --target 0.1 --repeats 2"
    " --method momentum --method adam --method sgd:top=2",
    "scores": "run gaussian:rows=90,columns=5,decay=1,noise=0.3 --holdout 0.3 --ridge 0.01"
    " --batch 7 --sampling shuffle --epochs 90 --alpha 0.01,0.1 --repeats 2"
    " --weights --noise-scale",
    "test-loss": "sweep gaussian:rows=400,columns=8,decay=1,noise=0.1,signal=0 --holdout 0.25"
    " --sampling shuffle --metric test-loss --target 0.02,0.008 --batch 2,32 --repeats 3 --weights",
    "wide scores": "sweep gaussian:rows=40,columns=4100,decay=2,noise=0.01,signal=2 --holdout 0.2"
    " --metric train-loss --target 0.002 --batch 2,4,1024 --repeats 3",
    "predict": f"predict {SMALL} --batch 1..1024 --target 1e-1,1e-2",
    "curves": f"predict {SMALL} --batch 1..256 --alpha safe,0.1 --steps 300",
}


def unbroken(name, folder, ranks=1):
    call(*LINES[name].split(), "-o", folder / "unbroken.h5", ranks=ranks)
    return findings(folder / "unbroken.h5")


def in_pieces(name, folder, launches, growth):
    """Repeats a command under ever longer time limits, of which the first allows one step."""
    archive = folder / "pieces.h5"
    for piece, (ranks, *extra) in enumerate(itertools.cycle(launches)):
        limit = f"{0.003 * (growth**piece - 1)}s"
        arguments = [*LINES[name].split(), "-o", archive, "--resume", "--time-limit", limit, *extra]
        done = subprocess.run(
            command_line(*arguments, ranks=ranks), capture_output=True, text=True, timeout=600
        )
        assert done.returncode in (0, 75), done.stderr
        tree = archived(archive)
        assert tree["status"] == ("stopped" if done.returncode else "complete")
        assert ("resume" in tree) == bool(done.returncode)
        if done.returncode == 0:
            assert piece > 0
            return findings(archive)


@pytest.mark.parametrize("name", LINES)
def test_bit_for_bit_on_one_rank(name, tmp_path):
    assert in_pieces(name, tmp_path, [[1]], growth=2) == unbroken(name, tmp_path)


@pytest.mark.parametrize("name", ["run", "sweep", "methods", "scores", "exchanges", "rounds"])
def test_bit_for_bit_on_two_ranks(name, tmp_path):
    assert in_pieces(name, tmp_path, [[2]], growth=6) == unbroken(name, tmp_path, ranks=2)


@pytest.mark.sanitized
@pytest.mark.parametrize("name", ["run", "sweep"])
def test_to_rounding_on_other_ranks_and_groups(name, tmp_path):
    launches = [[1], [4, "--groups", 2], [3], [1]]
    assert_agree(in_pieces(name, tmp_path, launches, growth=5), unbroken(name, tmp_path))


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("source", "part"),
    [(SMALL, "sgd_0_0x0p+0"), ("gaussian:rows=30,columns=4100,decay=1", "spectrum")],
)
def test_the_predictor_is_kept_in_the_checkpoint_unless_damaged(tmp_path, source, part):
    """The saved model of another system shows in the predictions only if it is used."""

    def stopped(name, source):
        line = ["predict", source, "--batch", "1..512", "-o", tmp_path / name, "--resume"]
        call(*line, "--time-limit", "0s", status=75)
        return line, archived(tmp_path / name)["resume"]["predictor"][part]

    def last_steps(line):
        return result(*line)["sweeps"][0]["points"][-1]["predicted_steps"]

    own = last_steps(["predict", source, "--batch", "1..512"])
    other_source = source.replace("decay=1", "decay=1.5")
    stopped("other.h5", other_source)
    line, _ = stopped("swapped.h5", source)
    with (
        h5py.File(tmp_path / "swapped.h5", "r+") as file,
        h5py.File(tmp_path / "other.h5") as other,
    ):
        del file[f"resume/predictor/{part}"]
        other.copy(f"resume/predictor/{part}", file["resume/predictor"])
    assert last_steps(line) != pytest.approx(own, rel=0.01)

    line, kept = stopped("damaged.h5", source)
    alter(
        tmp_path / "damaged.h5", f"resume/predictor/{part}/values", 1.5 * np.array(kept["values"])
    )
    assert last_steps(line) == own


def test_it_goes_on_from_where_it_was(tmp_path):
    line = [*ENDLESS, "-o", tmp_path / "a.h5", "--resume", "--time-limit", "0s"]
    steps = []
    for _ in range(3):
        assert f"--resume, and -o still naming {tmp_path}/a.h5" in call(*line, status=75).stderr
        steps.append(last_step(tmp_path / "a.h5"))
    assert steps == [1, 2, 3]


@pytest.mark.sanitized
def test_a_complete_archive_is_left_alone(tmp_path):
    archive = tmp_path / "a.h5"
    line = ["run", SMALL, "--batch", 2, "--steps", 9, "-o", archive, "--resume"]
    first = call(*line, "--alpha", "0.1")
    before = archive.stat()
    again = call(*line, "--alpha", "1e-1", "--checkpoint-every", "1h", ranks=2)
    assert again.stdout == first.stdout and "already complete" in again.stderr
    assert "tags" not in again.stderr
    assert "keeps the tags" in call(*line, "--alpha=0.1", "--tag=who=me").stderr
    after = archive.stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.sanitized
def test_other_options_and_other_data_are_refused_by_name(tmp_path):
    x = np.random.default_rng(0).normal(size=(20, 3))
    archive = tmp_path / "a.h5"
    line = [*saved(tmp_path, x), "--batch", 2, "-o", archive, "--resume"]
    call("run", *line, "--time-limit", "0s", status=75)
    before = archive.read_bytes()
    for change in (
        "--batch 3",
        "--alpha 0.1",
        "--steps 5",
        "--seed 1",
        "--repeats 2",
        "--target 0.1",
        "--metric error",
        "--sampling stratified",
        "--log-every 3",
        "--center",
        "--divide 2",
    ):
        assert change.split()[0] in refusal("run", *line, *change.split())
    assert "`run`" in refusal("sweep", *line)
    x[7, 1] = np.nextafter(x[7, 1], 9)
    saved(tmp_path, x)
    assert "checksum" in refusal("run", *line, ranks=2)
    assert archive.read_bytes() == before
    assert files_in(tmp_path) == ["a.h5", "x.npy"]


def test_the_state_of_another_version_is_refused_but_its_results_are_read(tmp_path):
    line = [*ENDLESS, "-o", tmp_path / "a.h5", "--resume", "--time-limit", "0s"]
    stopped = call(*line, status=75)
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file["resume"].attrs["version"] = 99
    assert "cannot resume" in refusal(*line)
    assert call("show", tmp_path / "a.h5").stdout == stopped.stdout
