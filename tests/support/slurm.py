"""A real Slurm of two nodes, in a network namespace of its own, that lasts as long as a test."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from support.program import PROGRAM, ROOT

PLUGIN = "--mpi=pmi2" if shutil.which("hydra_pmi_proxy") else "--mpi=pmix"
LAUNCHERS = [f"srun {PLUGIN}", "mpirun"]
NEEDED = ["slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "nsenter"]
ENDED = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL"}
# Runs beside the cluster, says how to reach it, and keeps it up until its input closes.
KEEPER = """
import json, os, sys
print(json.dumps([os.getpid(), dict(os.environ)]), flush=True)
sys.stdin.read()
"""


def wait_for(condition, describe, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain: {describe()}"
        time.sleep(0.1)
    return value


class Job:
    def __init__(self, slurm, number, folder):
        self.slurm, self.number, self.folder = slurm, number, folder

    def records(self):
        """What Slurm knows of the job, or of each task of an array."""
        lines = self.slurm.call("scontrol", "--oneliner", "show", "job", self.number).splitlines()
        return [dict(re.findall(r"(\w+)=(\S*)", line)) for line in lines]

    def output(self):
        return "".join(log.read_text() for log in sorted(self.folder.glob(f"slurm-{self.number}*")))

    def wait_for(self, condition):
        """Waits for something that must happen while the job runs."""

        def seen():
            ended = all(record["JobState"] in ENDED for record in self.records())
            assert condition() or not ended, self.output()
            return condition()

        wait_for(seen, self.output)

    def finish(self, status=0):
        """Waits through any requeues for the end, checks the exit status, and gives the records."""

        def ended():
            records = self.records()
            for record in records:
                if record["JobState"] == "PENDING" and record.get("Reason") == "BeginTime":
                    self.release(record)
            return all(record["JobState"] in ENDED for record in records) and records

        records = wait_for(ended, self.output)
        if status is not None:
            codes = [record["ExitCode"] for record in records]
            assert set(codes) == {f"{status}:0"}, f"exit codes {codes}\n{self.output()}"
        return records

    def release(self, record):
        # Slurm holds a requeued job for two minutes. Sooner than this, its nodes would refuse it.
        time.sleep(2)
        job = record["JobId"]
        if "ArrayTaskId" in record:
            job = f"{record['ArrayJobId']}_{record['ArrayTaskId']}"
        self.slurm.call("scontrol", "update", f"JobId={job}", "StartTime=now", check=False)


class Slurm:
    def __init__(self, keeper, environment):
        self.enter = ["nsenter", f"--net=/proc/{keeper}/ns/net"]
        self.environment = environment | {"CRITBATCH": str(PROGRAM), "OMPI_MCA_pml": "ob1"}

    def call(self, *words, cwd=None, env=None, check=True):
        done = subprocess.run(
            [*self.enter, *map(str, words)],
            cwd=cwd,
            env=self.environment | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert not check or done.returncode == 0, done.stderr
        return done.stdout

    def submit(self, folder, *words, **env):
        """`sbatch WORDS` in `folder`, with more environment variables."""
        number = self.call("sbatch", "--parsable", *words, cwd=folder, env=env)
        return Job(self, int(number), folder)


@contextmanager
def private_slurm():
    path = os.environ["PATH"] + ":/usr/sbin:/sbin"
    if absent := [name for name in NEEDED if not shutil.which(name, path=path)]:
        pytest.skip(f"a private Slurm needs {', '.join(absent)}")
    probe = ["unshare", "--net", "--uts", "--mount", "true"]
    if subprocess.run(probe, capture_output=True).returncode != 0:
        pytest.skip("a private Slurm needs root, with the right to create namespaces")
    command = [ROOT / "tests" / "private-slurm", sys.executable, "-c", KEEPER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cluster:
        greeting = cluster.stdout.readline()
        assert greeting, "the private Slurm did not start"
        yield Slurm(*json.loads(greeting))
