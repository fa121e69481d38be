"""Finds the program, starts it on its ranks, and sees that they end."""

from __future__ import annotations

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from critbatch.console import Console
from critbatch.errors import MACHINE_FAILED, STOPPED, Error

HOW_TO_GET_IT = (
    "The Python package starts it, but does not contain it. Build it in a checkout of critbatch "
    "with `jobs/quickstart`, or install it with CMake or from its .deb (docs/install.md). Then put "
    "it on PATH, or its path in the environment variable CRITBATCH"
)

# Each signal, and the seconds that it is given. On USR1 the ranks commit their archive and end.
# On TERM mpirun kills them, which takes it two seconds.
WAYS_TO_STOP = ((signal.SIGUSR1, 3), (signal.SIGTERM, 4), (signal.SIGKILL, None))


def find_program() -> Path:
    if named := os.environ.get("CRITBATCH"):
        found = shutil.which(named)
        problem = f"CRITBATCH is {named}, which is not a program that can be run"
    else:
        # The quickstart puts the program in build/bin, and the package in build/venv.
        beside = f"{Path(sys.prefix, 'bin')}:{Path(sys.prefix).parent / 'bin'}"
        found = shutil.which("critbatch") or shutil.which("critbatch", path=beside)
        problem = "the critbatch program is not installed, or not on PATH"
    if found is None:
        raise Error(f"{problem}. {HOW_TO_GET_IT}", MACHINE_FAILED)
    return Path(found).resolve()


def ask(program: Path, *arguments: str) -> str:
    """What a command that needs no ranks prints."""
    done = subprocess.run([program, *arguments], capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode not in (0, STOPPED):
        raise Error(done.stderr.decode(errors="replace").strip(), MACHINE_FAILED)
    return done.stdout.decode(errors="replace")


def launch(
    program: Path, arguments: Sequence[str], ranks: int, folder: Path, console: Console
) -> str:
    """Returns what the command prints. What MPI writes for itself goes in `folder`."""
    line = [*_launcher(program, ranks), str(program), *arguments]
    with tempfile.TemporaryFile(dir=folder) as output, console.open() as errors:
        with errors:
            process = subprocess.Popen(
                line,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                env=_environment(ranks) | {"TMPDIR": str(folder)},
            )
        try:
            console.relay()
            status = process.wait()
        finally:
            _stop(process)
        if status not in (0, STOPPED):
            how = f"on signal {-status}" if status < 0 else f"with status {status}"
            unexplained = f"{shlex.join(line[: -len(arguments) + 1])} ended {how}\n{console.others}"
            if console.error:
                raise Error(console.error, status)
            raise Error(unexplained.strip(), MACHINE_FAILED)
        output.seek(0)
        return output.read().decode()


def _launcher(program: Path, ranks: int) -> list[str]:
    if ranks == 1:
        return []
    name, *words = os.environ.get("CRITBATCH_LAUNCHER", "").split() or ["mpirun"]
    # One that was installed with the program is of the same MPI.
    own = f"{program.parent.parent / 'conda' / 'bin'}:{program.parent}"
    is_system = program.parent == Path("/usr/bin")
    found = (None if is_system else shutil.which(name, path=own)) or shutil.which(name)
    if found is None:
        raise Error(
            f"{ranks} ranks need {name}, which is not on PATH; put it there, or name another "
            "launcher in CRITBATCH_LAUNCHER",
            MACHINE_FAILED,
        )
    return [found, *words, "-n", str(ranks)]


def _environment(ranks: int) -> dict[str, str]:
    """The user's own, over defaults for Open MPI and MPICH."""
    defaults = {
        # It counts two threads of one core as one slot, and would refuse the second rank.
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    }
    if ranks > len(os.sched_getaffinity(0)):
        defaults["OMPI_MCA_mpi_yield_when_idle"] = "1"
        defaults["MPIR_CVAR_CH4_PROGRESS_THROTTLE"] = "1"
        defaults["MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT"] = "1"
    if os.geteuid() == 0:
        defaults |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    return defaults | dict(os.environ)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Does nothing to one that has ended. A further Ctrl-C moves on to the next way."""
    for number, seconds in WAYS_TO_STOP:
        with contextlib.suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
            process.send_signal(number)
            process.wait(seconds)
