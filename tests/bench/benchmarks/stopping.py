"""The wait from USR1 to the exit, in each phase of a sweep of 10,000 × 4000 on 2 ranks."""

import os
import pty
import re
import select
import signal
import time

from support.background import started

SWEEP = ["sweep", "gaussian:rows=10000,columns=4000,decay=1", "--resume", "-o"]
PROGRESS = re.compile(rb"(?:\r|critbatch: )([a-zA-Z ^']+\d?)(?:: \d|\x1b)")


def stop_in_next_phase(archive, seen):
    """Signals once a phase shows that is not in `seen`. Gives its name and the wait."""
    terminal, device = pty.openpty()
    with started(
        *SWEEP, archive, ranks=2, stderr=device, env=os.environ | {"TERM": "xterm"}
    ) as run:
        phase = None
        while phase is None:
            assert select.select([terminal], [], [], 600)[0]
            shown = PROGRESS.findall(os.read(terminal, 4096))
            phase = next((name.decode() for name in shown if name.decode() not in seen), None)
        start = time.perf_counter()
        run.signal_ranks(signal.SIGUSR1)
        assert run.finish().returncode == 75
        wait = time.perf_counter() - start
    os.close(device)
    os.close(terminal)
    return phase, wait


def measure(bench):
    waits = {}
    while "sweeping" not in waits:
        phase, waits[phase] = stop_in_next_phase(bench.folder / "sweep.h5", waits)
        bench.ratio(phase, [waits[phase]], unit="s")
    bench.ratio("the longest", [max(waits.values())], unit="s")
