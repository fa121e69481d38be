"""`critbatch study`: three commands in one launch, which checks everything first."""

import json
import signal

import pytest

from support.archives import archived, files_in, findings
from support.background import started
from support.program import call, refusal, result, warnings_of

DATA = "gaussian:rows=300,columns=8,decay=1,noise=0.05"
QUICK = [DATA, "--batch=4,16", "--target=0.2"]
ARCHIVES = ["plan.h5", "scale.h5", "sweep.h5"]


def timed_points(shown):
    return [(point["method"], point["ranks"], point["batch"]) for point in shown["scale"]["points"]]


@pytest.mark.parametrize(
    ("first", "ranks"), [pytest.param("sweep", 1, marks=pytest.mark.sanitized), ("predict", 2)]
)
def test_it_gives_what_the_three_commands_give_apart(tmp_path, first, ranks):
    shared = [DATA, "--center", "--batch=4..16", "--method=sgd", "--method=nesterov", "--seed=5"]
    sweeping = ["--target=0.2,0.05", "--metric=error", "--steps=5000", "--repeats=3"]
    planning = ["--max-ranks=8", "--latency=1e-6", "--bandwidth=1e9", "--ranks-per-node=2"]
    folder = tmp_path / "new" / "study"
    study = ["study", *shared, *sweeping, *planning, "--tag=who=me", "-o", folder, "--json"]
    done = call(*study, *["--predicted"] * (first == "predict"), ranks=ranks)
    assert files_in(folder) == ARCHIVES
    assert json.loads(done.stdout) == result("show", folder / "plan.h5")
    assert done.stderr.count("has no effect") == (first == "predict")  # --repeats, but not --seed
    warnings = [line for line in done.stderr.splitlines() if "warning:" in line]
    assert len(warnings) == len(set(warnings))

    call(first, *shared, *sweeping, "-o", tmp_path / "sweep.h5", ranks=ranks)
    assert findings(folder / "sweep.h5") == findings(tmp_path / "sweep.h5")
    alone = result("scale", *shared, "-o", tmp_path / "scale.h5", ranks=ranks)
    assert timed_points(result("show", folder / "scale.h5")) == timed_points(alone)
    assert call("diff", folder / "scale.h5", tmp_path / "scale.h5").stdout == ""
    plan = result("plan", folder / "sweep.h5", folder / "scale.h5", *planning)
    for key in ("plan", "warnings"):
        assert json.loads(done.stdout)[key] == plan[key]
    assert plan["plan"]["target"] == 0.05
    assert all(archived(folder / name)["tags"] == {"who": "me"} for name in ARCHIVES)


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--deadline", "10"], "needs a unit"),
        (["--deadline", "0s"], "above 0"),
        (["--message-bytes=8"], "needs --row-seconds"),
        (["--max-ranks=2", "--consider-ranks=4"], "above --max-ranks"),
        (["--method=sgd:local=2", "--consider-ranks=2"], "--consider-ranks"),
        (["--ranks=1,2"], "was started on 1"),
        (["--method=sgd:local=2,workers=3", "--batch=4", "--predicted"], "nothing is left to time"),
        (["--predicted", "--method=adam"], "cannot be predicted"),
        (["--alpha=0.1"], "an option of run and predict"),
        (["--sbatch=no/such/folder/job"], "cannot write no/such/folder/job"),
        (["--sbatch=./study/scale.h5"], "also an archive"),
    ],
)
def test_a_bad_option_is_refused_before_the_data_is_read(tmp_path, options, complaint):
    assert complaint in refusal("study", "absent.npy", "-o", "study", *options, cwd=tmp_path)
    assert files_in(tmp_path) == []


def test_a_job_that_could_not_name_its_spectrum_is_refused_before_any_work(tmp_path):
    folder = tmp_path / "a,b"
    folder.mkdir()
    (folder / "variances").write_text("1\n0.5\n")
    line = ["study", "gaussian:rows=50,spectrum=variances", "-o", "study", "--sbatch=job"]
    assert "a comma would end" in refusal(*line, cwd=folder)
    assert files_in(folder) == ["variances"]


def test_it_needs_rows_and_a_folder(tmp_path):
    assert "-o DIR" in refusal("study", DATA)
    endless = ["gaussian:rows=inf,columns=4", "--predicted"]
    assert "stores no rows" in refusal("study", *endless, "-o", tmp_path)
    (tmp_path / "file").touch()
    assert "a file has that name" in refusal("study", DATA, "-o", tmp_path / "file", ranks=2)


@pytest.mark.parametrize("name", [*ARCHIVES, "job"])
def test_whatever_exists_is_refused_before_any_work(tmp_path, name):
    (tmp_path / name).write_text("mine")
    message = refusal("study", *QUICK, "-o", tmp_path, "--sbatch", tmp_path / "job")
    assert name in message and "--force" in message
    assert files_in(tmp_path) == [name] and (tmp_path / name).read_text() == "mine"


def test_resuming_replaces_a_job_that_it_wrote_and_no_other_file(tmp_path):
    line = ["study", *QUICK, "-o", tmp_path, "--resume", "--sbatch", tmp_path / "job"]
    call(*line)
    call(*line, "--brief")
    (tmp_path / "job").write_text("mine")
    assert "--force" in refusal(*line) and (tmp_path / "job").read_text() == "mine"


def test_data_in_the_place_of_an_archive_is_never_replaced(tmp_path):
    (tmp_path / "plan.h5").write_text("1,2\n3,5\n")
    assert "is an input" in refusal("study", tmp_path / "plan.h5", "-o", tmp_path, "--force")


def test_it_stops_and_goes_on_and_each_try_makes_progress(tmp_path):
    line = ["study", *QUICK, "--repeats=2", "-o", tmp_path / "study", "--resume", "--json"]
    stopped_in = []
    while len(stopped_in) < 100:
        with started(*line, "--time-limit=0s") as command:
            done = command.finish()
        if done.returncode == 0:
            break
        assert done.returncode == 75 and str(tmp_path / "study") in done.stderr.splitlines()[-1]
        stopped_in.append(json.loads(done.stdout)["command"])
    assert json.loads(done.stdout)["plan"]["batch"] in (4, 16)
    assert stopped_in == sorted(stopped_in, reverse=True) and set(stopped_in) == {"sweep", "scale"}
    call("sweep", *QUICK, "--repeats=2", "-o", tmp_path / "unbroken.h5")
    assert findings(tmp_path / "study" / "sweep.h5") == findings(tmp_path / "unbroken.h5")

    # Complete parts stay as they are, and the plan follows its options.
    before = [(tmp_path / "study" / name).read_bytes() for name in ARCHIVES[1:]]
    assert json.loads(call(*line, "--max-ranks=4").stdout)["plan"]["choices"][-1]["ranks"] == 4
    assert [(tmp_path / "study" / name).read_bytes() for name in ARCHIVES[1:]] == before
    assert "--seed" in refusal(*line, "--seed=1")


def test_force_removes_the_earlier_study_only_once_the_new_one_has_begun(tmp_path):
    call("study", *QUICK, "-o", tmp_path)
    refusal("study", "absent.npy", "-o", tmp_path, "--force")
    assert files_in(tmp_path) == ARCHIVES

    endless = [f"{DATA},seed=1", "--batch=1", "--metric=train-loss", "--target=1e-9"]
    endless += ["--steps=1e15", "--method=adam"]
    with started("study", *endless, "-o", tmp_path, "--force", ranks=2) as command:
        command.wait_until(lambda: archived(tmp_path / "sweep.h5")["status"] == "running")
        command.signal_ranks(signal.SIGUSR1, [1])
        assert command.finish().returncode == 75
    assert files_in(tmp_path) == ["sweep.h5"]


def test_no_larger_batch_is_advised_where_there_can_be_none(tmp_path):
    system = ["gaussian:rows=16,columns=2,noise=1,signal=0", "--target=1e-6", "--predicted"]
    output = result("study", *system, "--sampling=shuffle", "--batch=4..16", "-o", tmp_path)
    assert output["plan"]["batch"] == 16 and not warnings_of(output, "batch_at_edge")
