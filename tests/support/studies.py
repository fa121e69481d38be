"""Real archives of every kind, made once for the tests of the analysis package."""

import functools
import os
import shutil

import h5py
import numpy as np

from support.program import result

PLANTED = "gaussian:rows=600,columns=12,decay=1"
NOISY = "gaussian:rows=400,columns=6,decay=0.5,noise=0.1"
FAMILY = "gaussian:rows=2000,columns=6,decay=0.5"
GROWING = "sgd:grow=2,every=50,most=256"
METHODS = ["sgd", "momentum", GROWING]

# Markup, Matplotlib's mathematics, a template, a formula, and a script that the fonts lack.
FILE_NAME = "_<img src=x>$\\frac{a$&{{7}} 数据.csv"
COLUMN_NAMES = ["=1+1", "<b>bold</b>", "@cost $x_1^$", "-é"]
TAG = "+</dd><script>alert(1)</script>"

COMMANDS = {
    "stats": ["stats", PLANTED, "--batch", "1..64", "--predict"],
    "run": [
        "run",
        PLANTED,
        "--batch",
        "1,8,64",
        "--alpha",
        "safe,5",
        "--target",
        1e-2,
        "--predict",
    ],
    "predict": ["predict", PLANTED, "--batch", "1..256", "--target", "1e-2,1e-3"],
    "curves": ["predict", PLANTED, "--batch", 4, "--alpha", "0.1,0.3,5", "--steps", 1000],
    "sweep": [
        "sweep",
        PLANTED,
        "--batch",
        "1..256",
        "--target",
        "1e-2,1e-3",
        "--tag",
        "site=north",
    ],
    "scale": ["scale", PLANTED, "--batch", "1,16,256", "--repeats", 2, "--steps", 20],
    "noisy": ["sweep", NOISY, "--batch", "1..256", "--target", 1e-2, "--tag", "site=south"],
    "methods": [
        "sweep",
        PLANTED,
        *(f"--method={method}" for method in METHODS),
        "--batch=1..256",
        "--target=1e-2,1e-3",
    ],
    **{
        name: ["sweep", f"{FAMILY},noise={noise}", "--batch=1..1024", "--repeats=3", *more]
        for name, noise, more in (
            ("loud", 0.4, ["--target=0.03", "--tag=depth=1", "--tag=site=east"]),
            ("quiet", 0.05, ["--target=0.03", "--tag=depth=3", "--tag=site=west"]),
            ("middling", 0.2, ["--target=0.03,0.01", "--tag=depth=2", "--tag=site=west"]),
        )
    },
    "few rows": [
        "predict",
        "gaussian:rows=8,columns=3,noise=1",
        "--batch=1..4096",
        "--target=0.01",
    ],
    "centred": ["stats", PLANTED, "--center"],
    "short": ["sweep", PLANTED, "--batch", "1,64,128", "--target", 1e-3, "--steps", 40],
}


class Studies:
    """Runs a command when its archive or its JSON is first asked for."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder = folder
        self.results = {}

    def path(self, name):
        self.json(name)
        return self.folder / f"{name}.h5"

    def json(self, name):
        if name not in self.results:
            arguments, keywords = self._command(name)
            self.results[name] = result(*arguments, "-o", self.folder / f"{name}.h5", **keywords)
        return self.results[name]

    def altered(self, name, copy, changes):
        """A copy in which the attributes named as "GROUP/KEY" have other values."""
        shutil.copy(self.path(name), copy)
        with h5py.File(copy, "r+") as file:
            for place, value in changes.items():
                group, _, key = place.rpartition("/")
                file.require_group(group or "/").attrs[key] = value
        return copy

    def _command(self, name):
        if name == "plan":
            return ["plan", self.path("sweep"), self.path("scale"), "--max-ranks", 8], {}
        if name == "stopped":
            endless = ["--batch", "1,4", "--alpha", 1e-7, "--steps", 10**10, "--time-limit", "0.3s"]
            return ["run", PLANTED, *endless], {"status": 75}
        if name == "named":
            rows = np.random.default_rng(0).normal(size=(50, len(COLUMN_NAMES)))
            table = self.folder / FILE_NAME
            np.savetxt(
                table,
                rows,
                delimiter=",",
                header=",".join(COLUMN_NAMES),
                comments="",
                encoding="utf-8",
            )
            return ["stats", table, "--y-column", 2, "--tag", f"note={TAG}"], {}
        if name == "scale":
            return COMMANDS[name], {"ranks": 2, "preexec_fn": _keep_to_one_core}
        return COMMANDS[name], {}


def _keep_to_one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


_studies_in = functools.cache(Studies)


def shared_studies(tmp_path_factory):
    """The same for every test of one pytest process."""
    return _studies_in(tmp_path_factory.getbasetemp() / "studies")
