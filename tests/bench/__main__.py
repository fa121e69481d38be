"""Runs the benchmarks: each is a module in benchmarks/ with a function measure(bench)."""

import argparse
import importlib
import os
import platform
import re
import tempfile
from pathlib import Path

import pytest

from bench.harness import Bench

NAMES = sorted(path.stem for path in (Path(__file__).parent / "benchmarks").glob("*.py"))


def parse_arguments():
    parser = argparse.ArgumentParser(prog="tests/bench/run")
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--rounds", type=int, default=5, help="measurements of each contender")
    parser.add_argument("--list", action="store_true", help="only say what each benchmark does")
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.names) - set(NAMES)):
        parser.error(f"there is no benchmark {', '.join(unknown)}; there are {', '.join(NAMES)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def processor():
    about = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", about.read_text() if about.exists() else "")
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores"


def main():
    arguments = parse_arguments()
    if not arguments.list:
        print(f"{processor()}. Medians of {arguments.rounds} rounds, then the least and the most.")
    for name in arguments.names or NAMES:
        module = importlib.import_module(f"bench.benchmarks.{name}")
        summary = f"{name}: {module.__doc__.splitlines()[0]}"
        if arguments.list:
            print(summary)
            continue
        print(f"\n{summary}", flush=True)
        with tempfile.TemporaryDirectory(prefix="critbatch-bench-") as folder:
            try:
                module.measure(Bench(Path(folder), arguments.rounds))
            except pytest.skip.Exception as reason:  # as support.datasets raises it
                print(f"  skipped: {reason}")


main()
