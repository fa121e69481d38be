import signal


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the scripts that the tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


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
