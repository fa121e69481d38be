"""For tests of the Python functions."""

import os
import sys
import tempfile

import pytest

from support.program import PROGRAM
from support.scripts import MPI_ENVIRONMENT, shell

CONVERT = [
    sys.executable,
    "-c",
    "import sys; from critbatch.convert.command import main; sys.exit(main())",
]


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, monkeypatch):
    """The folder for temporary files, which every test must leave empty."""
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("CRITBATCH_LAUNCHER", raising=False)
    settings = {"CRITBATCH": PROGRAM, "TMPDIR": folder, "OMPI_MCA_odls_base_sigkill_timeout": 0}
    for name, value in (MPI_ENVIRONMENT | settings).items():
        monkeypatch.setenv(name, str(value))
    yield folder
    assert list(folder.iterdir()) == []


def python(code, **keywords):
    """What the code prints in a Python of its own."""
    return shell(sys.executable, "-c", code, **keywords).stdout
