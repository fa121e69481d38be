"""Signals, kills and full disks: the archive always opens, and resuming gives the right result."""

import json
import os
import random
import resource
import signal
import subprocess
import time

import pytest

from support.archives import archived, files_in, findings
from support.background import ENDLESS, SMALL, endless_run, last_step, started
from support.program import BUILD, call, command_line, result

LINES = [
    f"run {SMALL} --batch 8,1024 --alpha safe,0.01 --steps 150 --repeats 2".split(),
    f"sweep {SMALL} --batch 32,256,1024 --target 1e-2 --repeats 4".split(),
]


@pytest.mark.parametrize(
    ("number", "ranks", "signalled"),
    [
        (signal.SIGUSR1, 1, [0]),
        (signal.SIGTERM, 1, [0]),
        (signal.SIGINT, 1, [0]),
        (signal.SIGTERM, 3, [2]),
        (signal.SIGUSR1, 2, "mpirun"),
    ],
)
def test_a_signal_stops_all_ranks_in_good_order(number, ranks, signalled, tmp_path):
    archive = tmp_path / "a.h5"
    with endless_run(archive, "--json", ranks=ranks) as command:
        if signalled == "mpirun":
            command.process.send_signal(number)
        else:
            command.signal_ranks(number, signalled)
        done = command.finish()
    assert done.returncode == 75
    assert done.stderr.count("stopped by a signal") == 1 and "error:" not in done.stderr
    output = json.loads(done.stdout)
    assert (output["status"], output["runs"][0]["outcome"]) == ("stopped", "stopped")
    assert output == result("show", archive)
    assert files_in(tmp_path) == ["a.h5"]


def test_a_second_interrupt_leaves_at_once(tmp_path):
    # The first cannot end the command: it has more to print than the unread pipe will hold.
    archive = tmp_path / "a.h5"
    with endless_run(archive, "--json", "--tag", "filler=" + "x" * 100_000) as command:
        command.signal_ranks(signal.SIGINT)
        command.wait_until(lambda: archived(archive)["status"] == "stopped")
        time.sleep(0.01)
        command.signal_ranks(signal.SIGINT)
        assert command.process.wait(timeout=120) == -signal.SIGINT


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """The findings of a line on some ranks, and how long it worked after its first commit."""
    known = {}

    def look_up(line, ranks):
        if (line[0], ranks) not in known:
            archive = tmp_path_factory.mktemp("unbroken") / "a.h5"
            with started(*line, "-o", archive, ranks=ranks) as command:
                command.wait_until(archive.exists)
                start = time.time()
                assert command.finish().returncode == 0
            known[line[0], ranks] = findings(archive), archive.stat().st_mtime - start
        return known[line[0], ranks]

    return look_up


@pytest.mark.xdist_group("kills")
def test_killed_at_a_random_moment(kill_number, unbroken, tmp_path, record_property):
    """Every fourth case has two ranks, of which one alone is killed."""
    draw = random.Random(kill_number)
    line = LINES[kill_number // 4 % 2 != kill_number % 2]
    ranks = 2 if kill_number % 4 == 3 else 1
    expected, seconds = unbroken(line, ranks)
    archive = tmp_path / "a.h5"
    line = [*line, "-o", archive, "--resume"]
    # So that most of the time goes to commits, where a kill could do most harm.
    with started(*line, "--checkpoint-every", "1ms", ranks=ranks) as command:
        command.wait_until(archive.exists)
        time.sleep(draw.uniform(0, max(0, 2 * seconds)))
        command.signal_ranks(signal.SIGKILL, [draw.randrange(ranks)])
        command.finish()
    status = archived(archive)["status"]
    record_property("found", f"{status}, {len(list(tmp_path.glob('.*.tmp')))} temporary")
    assert status in ("running", "complete")
    call(*line, ranks=ranks)
    assert findings(archive) == expected
    assert files_in(tmp_path) == ["a.h5"]


def test_writers_without_locks_do_not_trip_each_other(tmp_path):
    archive = tmp_path / "a.h5"
    lockless = os.environ | {"LD_PRELOAD": str(BUILD / "tests" / "libno_locks.so")}
    line = [*ENDLESS, "-o", archive, "--force", "--checkpoint-every", "0s"]
    names = set()

    def has_seen(count):
        names.update(path.name for path in tmp_path.glob(".*.tmp"))
        return len(names) >= count

    with started(*line, env=lockless) as first:
        first.wait_until(lambda: has_seen(1))
        with started(*line, env=lockless) as second:
            second.wait_until(lambda: has_seen(2))
            second.signal_ranks(signal.SIGUSR1)
            assert second.finish().returncode == 75
        first.signal_ranks(signal.SIGUSR1)
        assert first.finish().returncode == 75
    assert archived(archive)["status"] == "stopped"

    # What killed writers leave is cleared, but not what another archive's writer has.
    neighbour = min(names).replace("a.h5", "b.h5")
    for name in (*names, neighbour):
        (tmp_path / name).write_text("half an archive")
    call(*line, "--time-limit", "0s", env=lockless, status=75)
    assert files_in(tmp_path) == [neighbour, "a.h5"]


def test_a_quota_keeps_the_last_good_archive(tmp_path):
    archive = tmp_path / "a.h5"
    with endless_run(archive, ranks=2) as command:
        resource.prlimit(command.rank_pids()[0], resource.RLIMIT_FSIZE, (4096, 4096))
        done = command.finish()
    assert done.returncode == 1
    assert done.stderr.count("critbatch: error:") == 1 and "last good one is kept" in done.stderr
    assert files_in(tmp_path) == ["a.h5"]
    reached = last_step(archive)
    call(*ENDLESS, "-o", archive, "--resume", "--time-limit", "0s", status=75)
    assert last_step(archive) >= reached > 0


def on_small_disk(kilobytes, disk, script, *arguments):
    """Runs a shell script in a mount namespace where `disk`, its $0, is a tiny file system."""
    mount = f'mount -t tmpfs -o size={kilobytes}k tmpfs "$0" && '
    line = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount + script, disk, *arguments]
    return subprocess.run(line, capture_output=True, text=True, timeout=600)


@pytest.mark.xdist_group("kills")
@pytest.mark.parametrize("line", LINES, ids=lambda line: line[0])
def test_a_full_disk_keeps_the_last_good_archive(line, unbroken, tmp_path):
    disk, kept = tmp_path / "disk", tmp_path / "kept"
    disk.mkdir()
    if on_small_disk(4, disk, "true").returncode != 0:
        pytest.skip("namespaces are not allowed here")
    # Room for two copies of the archive as it is at the first step, but not as it grows.
    call(*line, "-o", tmp_path / "young.h5", "--time-limit", "0s", status=75)
    young = (tmp_path / "young.h5").stat().st_size
    room = 2 * (young // 4096 + 2) * 4
    arguments = command_line(*line, "-o", disk / "a.h5", "--checkpoint-every", "0s")
    done = on_small_disk(room, disk, '"$@"; echo $?; cp -r "$0" "$0/../kept"', *arguments)
    assert done.stdout == "1\n"
    assert done.stderr.count("critbatch: error:") == 1 and "No space left" in done.stderr
    assert files_in(kept) == ["a.h5"]
    assert archived(kept / "a.h5")["status"] == "running"
    assert (kept / "a.h5").stat().st_size > young
    call(*line, "-o", kept / "a.h5", "--resume")
    assert findings(kept / "a.h5") == unbroken(line, 1)[0]
