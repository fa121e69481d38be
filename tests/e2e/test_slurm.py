"""The job scripts, submitted to a real Slurm."""

import re
import shutil

import h5py
import pytest

from support.program import PROGRAM, ROOT, result
from support.slurm import LAUNCHERS, PLUGIN, private_slurm

pytestmark = pytest.mark.xdist_group("slurm")
each_launcher = pytest.mark.parametrize("launcher", LAUNCHERS, ids=["srun", "mpirun"])

JOBS = ROOT / "jobs"
TWO_NODES = ["--nodes=2", "--ntasks=2"]
SMALL = "gaussian:rows=400,columns=8"
# Few steps and long ones, since on a busy machine each allreduce waits for the scheduler.
LONG = ["gaussian:rows=400,columns=256", "--batch=100000", "--alpha=0.01", "--repeats=1"]
LONG_RUN = [*LONG, "--steps=250"]
ENDLESS_RUN = [*LONG, "--steps=1e9"]
QUICK_SWEEP = ["--target", "0.3", "--repeats", "2"]


@pytest.fixture(scope="module")
def cluster():
    with private_slurm() as started:
        yield started


@pytest.fixture
def slurm(cluster):
    yield cluster
    cluster.call("scancel", "--partition=main")


@pytest.fixture(scope="module")
def unbroken():
    return result("run", *LONG_RUN, ranks=2)["runs"][0]


def status_of(path):
    with h5py.File(path) as archive:
        return archive.attrs["status"]


@each_launcher
def test_a_signalled_job_is_requeued_and_completed(slurm, tmp_path, launcher, unbroken):
    archive = tmp_path / "it's a $run.h5"
    archive.write_text("replaced by the first try alone")
    job = slurm.submit(
        tmp_path,
        *[*TWO_NODES, JOBS / "run.sbatch", *LONG_RUN, "-o", archive.name, "--force"],
        CRITBATCH_LAUNCHER=launcher,
    )
    job.wait_for(lambda: h5py.is_hdf5(archive))
    slurm.call("scancel", "--batch", "--signal=USR1", job.number)

    assert job.finish()[0]["Restarts"] == "1"
    first, second = [line for line in job.output().splitlines() if str(PROGRAM) in line]
    assert launcher in first and "--force" in first and "--resume" in second
    shown = result("show", archive)
    assert shown["status"] == "complete"
    assert shown["machine"]["ranks"] == 2
    assert str(shown["machine"]["slurm_job_id"]) == str(job.number)
    tries = [(each["slurm_job_id"], each["hosts"]) for each in shown["attempts"]]
    assert tries == [(str(job.number), ["n1", "n2"])] * 2
    for key in ("step", "error", "loss"):
        assert shown["runs"][0][key] == unbroken[key]


def test_requeues_are_bounded(slurm, tmp_path):
    job = slurm.submit(
        tmp_path, JOBS / "run.sbatch", *ENDLESS_RUN, "--time-limit=0.1s", CRITBATCH_MAX_REQUEUES="1"
    )
    assert job.finish(status=75)[0]["Restarts"] == "1"
    assert "CRITBATCH_MAX_REQUEUES" in job.output()
    assert status_of(tmp_path / f"critbatch-run-{job.number}.h5") == "stopped"


@each_launcher
def test_a_cancelled_job_stays_cancelled(slurm, tmp_path, launcher):
    archive = tmp_path / "run.h5"
    words = [*TWO_NODES, JOBS / "run.sbatch", *ENDLESS_RUN, "-o", archive]
    job = slurm.submit(tmp_path, *words, CRITBATCH_LAUNCHER=launcher)
    job.wait_for(archive.exists)
    slurm.call("scancel", job.number)
    (record,) = job.finish(status=None)
    assert (record["JobState"], record["Restarts"]) == ("CANCELLED", "0")
    assert status_of(archive) in ("stopped", "running")  # Slurm may kill it before it commits


def test_a_rank_that_dies_at_its_start_leaves_no_other_waiting(slurm, tmp_path):
    (tmp_path / "rank").write_text('[ "$SLURM_PROCID" = 0 ] && exec "$@"')
    # The job's own wait, shortened for the test. Without one, 0 means for ever.
    launcher = f'SLURM_WAIT=$((SLURM_WAIT / 30)) exec {LAUNCHERS[0]} "$1" "$2" sh rank "${{@:3}}"'
    (tmp_path / "launcher").write_text(launcher)
    words = [*TWO_NODES, JOBS / "run.sbatch", SMALL]
    job = slurm.submit(tmp_path, *words, CRITBATCH_LAUNCHER="bash launcher")
    assert job.finish(status=None)[0]["JobState"] == "FAILED"
    assert "task 1: Exited with exit code 1" in job.output()


@each_launcher
def test_bad_input_fails_the_job_once(slurm, tmp_path, launcher):
    job = slurm.submit(tmp_path, JOBS / "run.sbatch", "absent.npy", CRITBATCH_LAUNCHER=launcher)
    assert job.finish(status=2)[0]["Restarts"] == "0"
    assert job.output().count("critbatch: error:") == 1


@each_launcher
def test_a_study_ends_in_a_report(slurm, tmp_path, launcher):
    # The scripts lie in a folder with an awkward name, and the program is found on PATH.
    scripts = shutil.copytree(JOBS, tmp_path / "my 'jobs'")
    job = slurm.submit(
        tmp_path,
        *[*TWO_NODES, scripts / "study.sbatch", SMALL, *QUICK_SWEEP, "--batch", "16..128"],
        CRITBATCH="",
        CRITBATCH_LAUNCHER=launcher,
        PATH=f"{PROGRAM.parent}:{slurm.environment['PATH']}",
    )
    job.finish()
    folder = tmp_path / f"critbatch-study-{job.number}"
    plan = result("show", folder / "plan.h5")
    assert {(point["ranks"], point["nodes"]) for point in plan["scale"]["points"]} == {
        (1, 1),
        (2, 2),
    }
    assert plan["plan"]["batch"] > 0
    if shutil.which("critbatch-report"):
        assert (folder / "report" / "index.html").stat().st_size > 0


@each_launcher
def test_an_array_merges_into_the_whole_sweep(slurm, tmp_path, launcher):
    batches = {"mpirun": ["--batch", "2..4,8"]}.get(launcher, [])
    array = "--array=5-6" if batches else "--array=1-3"
    words = [array, JOBS / "sweep-array.sbatch", SMALL, *QUICK_SWEEP, *batches, "-o", "a b"]
    slurm.submit(tmp_path, *words, CRITBATCH_LAUNCHER=launcher).finish()

    archives = sorted((tmp_path / "a b").iterdir())
    assert [path.name for path in archives] == ["batch-2.h5", "batch-4.h5", "batch-8.h5"]
    merged = result("plan", *archives, "-o", tmp_path / "sweep.h5")["sweeps"][0]
    whole = result("sweep", SMALL, *QUICK_SWEEP, "--batch", "2,4,8")["sweeps"][0]
    for key in ("batch", "alpha", "steps"):
        expected = [point[key] for point in whole["points"]]
        assert [point[key] for point in merged["points"]] == pytest.approx(expected, rel=1e-9)


def test_an_array_task_requeues_itself_alone(slurm, tmp_path):
    endless = [f"{SMALL},decay=5", "--batch=4096,8192", "--target=1e-12", "--steps=1e9", "-o", "."]
    job = slurm.submit(tmp_path, "--array=0-1", JOBS / "sweep-array.sbatch", *endless)

    def restarts():
        return {task["ArrayTaskId"]: task["Restarts"] for task in job.records()}

    # The last task is the one that bears the id of the whole array.
    job.wait_for((tmp_path / "batch-8192.h5").exists)
    slurm.call("scancel", "--batch", "--signal=USR1", f"{job.number}_1")
    job.wait_for(lambda: restarts()["1"] == "1")
    assert restarts()["0"] == "0"


def test_each_task_of_an_array_has_its_own_default_archive(slurm, tmp_path):
    job = slurm.submit(tmp_path, "--array=0-2", JOBS / "run.sbatch", SMALL, "--batch=4")
    job.finish()
    names = [f"critbatch-run-{job.number}_{task}.h5" for task in range(3)]
    assert [status_of(tmp_path / name) for name in names] == ["complete"] * 3


@pytest.mark.parametrize(
    ("own", "inherited"), [("--mem=900M", "CPU"), ("--mem-per-cpu=900M", "NODE")]
)
def test_memory_that_a_job_inherits_from_an_allocation_is_dropped(slurm, tmp_path, own, inherited):
    words = [own, JOBS / "run.sbatch", "gaussian:rows=1e8,columns=8"]
    job = slurm.submit(tmp_path, *words, **{f"SLURM_MEM_PER_{inherited}": "4000"})
    job.finish(status=1)
    assert re.search(r"and 9\d\d MB of the Slurm job's memory", job.output())


@each_launcher
def test_the_article_job_ends_in_its_table(slurm, tmp_path, launcher):
    pytest.importorskip("critbatch")
    job = slurm.submit(
        tmp_path,
        "--ntasks=1",
        JOBS / "article.sbatch",
        "--repeats=1000",
        CRITBATCH_LAUNCHER=launcher,
    )
    job.finish()
    assert "Kaczmarz" in (tmp_path / f"critbatch-article-{job.number}" / "claims.csv").read_text()


def test_a_missing_launcher_is_noticed(slurm, tmp_path):
    job = slurm.submit(tmp_path, "--ntasks=2", f"--wrap='{PROGRAM}' stats {SMALL}")
    job.finish()
    assert "warning" in job.output() and f"srun {PLUGIN}" in job.output()


def test_plain_srun_gets_a_hint(slurm, tmp_path):
    job = slurm.submit(tmp_path, "--ntasks=2", f"--wrap=srun '{PROGRAM}' stats {SMALL}")
    job.finish(status=None)
    assert any("critbatch:" in line and PLUGIN in line for line in job.output().splitlines())
