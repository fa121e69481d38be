"""An installed critbatch on a real Slurm, at a site where only site.sh makes the program work."""

import os

import h5py
import pytest

from support.archives import retimed
from support.program import BUILD, PROGRAM, call, result
from support.scripts import shell
from support.slurm import PLUGIN, private_slurm

pytestmark = pytest.mark.xdist_group("slurm")

QUICK = ["--target=0.3", "--repeats=2", "--batch=8,32"]
WRAPPER = """#!/bin/sh
[ "$MODULE" = loaded ] || { echo "error while loading shared libraries" >&2; exit 127; }
exec "$0.real" "$@"
"""


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """The installed scripts. The program is not beside them, and needs a module."""
    prefix = tmp_path_factory.mktemp("site") / "it's a prefix"
    shell("cmake", "--install", BUILD, "--prefix", prefix)
    program = (prefix / "bin").rename(prefix / "off-path") / "critbatch"
    program.rename(f"{program}.real")
    program.write_text(WRAPPER)
    program.chmod(0o755)
    folder = prefix / "share" / "critbatch" / "jobs"
    with (folder / "site.sh").open("a") as site:
        site.write(f'export MODULE=loaded\nCRITBATCH="{program}"\n')
    return folder


@pytest.fixture(scope="module")
def slurm():
    with private_slurm() as cluster:
        del cluster.environment["CRITBATCH"]
        cluster.environment.pop("CRITBATCH_BUILD", None)
        path = cluster.environment["PATH"].split(":")
        cluster.environment["PATH"] = ":".join(
            folder for folder in path if not os.path.exists(f"{folder}/critbatch")
        )
        yield cluster


def test_a_study_and_the_job_that_it_wrote(slurm, jobs, tmp_path):
    study = [jobs / "study.sbatch", "gaussian:rows=400,columns=8", *QUICK, "--sbatch=job.sbatch"]
    job = slurm.submit(tmp_path, "--nodes=2", "--ntasks=2", *study, "-o", "study")
    job.finish()
    assert f"srun {PLUGIN} -n 2" in job.output()
    plan = result("show", tmp_path / "study" / "plan.h5")["plan"]

    # More memory, as a message may advise, from inside an allocation that has it for each CPU.
    (tmp_path / "elsewhere").mkdir()
    job = slurm.submit(tmp_path / "elsewhere", "--mem=1G", "../job.sbatch", SLURM_MEM_PER_CPU="100")
    job.finish()
    (run,) = result("show", tmp_path / "elsewhere" / f"critbatch-run-{job.number}.h5")["runs"]
    assert (run["batch"], run["alpha"], run["outcome"]) == (plan["batch"], plan["alpha"], "reached")


def test_the_plans_job_requeues_and_goes_on(slurm, jobs, tmp_path):
    # Long steps, which two ranks share well.
    system = ["gaussian:rows=400,columns=256,decay=1", "--batch=100000"]
    call("predict", *system, "--target=1e-3", "-o", tmp_path / "predict.h5")
    call("scale", *system, "--steps=1", "--repeats=1", "-o", tmp_path / "timed.h5", ranks=2)
    retimed(tmp_path / "timed.h5", tmp_path / "scale.h5", lambda ranks, batch: 0.02 / ranks)
    planning = ["plan", "predict.h5", "scale.h5", "--ranks-per-node=1", "--sbatch=job.sbatch"]
    shell(PROGRAM, *planning, cwd=tmp_path, env={"CRITBATCH_JOBS": jobs})

    job = slurm.submit(tmp_path, "job.sbatch", "--checkpoint-every=0s")
    archive = tmp_path / f"critbatch-run-{job.number}.h5"
    job.wait_for(lambda: h5py.is_hdf5(archive))
    slurm.call("scancel", "--batch", "--signal=USR1", job.number)  # as before the time limit
    assert job.finish()[0]["Restarts"] == "1"
    shown = result("show", archive)
    assert shown["runs"][0]["outcome"] == "reached"
    assert [(each["ranks"], each["slurm_job_id"]) for each in shown["attempts"]] == [
        (2, str(job.number))
    ] * 2


def test_an_array_studies_one_system_in_each_task(slurm, jobs, tmp_path):
    systems = [f"gaussian:rows=200,columns={columns}" for columns in (2, 4, 8)]
    (tmp_path / "systems.txt").write_text("".join(f"{system} --center\n" for system in systems))
    job = slurm.submit(tmp_path, "--array=1-3", jobs / "study-array.sbatch", "systems.txt", *QUICK)
    job.finish()
    folder = tmp_path / f"critbatch-study-{job.number}"
    plans = [result("show", folder / f"system-{k}" / "plan.h5") for k in (1, 2, 3)]
    assert [plan["data"]["sources"][0] for plan in plans] == systems
    assert all(plan["data"]["preprocessing"]["center"] for plan in plans)
    assert len({plan["attempts"][0]["slurm_job_id"] for plan in plans}) == 3
