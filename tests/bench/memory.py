"""The peak memory of the program's ranks."""

import subprocess

from bench.harness import program
from support.program import PROGRAM, ROOT

MB = 1e6


def peak_megabytes(*arguments, ranks=1):
    """That of the rank which used the most."""
    command = (ROOT / "tests" / "launch", ranks, program("peak_memory"), PROGRAM, *arguments)
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return max(int(line) for line in done.stdout.split()) / MB
