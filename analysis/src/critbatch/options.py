"""Keywords as the program's options. Their names and values are the program's to check."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

import numpy as np

Options = dict[str, Any]

# Given once for each value. Any other option takes its values parted by commas.
REPEATED = ("method", "tag", "y_file", "test", "test_y_file")


def given(options: Options) -> Options:
    """Without those that are None, False or empty, which stand for the default."""
    return {
        key: value
        for key, value in options.items()
        if value is not None and value is not False and value is not np.False_
        if not (isinstance(value, list | tuple | dict) and len(value) == 0)
    }


def flag_of(key: str) -> str:
    return "--" + key.replace("_", "-")


def words_of(value: object) -> list[str]:
    """A value, or each of several, as it would be typed."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, str | bytes | os.PathLike):
        return [os.fsdecode(value)]
    if isinstance(value, Mapping):
        return [f"{key}={each}" for key, each in value.items()]
    if isinstance(value, Iterable):
        return [word for each in value for word in words_of(each)]
    return [f"{value.total_seconds()}s" if isinstance(value, timedelta) else str(value)]


def arguments_of(options: Options) -> list[str]:
    arguments = []
    for key, value in given(options).items():
        if value is True or value is np.True_:
            arguments.append(flag_of(key))
        else:
            words = words_of(value) if key in REPEATED else [",".join(words_of(value))]
            arguments += [f"{flag_of(key)}={word}" for word in words]
    return arguments
