"""The program's commands as functions."""

from __future__ import annotations

import os
from collections.abc import Iterable

from critbatch.archive import AnyPath
from critbatch.call import Data, Ranks, calling
from critbatch.errors import Error
from critbatch.options import Options
from critbatch.result import Result


def stats(X: Data, y: Data = None, *, ranks: int = 1, **options: object) -> Result:
    """The moments, the effective dimension, the critical batch by formula, and step sizes.

    X and y are arrays, SciPy sparse matrices, pandas objects or paths. X may also be a list of
    paths, or a generator such as "gaussian:rows=1e4,columns=64". `test=(X, y)` gives held-out rows,
    and `ranks` is the size of the launch. Other keywords are the options of `critbatch stats`,
    with _ for -: True for a flag, a list for several values, and a dictionary for `tag`.

    Raises Error with the program's message. Its warnings are of the class `critbatch.Warning`.
    """
    return _command("stats", X, y, ranks, options)


def run(X: Data, y: Data = None, *, ranks: int = 1, **options: object) -> Result:
    """Runs SGD for each method, batch and alpha. The arguments are as for `stats`."""
    return _command("run", X, y, ranks, options)


def predict(X: Data, y: Data = None, *, ranks: int = 1, **options: object) -> Result:
    """What `sweep` will find or, with `alpha`, what `run` will. Arguments are as for `stats`."""
    return _command("predict", X, y, ranks, options)


def sweep(X: Data, y: Data = None, *, ranks: int = 1, **options: object) -> Result:
    """Tunes alpha for each method and batch, and fits b_knee. The arguments are as for `stats`."""
    return _command("sweep", X, y, ranks, options)


def scale(X: Data, y: Data = None, *, ranks: Ranks = 1, **options: object) -> Result:
    """Times a step on each of `ranks`, or for one number on 1, 2, 4 … up to it.

    The other arguments are as for `stats`.
    """
    with calling(X, y, options) as call:
        return Result([call.on_ranks("scale", ranks)])


def plan(*sources: Result | AnyPath | Iterable[Result | AnyPath], **options: object) -> Result:
    """The method, ranks, batch and alpha to use, from the results of `sweep` and `scale`.

    A source is a result, or the path of an archive or of a table of training runs. Keywords are
    the options of `critbatch plan`.
    """
    listed = [
        each
        for source in sources
        for each in ([source] if isinstance(source, Result | str | os.PathLike) else source)
    ]
    with calling(None, None, options) as call:
        return Result([call.plan(listed, options)])


def study(
    X: Data,
    y: Data = None,
    *,
    ranks: Ranks = 1,
    predicted: bool = False,
    output: AnyPath | None = None,
    **options: object,
) -> Result:
    """`sweep`, `scale` and `plan`. With `predicted`, `predict` takes the place of `sweep`.

    It takes the keywords of all three, but `steps`, `repeats`, `target` and `metric` go to the
    sweep alone, and `output` is a folder. The result holds the three archives and the plan's JSON.
    """
    with calling(X, y, options | {"predicted": predicted, "output": output}) as call:
        return Result(call.study(ranks), is_study=True)


def _command(name: str, X: Data, y: Data, ranks: int, options: Options) -> Result:
    if isinstance(ranks, Iterable):
        raise Error(f"ranks is one number for {name}, not {ranks!r}; scale and study take a list")
    with calling(X, y, options) as call:
        return Result([call.on_ranks(name, ranks)])
