"""Under `ulimit -v` or `-d` a command works, or says what it lacks. It never hangs or crashes."""

import os
import resource
import subprocess
from pathlib import Path

import pytest

from support.background import ENDLESS, SMALL, started
from support.program import PROGRAM, ROOT, call

THREADS = ("OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "OMP_NUM_THREADS")
NOT_LOADED = 127


def with_threads(threads):
    others = {name: value for name, value in os.environ.items() if name not in THREADS}
    return others | ({THREADS[0]: str(threads)} if threads else {})


def status_under(limit, megabytes, arguments, ranks=1, threads=None):
    script = f'ulimit {limit} {megabytes * 1024} && exec timeout -s KILL 60 "$@"'
    line = [ROOT / "tests" / "launch", ranks, "sh", "-c", script, "sh", PROGRAM, *arguments]
    done = subprocess.run(
        list(map(str, line)), env=with_threads(threads), capture_output=True, text=True
    )
    assert done.returncode in (0, 1, NOT_LOADED), f"{megabytes} MB: {done.stderr}"
    if done.returncode == 1:
        assert "not enough memory" in done.stderr and f"ulimit {limit}" in done.stderr
    return done.returncode


def assert_refused_until_it_works(limit, arguments, first=100, **keywords):
    """The steps are shorter than one of OpenBLAS's buffers, so none can fall between two."""
    statuses = []
    for megabytes in range(first, 4000, 50):
        statuses.append(status_under(limit, megabytes, arguments, **keywords))
        if statuses[-1] == 0:
            break
    assert statuses[-2:] == [1, 0]


@pytest.mark.parametrize("threads", [None, 1, 2])
@pytest.mark.parametrize("limit", ["-v", "-d"])
def test_a_command_on_data(limit, threads):
    assert_refused_until_it_works(limit, ["stats", SMALL], threads=threads)


def test_two_ranks():
    assert_refused_until_it_works("-v", ["stats", SMALL], first=300, ranks=2)


@pytest.mark.parametrize("threads", [None, 2])
def test_data_cannot_take_the_room_of_a_buffer(threads):
    large = "gaussian:rows=160000,columns=64"
    assert_refused_until_it_works("-v", ["stats", large], threads=threads)


def test_commands_without_mpi(tmp_path):
    call("stats", SMALL, "-o", tmp_path / "a.h5")
    assert_refused_until_it_works("-v", ["--help"])
    assert_refused_until_it_works("-v", ["show", tmp_path / "a.h5"])


@pytest.mark.parametrize("threads", [None, 2])
def test_a_wide_limit_leaves_the_cores_and_the_threads_as_they_were(threads, tmp_path):
    def seen(archive, **keywords):
        with started(*ENDLESS, "-o", archive, env=with_threads(threads), **keywords) as command:
            command.wait_until(archive.exists)
            tasks = Path(f"/proc/{command.process.pid}/task").iterdir()
            return [os.sched_getaffinity(int(task.name)) for task in tasks]

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 36, 1 << 36))

    limited = seen(tmp_path / "limited.h5", preexec_fn=limit)
    assert all(cores == os.sched_getaffinity(0) for cores in limited)
    if threads:
        assert limited == seen(tmp_path / "free.h5")
