"""Runs the built program as a user would."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CRITBATCH_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "bin" / "critbatch"


def command_line(*arguments, ranks=1):
    return [str(word) for word in (ROOT / "tests" / "launch", ranks, PROGRAM, *arguments)]


def call(*arguments, ranks=1, status=0, **keywords):
    """The finished process, whose exit status must be `status`. A hang fails the test."""
    done = subprocess.run(
        command_line(*arguments, ranks=ranks),
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        timeout=600,
        **keywords,
    )
    assert done.returncode == status, f"exit status {done.returncode}\n{done.stderr}"
    return done


def result(*arguments, **keywords):
    """The command's JSON."""
    return json.loads(call(*arguments, "--json", **keywords).stdout)


def refusal(*arguments, status=2, **keywords):
    """The one error message of a command that must fail."""
    done = call(*arguments, status=status, **keywords)
    assert done.stdout == ""
    return message_in(done.stderr)


def message_in(stderr):
    assert stderr.count("critbatch: error:") == 1, stderr
    message = stderr.split("critbatch: error:")[1]
    return message.split("\n------")[0].strip()  # less what mpirun adds


def warnings_of(output, code):
    return [warning["message"] for warning in output["warnings"] if warning["code"] == code]


def listed(values):
    """Values as a LIST option takes them."""
    return ",".join(str(value) for value in values)
