import os
import signal
import tempfile

import pytest


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the scripts that the tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def own_temporary_folder():
    """An mpirun that ends removes the folder in which another worker's may be starting."""
    # Not under tmp_path, since the path of a socket must be short.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        os.chmod(folder, 0o1777)  # as /tmp, for commands that run as another user
        patch.setenv("TMPDIR", folder)
        yield


def pytest_addoption(parser):
    parser.addoption(
        "--kills",
        type=int,
        default=4,
        metavar="N",
        help="how often test_faults.py kills a command at a random moment (the full trial is 200)",
    )


def pytest_generate_tests(metafunc):
    if "kill_number" in metafunc.fixturenames:
        metafunc.parametrize("kill_number", range(metafunc.config.getoption("kills")))
