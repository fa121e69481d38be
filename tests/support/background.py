"""A command that runs while a test does things to it."""

import contextlib
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import h5py

from support.program import command_line

PATIENCE = 120  # seconds; only a fault makes a test wait this long

SMALL = "gaussian:rows=400,columns=12,decay=1,noise=0.1"
# Ends only when it is made to.
ENDLESS = ["run", SMALL, "--batch", 4, "--repeats", 2, "--steps", "1e15"]

RANK = re.compile(rb"\b(?:OMPI_COMM_WORLD|PMI)_RANK=(\d+)")


def descendants(pid):
    """MPICH's ranks are not children of mpirun, but of its proxy."""
    with contextlib.suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            with contextlib.suppress(OSError):
                for child in map(int, children.read_text().split()):
                    yield child
                    yield from descendants(child)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)


def last_step(archive):
    """How far the first run of an archive has got; -1 before it has begun."""
    if not archive.exists():
        return -1
    with h5py.File(archive) as file:
        return max(file.get("runs/0000/step", [])[:], default=-1)


class Background:
    def __init__(self, process, ranks):
        self.process = process
        self.ranks = ranks

    def rank_pids(self):
        """The process of each rank that has started and not yet ended, by rank."""
        if self.ranks == 1:
            return {0: self.process.pid} if self.process.poll() is None else {}
        pids = {}
        for pid in descendants(self.process.pid):
            with contextlib.suppress(OSError):
                if rank := RANK.search(Path(f"/proc/{pid}/environ").read_bytes()):
                    pids[int(rank[1])] = pid
        return pids

    def signal_ranks(self, number, ranks=None):
        for rank, pid in self.rank_pids().items():
            if ranks is None or rank in ranks:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, number)

    def wait_until(self, condition):
        """Fails at once if the command ends first."""

        def holds():
            ended = self.process.poll() is not None
            if condition():
                return True
            assert not ended, self.process.communicate()[1]
            return False

        wait_until(holds)

    def finish(self):
        stdout, stderr = self.process.communicate(timeout=PATIENCE)
        return subprocess.CompletedProcess([], self.process.returncode, stdout, stderr)


@contextlib.contextmanager
def started(*arguments, ranks=1, **keywords):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    line = command_line(*arguments, ranks=ranks)
    with subprocess.Popen(line, text=True, **(streams | keywords)) as process:
        command = Background(process, ranks)
        try:
            yield command
        finally:
            if process.poll() is None:
                command.signal_ranks(signal.SIGKILL)
                process.terminate()


@contextlib.contextmanager
def endless_run(archive, *arguments, ranks=1):
    """Yields once the archive holds some steps."""
    options = ["-o", archive, "--checkpoint-every", "0.02s", *arguments]
    with started(*ENDLESS, *options, ranks=ranks) as command:
        command.wait_until(lambda: last_step(archive) > 0)
        yield command
