"""Standard error: the progress line, and what the program says about how it was started."""

import gzip
import os
import pty
import re
import select
import signal
import socket

import pytest

from support.background import ENDLESS, PATIENCE, SMALL, endless_run, last_step, started
from support.program import PROGRAM, result, warnings_of
from support.scripts import shell


def is_open_mpi_4():
    return result("stats", SMALL)["machine"]["mpi"].startswith("Open MPI v4")


def read_until(stream, pattern):
    seen = b""
    while not re.search(pattern, seen):
        assert select.select([stream], [], [], PATIENCE)[0], seen
        more = os.read(stream, 4096)
        assert more, seen
        seen += more
    return seen


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_terminal_gets_one_line_with_the_time_left(ranks):
    redraws = ranks == 1 or is_open_mpi_4()
    terminal, device = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with started(*ENDLESS, ranks=ranks, stderr=device, env=environment) as command:
        seen = read_until(terminal, rb"running: 0%, [\d.e+]+ \w+ left(\x1b\[K|\r*\n)")
        assert (seen.startswith(b"\r") and b"\n" not in seen) == redraws
        command.signal_ranks(signal.SIGUSR1)
        read_until(terminal, (rb"\r\x1b\[K" if redraws else b"") + b"critbatch: stopped")
        assert command.finish().returncode == 75
    os.close(device)
    os.close(terminal)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_long_file_tells_the_time_left_and_stops_at_a_signal(tmp_path, ranks):
    if ranks > 1 and not is_open_mpi_4():
        pytest.skip("the first line of a log takes seconds")
    rows, archive = tmp_path / "rows.svm.gz", tmp_path / "a.h5"
    member = gzip.compress(b"1 1:2 2:1\n2 1:1 3:5\n" * 50_000)
    rows.write_bytes(member * 2000)
    line = ["run", rows, "--batch", 2, "--steps", 2, "-o", archive, "--resume"]
    terminal, device = pty.openpty()
    with started(*line, ranks=ranks, stderr=device, env=os.environ | {"TERM": "xterm"}) as command:
        read_until(terminal, rb"counting the rows: \d+%, [\d.]+ \w+ left")
        command.signal_ranks(signal.SIGUSR1)
        read_until(terminal, b"stopped by a signal")
        assert command.finish().returncode == 75
    os.close(device)
    os.close(terminal)
    assert list(tmp_path.iterdir()) == [rows]
    rows.write_bytes(member)
    assert result(*line)["status"] == "complete"


def test_a_log_gets_no_control_characters_and_few_lines(tmp_path):
    archive = tmp_path / "a.h5"
    with endless_run(archive) as command:
        log = command.process.stderr.fileno()  # as bytes, since text would hide a \r
        seen = read_until(log, rb"running: 0%, [\d.e+]+ \w+ left")
        first = last_step(archive)
        command.wait_until(lambda: last_step(archive) > 1.5 * first)  # room for too many lines
        command.signal_ranks(signal.SIGUSR1)
        seen += read_until(log, rb"critbatch: stopped")
        assert command.finish().returncode == 75
    lines = seen.decode().split("\n")
    assert len(lines) < 5 and all(line.isprintable() for line in lines)


def test_tasks_that_slurm_gave_and_we_do_not_use_are_a_warning():
    job = os.environ | {"SLURM_JOB_ID": "42", "SLURM_NTASKS": "2", "SLURM_JOB_NODELIST": "n[1-2]"}
    output = result("stats", SMALL, env=job)
    assert "2 tasks" in warnings_of(output, "one_rank_of_many")[0]
    assert (output["machine"]["slurm_job_id"], output["machine"]["slurm_nodes"]) == ("42", "n[1-2]")
    assert not warnings_of(result("stats", SMALL), "one_rank_of_many")


def test_a_lone_process_shares_no_folder_with_others(tmp_path):
    """Open MPI 4 gives all of them one, so that the first to end could fail another's start."""
    if not is_open_mpi_4():
        pytest.skip("only Open MPI 4 can do without the folder")
    (tmp_path / f"ompi.{socket.gethostname().split('.')[0]}.{os.getuid()}").touch()
    done = shell(PROGRAM, "stats", SMALL, env={"TMPDIR": tmp_path})
    assert "critical batch" in done.stdout
