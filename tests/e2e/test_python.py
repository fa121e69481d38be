"""The Python functions against the program on files of the same data."""

import datetime
import os
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

import critbatch
from support.calls import scratch  # noqa: F401
from support.datasets import saved
from support.program import call, refusal, result

SMALL = "gaussian:rows=200,columns=4,decay=1,noise=0.01"
RANDOM = np.random.default_rng(0)
X = np.where(RANDOM.random((120, 5)) < 0.6, RANDOM.normal(size=(120, 5)), 0)
Y = X @ np.arange(1.0, 6) + 0.01 * RANDOM.normal(size=120)
FRAME = pd.DataFrame(X, columns=["a", "b, c", "é", "2020", "y"])

# Keywords, and the same options as they are typed.
COMMANDS = {
    "stats": ({"ridge": 0.1, "predict": True}, "--ridge 0.1 --predict"),
    "run": (
        {"batch": range(2, 4), "alpha": ["safe", 0.01], "steps": 20, "tag": {"a": 1, "b": "c,d"}},
        "--batch 2,3 --alpha safe,0.01 --steps 20 --tag a=1 --tag b=c,d",
    ),
    "predict": (
        {"target": [0.1, 0.01], "standardize": True, "method": ["sgd", "momentum:beta=0.5"]},
        "--target 0.1,0.01 --standardize --method sgd --method momentum:beta=0.5",
    ),
    "sweep": (
        {"batch": "1..32", "repeats": np.int64(2), "center": False, "seed": None},
        "--batch 1..32 --repeats 2",
    ),
    "scale": (
        {"batch": np.array([4]), "steps": 2, "repeats": 1},
        "--batch 4 --steps 2 --repeats 1",
    ),
}
# What tells of the files, the command line or the clock.
INCIDENTAL = {"sources", "formats", "y_source", "y_file", "dataset", "y_dataset", "y_column"}
INCIDENTAL |= {"output", "arguments", "command_line", "created", "updated", "attempts"}

pytestmark = pytest.mark.filterwarnings("ignore::critbatch.Warning")


def littering(folder):
    """A lone process of Open MPI 5 leaves a folder, which `scratch` would blame on Python."""
    return os.environ | {"TMPDIR": str(folder)}


def essence(tree):
    if isinstance(tree, list):
        return [essence(item) for item in tree]
    if not isinstance(tree, dict):
        return tree
    if "scale" in tree:
        timed = [(point["ranks"], point["batch"]) for point in tree["scale"]["points"]]
        tree = tree | {"scale": timed, "warnings": None, "machine": tree["machine"]["ranks"]}
    keys = [key for key in tree if key not in INCIDENTAL and "seconds" not in key]
    return {key: essence(tree[key]) for key in keys}


def in_memory_and_on_disk(kind, folder):
    if kind == "dense":
        return (X.astype(np.float32), Y), saved(folder, X.astype(np.float32), Y)
    np.save(folder / "y.npy", Y)
    if kind == "sparse":
        scipy.io.mmwrite(folder / "x.mtx", scipy.sparse.coo_matrix(X), precision=17)
        return (scipy.sparse.csc_array(X), Y), [folder / "x.mtx", "--y-file", folder / "y.npy"]
    FRAME.to_csv(folder / "x.csv", index=False)
    return (FRAME, pd.Series(Y)), [folder / "x.csv", "--y-file", folder / "y.npy"]


@pytest.mark.parametrize(
    ("command", "kind", "ranks"),
    [
        (command, kind, ranks)
        for i, command in enumerate(COMMANDS)
        for j, kind in enumerate(("dense", "sparse", "pandas"))
        for ranks in ((1, 2) if i % 3 == j else (1,))
    ],
)
def test_a_function_gives_the_json_of_its_command(tmp_path, command, kind, ranks):
    keywords, typed = COMMANDS[command]
    data, files = in_memory_and_on_disk(kind, tmp_path)
    found = getattr(critbatch, command)(*data, ranks=ranks, **keywords)
    expected = result(command, *files, *typed.split(), ranks=ranks, env=littering(tmp_path))
    assert essence(found.json) == essence(expected)


def test_a_study_is_a_sweep_a_scale_and_their_plan(tmp_path):
    study = critbatch.study(
        X, Y, ranks=[1, 2], batch="2..32", target=[0.1, 0.03], repeats=2, max_ranks=4, tag="a=b"
    )
    folder = study.save(tmp_path / "study")
    sweep, scale, plan = (result("show", folder / f"{n}.h5") for n in ("sweep", "scale", "plan"))
    typed = ["--batch=2..32", "--target=0.1,0.03", "--repeats=2"]
    assert essence(sweep["sweeps"]) == essence(
        result("sweep", *saved(tmp_path, X, Y), *typed, ranks=2)["sweeps"]
    )
    assert study.b_knee == sweep["sweeps"][1]["b_knee"]
    assert {point["ranks"] for point in scale["scale"]["points"]} == {1, 2}
    assert scale["options"]["repeats"] != 2
    assert sweep["tags"] == scale["tags"] == plan["tags"] == {"a": "b"}

    files = [folder / "sweep.h5", folder / "scale.h5"]
    expected = result("plan", *files, "--max-ranks=4")["plan"]
    assert study.json["plan"] == plan["plan"] == expected
    assert critbatch.plan(files, max_ranks=4).json["plan"] == expected
    assert list(study.frames["archives"]["command"]) == ["sweep", "scale", "plan"]


def test_a_predicted_study_writes_its_folder_and_its_job(tmp_path):
    job = tmp_path / "job.sbatch"
    critbatch.study(SMALL, predicted=True, batch=[4, 8], output=tmp_path / "s", sbatch=job)
    assert result("show", tmp_path / "s" / "sweep.h5")["command"] == "predict"
    assert "plan" in result("show", tmp_path / "s" / "plan.h5")
    assert SMALL in job.read_text()


@pytest.mark.parametrize(
    ("keywords", "complaint"),
    [
        ({"deadline": 5}, "--deadline"),
        ({"standardise": True}, "--standardize"),
        ({"sbatch": "job"}, "no job can read"),
        ({"ranks": [0, 1]}, "whole numbers from 1"),
    ],
)
def test_a_study_is_refused_before_its_sweep(tmp_path, keywords, complaint):
    with pytest.raises(critbatch.Error, match=complaint):
        critbatch.study(X, Y, output=tmp_path, **keywords)
    assert list(tmp_path.iterdir()) == []


def test_a_result_prints_saves_draws_and_reports(tmp_path):
    found = pickle.loads(pickle.dumps(critbatch.predict(SMALL, target=[0.1, 0.01, 0.03])))
    assert found.b_knee == found.frames["sweeps"].set_index("target")["b_knee"][0.01]
    archive = found.save(tmp_path / "a.h5")
    assert f"{found}\n" == call("show", archive).stdout
    assert result("show", archive)["sweeps"] == found.json["sweeps"]

    assert found.plot().axes[0].get_ylabel() == "steps to the target"
    drawn = found.plot("spectrum").axes[0].lines[0].get_ydata()
    assert list(drawn) == found.json["stats"]["eigenvalues"]
    with pytest.raises(critbatch.Error, match=r"no figure called 'x'.*spectrum"):
        found.plot("x")
    assert f"b_knee = {found.b_knee:.3g}" in found.report(tmp_path / "report").read_text()

    found.save(archive)
    (tmp_path / "data.h5").write_text("precious")
    with pytest.raises(critbatch.Error, match="left as it is"):
        found.save(tmp_path / "data.h5")

    plan = critbatch.plan(found, row_seconds=1e-6, latency=1e-6, bandwidth=1e9)
    typed = ["--row-seconds=1e-6", "--latency=1e-6", "--bandwidth=1e9"]
    assert plan.json["plan"] == result("plan", archive, *typed)["plan"]


def test_a_failure_has_the_programs_message_and_status(tmp_path):
    (tmp_path / "x.csv").write_text("a,b,c\n1,x,\n2,y,3\n")
    with pytest.raises(critbatch.Error) as failure:
        critbatch.stats(tmp_path / "x.csv", ranks=2)
    message = refusal("stats", tmp_path / "x.csv", env=littering(tmp_path))
    assert (str(failure.value), failure.value.status) == (message, 2)
    with pytest.raises(critbatch.Error, match=r"^X\.npy.*row 2"):
        critbatch.stats([[1, 2], [np.nan, 3]])


def test_a_launcher_that_fails_is_quoted(monkeypatch):
    monkeypatch.setenv("CRITBATCH_LAUNCHER", "ls --no-such-option")
    with pytest.raises(critbatch.Error, match=r"(?s)status 2.*ls: .*no-such-option") as failure:
        critbatch.stats(SMALL, ranks=2)
    assert failure.value.status == 1


def test_warnings_are_the_programs_and_point_at_the_caller():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = critbatch.run(X * [1e3, 1, 1, 1, 1], alpha=1, batch=1, steps=50)
    assert [str(each.message) for each in caught] == [w["message"] for w in found.json["warnings"]]
    assert {(each.category, each.filename) for each in caught} == {(critbatch.Warning, __file__)}


def test_a_stopped_command_gives_its_result_so_far_and_resumes(tmp_path):
    limit = datetime.timedelta(0)  # one step a try, and the first steps are all logged
    keywords = {"batch": 1, "steps": 1e15, "time_limit": limit, "output": tmp_path / "a.h5"}
    with pytest.warns(critbatch.Warning, match="stopped early"):
        first, second = (critbatch.run(X, Y, resume=True, **keywords).json for _ in range(2))
    assert first["status"] == "stopped"
    assert second["runs"][0]["step"][-1] > first["runs"][0]["step"][-1]
