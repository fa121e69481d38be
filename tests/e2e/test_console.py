"""Standard error: the progress line, and what the program says about how it was started."""

import os
import pty
import re
import select
import signal

import pytest

from support.background import ENDLESS, PATIENCE, SMALL, started
from support.program import call, result, warnings_of


def read_until(terminal, pattern):
    seen = b""
    while not re.search(pattern, seen):
        assert select.select([terminal], [], [], PATIENCE)[0], seen
        seen += os.read(terminal, 4096)
    return seen


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_terminal_gets_one_line_with_the_time_left(ranks):
    terminal, device = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with started(*ENDLESS, ranks=ranks, stderr=device, env=environment) as command:
        assert b"\n" not in read_until(terminal, rb"\rrunning: 0%, [\d.e+]+ \w+ left\x1b\[K")
        command.signal_ranks(signal.SIGUSR1)
        read_until(terminal, rb"\r\x1b\[Kcritbatch: stopped")
        assert command.finish().returncode == 75
    os.close(device)
    os.close(terminal)


def test_a_log_gets_no_control_characters_and_few_lines():
    lines = call(*ENDLESS, "--time-limit", "0.6s", status=75).stderr.split("\n")
    assert len(lines) < 5 and all(line.isprintable() for line in lines)


def test_tasks_that_slurm_gave_and_we_do_not_use_are_a_warning():
    job = os.environ | {"SLURM_JOB_ID": "42", "SLURM_NTASKS": "2", "SLURM_JOB_NODELIST": "n[1-2]"}
    output = result("stats", SMALL, env=job)
    assert "2 tasks" in warnings_of(output, "one_rank_of_many")[0]
    assert (output["machine"]["slurm_job_id"], output["machine"]["slurm_nodes"]) == ("42", "n[1-2]")
    assert not warnings_of(result("stats", SMALL), "one_rank_of_many")
