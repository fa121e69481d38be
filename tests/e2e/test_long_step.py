"""One very long step or round: a signal abandons it, and a time limit does not."""

import signal
from pathlib import Path

import pytest

from support.archives import archived, findings
from support.background import SMALL, last_step, started
from support.program import call


def ticks_of(pid):
    """The processor time that a process has had, in hundredths of a second."""
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11])


def signal_once_at_work(line, archive, ranks):
    with started(*line, "-o", archive, ranks=ranks) as command:
        command.wait_until(lambda: Path(archive).exists() and len(command.rank_pids()) == ranks)
        last = command.rank_pids()[ranks - 1]
        begun = ticks_of(last)
        command.wait_until(lambda: ticks_of(last) > begun + 40)
        command.signal_ranks(signal.SIGUSR1, [ranks - 1])
        return command.finish()


@pytest.mark.parametrize(
    ("ranks", "method", "batch"),
    [(1, "sgd", 2**30), (2, "sgd", 2**30), (2, "sgd:delay=1", 2**30), (2, "sgd:local=1e9", 2)],
)
def test_a_signal_abandons_it_and_resuming_takes_it_up(ranks, method, batch, tmp_path):
    archive = tmp_path / "a.h5"
    line = ["run", SMALL, "--batch", batch, "--repeats", 500, "--steps", 2, "--resume"]
    line += ["--method", method]
    for _ in range(2):
        done = signal_once_at_work(line, archive, ranks)
        assert done.returncode == 75 and "stopped by a signal" in done.stderr, done.stderr
        assert last_step(archive) == 0
        assert archived(archive)["resume"]["trial"]["step"] == 0


def test_a_group_that_is_ahead_goes_back_to_the_others(tmp_path):
    """The first group has one repeat and the second two, so a signal finds them at unlike steps."""
    line = ["run", SMALL, "--batch", 2**14, "--repeats", 3, "--groups", 2, "--steps", 1500]
    line += ["--log-every", 1500, "--resume"]
    assert signal_once_at_work(line, tmp_path / "a.h5", 2).returncode == 75
    call(*line, "-o", tmp_path / "a.h5", ranks=2)
    call(*line, "-o", tmp_path / "b.h5", ranks=2)
    assert findings(tmp_path / "a.h5") == findings(tmp_path / "b.h5")


def test_a_time_limit_lets_it_finish(tmp_path):
    archive = tmp_path / "a.h5"
    line = ["run", SMALL, "--batch", 2**22, "--repeats", 2, "--steps", 2, "-o", archive]
    call(*line, "--time-limit", "1e-9s", status=75)
    assert last_step(archive) == 1
