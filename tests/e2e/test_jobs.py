"""The scripts in jobs/, without Slurm: how they read arguments, and how set-up refuses."""

import os
import shutil
import signal
import subprocess

import numpy as np
import pandas as pd
import pytest

from support.program import BUILD, PROGRAM, ROOT, result
from support.scripts import MPI_ENVIRONMENT, shell
from support.slurm import wait_for

JOBS = ROOT / "jobs"
SMALL = "gaussian:rows=200,columns=4"


@pytest.fixture(autouse=True)
def outside_slurm(monkeypatch):
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CRITBATCH", str(PROGRAM))
    monkeypatch.setenv("CRITBATCH_LAUNCHER", "mpirun -n 1")


def test_a_study_gives_each_option_to_the_commands_that_take_it(tmp_path):
    data = tmp_path / "my \"rows\" $HOME 'x'.npy"
    np.save(data, np.random.default_rng(0).normal(size=(200, 5)))
    folder = tmp_path / "a *study*"
    words = [JOBS / "study.sbatch", "--center", data, "--y-column", "-1", "--tag", "who=--force"]
    words += ["--target=0.5,0.3", "--repeats", "3", "--batch=4..32", "--ranks", "1"]
    words += ["--max-ranks", "1", f"-o{folder}"]
    shell(*words)

    sweep, scale, plan = (result("show", folder / f"{n}.h5") for n in ("sweep", "scale", "plan"))
    for shown in (sweep, scale):
        assert (shown["data"]["columns"], shown["options"]["center"]) == (4, True)
    assert sweep["tags"] == scale["tags"] == plan["tags"] == {"who": "--force"}
    assert [entry["target"] for entry in sweep["sweeps"]] == [0.5, 0.3]
    assert sweep["options"]["repeats"] == 3 != scale["options"]["repeats"]
    assert [point["batch"] for point in scale["scale"]["points"]] == [4, 8, 16, 32]
    assert (plan["plan"]["target"], plan["options"]["max_ranks"]) == (0.3, 1)

    # Another study may not take the folder unasked.
    before = (folder / "sweep.h5").read_bytes()
    assert "seed" in shell(*words, "--seed=1", status=2).stderr
    assert (folder / "sweep.h5").read_bytes() == before


def test_several_methods_reach_run_and_sweep_and_a_study_times_and_compares_them(tmp_path):
    labels = ["momentum:beta=0.5", "sgd:average=3,warmup=2"]
    words = [SMALL, "--method", labels[0], f"--method={labels[1]}", "--batch=4,8", "--target=0.3"]
    shell(JOBS / "run.sbatch", *words, "-o", tmp_path / "run.h5")
    assert [run["method"] for run in result("show", tmp_path / "run.h5")["runs"][::2]] == labels

    shell(JOBS / "study.sbatch", *words, "--ranks=1", "-o", tmp_path)
    assert [sweep["method"] for sweep in result("show", tmp_path / "sweep.h5")["sweeps"]] == labels
    planned = result("show", tmp_path / "plan.h5")
    assert [method["method"] for method in planned["plan"]["methods"]] == labels
    assert {point["method"] for point in planned["scale"]["points"]} == set(labels)

    shell(JOBS / "sweep-array.sbatch", *words, "-o", tmp_path)
    merged = result("plan", *tmp_path.glob("batch-*.h5"))["sweeps"]
    assert [(sweep["method"], len(sweep["points"])) for sweep in merged] == [(m, 2) for m in labels]


@pytest.mark.parametrize(
    ("script", "arguments", "complaint"),
    [
        ("run", [], "no DATA"),
        ("run", [SMALL, "--max-ranks=2"], "run does not take --max-ranks"),
        ("study", [SMALL, "--batch"], "--batch needs a value"),
        ("study", [SMALL, "--center=no"], "the option takes none"),
        ("study", [SMALL, "--deadline", "10"], "needs a unit"),
        ("study", [SMALL, "-o", "/dev/null/study"], "cannot make the folder"),
        ("sweep-array", [SMALL, "--batch=1,$(id)"], "'$(id)' is not a whole number"),
        ("sweep-array", [SMALL, "--batch=0..4"], "'0' is not a whole number"),
        ("sweep-array", [SMALL, "--batch=8..2"], "backwards"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(tmp_path, script, arguments, complaint):
    done = shell(JOBS / f"{script}.sbatch", *arguments, cwd=tmp_path, status=2)
    assert complaint in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_value_is_never_taken_for_the_scripts_own_option(tmp_path):
    (tmp_path / "x.csv").write_text("-old,a,y\n1,2,3\n2,1,5\n4,4,1\n")
    words = ["x.csv", "--drop-columns", "-old", "--y-column", "y", "--steps=2", "-o", "run.h5"]
    shell(JOBS / "run.sbatch", *words, cwd=tmp_path)
    assert result("show", tmp_path / "run.h5")["data"]["column_names"] == ["a"]


def test_a_stopped_script_says_how_to_go_on_from_the_archive_that_it_named(tmp_path):
    words = [JOBS / "run.sbatch", SMALL, "--batch=4", "--steps=1e6", "--repeats=1"]
    advice = shell(*words, "--time-limit=0s", cwd=tmp_path, status=75).stderr.splitlines()[-1]
    shell(*words, *advice.partition("run it again with")[2].split(), cwd=tmp_path)
    (archive,) = tmp_path.iterdir()
    assert len(result("show", archive)["attempts"]) == 2


def test_a_stop_that_the_launcher_swallows_is_asked_for_again(tmp_path):
    # It asks for the stop itself, and is deaf until that has been passed on.
    (tmp_path / "launcher").write_text('trap : USR1; kill -USR1 $PPID; sleep 1; exec "$@"')
    words = [JOBS / "run.sbatch", SMALL, "--alpha=1e-9", "--steps=1e12", "--time-limit=60s"]
    done = shell(*words, cwd=tmp_path, env={"CRITBATCH_LAUNCHER": "bash launcher"}, status=75)
    assert "time limit" not in done.stderr


@pytest.mark.parametrize("mode", ["monitor", "posix"])
def test_the_modes_of_the_callers_shell_change_nothing(tmp_path, mode):
    (tmp_path / "systems").write_text(SMALL)
    words = [JOBS / "study-array.sbatch", "systems", "--batch=4", "-o", "all"]
    shell(*words, cwd=tmp_path, env={"SHELLOPTS": mode})
    assert result("show", tmp_path / "all" / "system-1" / "plan.h5")["plan"]["batch"] == 4


@pytest.mark.parametrize("script", ["study-array", "sweep-array"])
def test_force_replaces_an_earlier_jobs_archives_once_and_only_with_good_options(tmp_path, script):
    (tmp_path / "systems").write_text(SMALL)
    source = "systems" if script == "study-array" else SMALL
    words = [JOBS / f"{script}.sbatch", source, "--batch=4", "--target=0.3", "-o", "out", "--force"]

    def submit(*more, job, restarts, status=0):
        slurm = {"SLURM_JOB_ID": job, "SLURM_RESTART_COUNT": restarts}
        shell(*words, *more, cwd=tmp_path, env=slurm, status=status)
        first = min((tmp_path / "out").rglob("[sb][wa]*.h5"))
        return first.read_bytes(), result("show", first)["options"]["seed"]

    earlier = submit(job=1, restarts=0)
    assert submit("--targt=1", job=2, restarts=0, status=2) == earlier
    # Its first try was stopped before it had saved anything.
    own = submit("--seed=7", job=2, restarts=1)
    assert own[1] == 7 and submit("--seed=7", job=2, restarts=2) == own


def test_a_task_of_a_sweep_does_not_advise_more_batches(tmp_path):
    done = shell(JOBS / "sweep-array.sbatch", SMALL, "--target=0.3", "-o", tmp_path)
    assert "warning" not in done.stderr and "--batch" not in done.stdout


def test_a_list_of_systems_is_read_as_people_save_it_and_one_bad_system_stops_no_other(tmp_path):
    np.save(tmp_path / "my $(touch made) rows.npy", np.random.default_rng(0).normal(size=(50, 3)))
    lines = ["\ufeff# systems", "absent.npy", "", "'my $(touch made) rows.npy' --y-column -1 "]
    (tmp_path / "systems").write_bytes("\r\n".join(lines).encode())
    words = ["systems", "--batch=4", "--center", "--sbatch=job", "-o", "all"]
    done = shell(JOBS / "study-array.sbatch", *words, cwd=tmp_path, status=2)
    assert done.stderr.count("error:") == 1
    found = result("list", "all", "--tag=system=2", cwd=tmp_path)["archives"]
    assert [(entry["columns"], entry["status"]) for entry in found] == [(2, "complete")] * 3
    assert not (tmp_path / "made").exists() and (tmp_path / "all" / "system-2" / "job").exists()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f"{SMALL}\n\nit's.npy\n".encode(), "line 3: a quote is not closed"),
        (b"--center\n", "line 1: there is no DATA"),
        (f"{SMALL} -o here\n".encode(), "line 1: -o"),
        (b"# none\n", "lists no systems"),
        (SMALL.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_list_of_systems_is_refused_before_any_work(tmp_path, text, complaint):
    (tmp_path / "systems").write_bytes(text)
    assert complaint in shell(JOBS / "study-array.sbatch", "systems", cwd=tmp_path, status=2).stderr
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("script", ["study-array.sbatch", "sweep-array.sbatch"])
def test_an_array_with_gaps_is_refused_before_any_work(tmp_path, script):
    (tmp_path / "list").write_text(SMALL)
    array = {"ID": 3, "MIN": 1, "MAX": 3, "COUNT": 2}
    task = {f"SLURM_ARRAY_TASK_{name}": value for name, value in array.items()}
    done = shell(JOBS / script, "list", "--batch=4,8", cwd=tmp_path, env=task, status=2)
    assert "without gaps" in done.stderr and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    ("needed", "offered", "launcher"),
    [
        ("pmix", "none cray_shasta pmi2 pmix", "srun --mpi=pmix"),
        ("pmix", "none cray_shasta pmi2", "mpirun"),
        ("pmi2", "none cray_shasta pmi2 pmix", "srun --mpi=pmi2"),
    ],
)
def test_the_launcher_is_one_that_slurm_offers(tmp_path, needed, offered, launcher):
    mocks = {
        "srun": f'printf "\\t%s\\n" {offered} >&2',
        "mpirun": "true",
        "critbatch": f'"{PROGRAM}" "$@" | sed "s/--mpi=[a-z0-9_]*/--mpi={needed}/"',
    }
    for name, script in mocks.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    job = {"SLURM_JOB_ID": 1, "SLURM_NTASKS": 4, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = shell(JOBS / "run.sbatch", SMALL, env=job | {"CRITBATCH": "", "CRITBATCH_LAUNCHER": ""})
    assert f"critbatch: {launcher} -n 4 " in done.stderr


def test_the_site_file_names_the_program(tmp_path):
    site = tmp_path / "site.sh"
    site.write_text("echo $UNSET_AS_IN_MODULE_SYSTEMS; false\nCRITBATCH=/no/such/program\n")
    done = shell(JOBS / "run.sbatch", SMALL, env={"CRITBATCH_SITE": site}, status=2)
    assert "cannot find the program /no/such/program" in done.stderr


def test_ctrl_c_stops_a_script_in_good_order(tmp_path):
    archive = tmp_path / "run.h5"
    command = [JOBS / "run.sbatch", SMALL, "--alpha=1e-9", "--steps=1e9", "-o", archive]
    with subprocess.Popen(command, env=os.environ | MPI_ENVIRONMENT, start_new_session=True) as job:
        try:
            wait_for(lambda: archive.exists() or job.poll() is not None, lambda: "no archive")
        finally:
            os.killpg(job.pid, signal.SIGINT)
        assert job.wait(timeout=300) == 75
    assert result("show", archive)["status"] == "stopped"


@pytest.mark.parametrize("script", ["jobs/quickstart", "tests/run"])
def test_set_up_names_what_is_missing(tmp_path, script):
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in ("bash", "dirname", "mkdir", "paste", "realpath"):
        (tools / name).symlink_to(shutil.which(name))
    bare = {"PATH": tools, "CRITBATCH_BUILD": tmp_path / "build", "CRITBATCH_INSTALL": "none"}
    message = shell(ROOT / script, env=bare, status=1).stderr
    for word in ("cmake is not on PATH", "mpirun is not on PATH", "libhdf5-dev", "micromamba"):
        assert word in message
    assert "slurm" not in message


def test_the_tests_find_a_library_that_was_installed_after_the_quickstart(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(stand_in NONE)\n"
        'file(WRITE ${CMAKE_BINARY_DIR}/compile_commands.json "[]")\n'
        "add_custom_target(product)\nfind_package(PkgConfig)\npkg_check_modules(LATE late)\n"
        "if(LATE_FOUND)\n  add_custom_target(suites ALL touch suites-built)\nendif()\n"
    )
    script = 'source "$0"; source_dir=$PWD; compile "$1"'
    build = tmp_path / "build"
    env = {"CRITBATCH_BUILD": build, "CRITBATCH_CMAKE_OPTIONS": "", "PKG_CONFIG_PATH": tmp_path}
    shell("bash", "-c", script, JOBS / "lib" / "setup.sh", "product", cwd=tmp_path, env=env)
    (tmp_path / "late.pc").write_text("Name: late\nDescription: none\nVersion: 1\n")
    shell("bash", "-c", script, JOBS / "lib" / "setup.sh", "all", cwd=tmp_path, env=env)
    assert (build / "suites-built").exists()


def test_the_quickstart_converts_a_file_that_needs_it(tmp_path):
    if not (BUILD / "venv" / "bin" / "critbatch-convert").exists():
        pytest.skip("the build folder has no Python environment")
    x = np.random.default_rng(0).normal(size=(60, 3))
    data = tmp_path / "it's $(touch run) *.parquet"
    pd.DataFrame({"e": list(x), "y; z": x.sum(axis=1), "note": "a"}).to_parquet(data)
    words = [
        data,
        "--y-column",
        "y; z",
        "--drop-columns=note",
        "--center",
        "--batch=4",
        "--ranks=1",
    ]
    ready = {"CRITBATCH_BUILD": BUILD, "CRITBATCH_INSTALL": "none", "CRITBATCH_CMAKE_OPTIONS": ""}
    shell(JOBS / "quickstart", *words, "-o", "a study", cwd=tmp_path, env=ready)
    sweep = result("show", tmp_path / "a study" / "sweep.h5")
    assert sweep["stats"]["solution"] == pytest.approx([1, 1, 1])
    assert sweep["data"]["column_means"] == pytest.approx(x.mean(axis=0))
    assert sorted(tmp_path.iterdir()) == [tmp_path / "a study", data]


@pytest.mark.skipif(not shutil.which("critbatch-report"), reason="the package is not installed")
def test_a_study_with_nothing_to_plan_still_gets_its_report(tmp_path):
    words = [SMALL, "--batch=1,2", "--steps=3", "--ranks=1", "-o", tmp_path]
    assert "nothing to plan" in shell(JOBS / "study.sbatch", *words, status=2).stderr
    assert (tmp_path / "report" / "index.html").stat().st_size > 0
