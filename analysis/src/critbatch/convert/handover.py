"""From X, y and the data options to files that the program reads, and options that name them."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from critbatch.convert import columns, files
from critbatch.convert.labels import read_labels
from critbatch.convert.request import Request
from critbatch.convert.table import Matrix, Table, as_table, in_memory, is_sparse, stacked
from critbatch.convert.writing import Store
from critbatch.errors import MACHINE_FAILED, Error
from critbatch.options import Options, given, words_of

# For each role, the options that name its files and its dataset.
ROLES = {
    "X": ("operands", "dataset"),
    "y": ("y_file", "y_dataset"),
    "test_X": ("test", "test_dataset"),
    "test_y": ("test_y_file", "test_y_dataset"),
}


@dataclass(frozen=True)
class Files:
    paths: list[str]
    dataset: str | None


Roles = dict[str, Any]  # each has Files, a Table or a Matrix


def hand_over(
    X: object, y: object, options: Options, store: Store, converts: bool
) -> tuple[list[str], Options]:
    """The program's operands and options. Unless `converts`, files are left to the program."""
    options = dict(options)
    roles = _roles(X, y, options)
    if not converts and all(isinstance(each, Files) for each in roles.values()):
        return options.pop("operands", []), options
    try:
        _read_files(roles, options, converts)
        _make_matrices(roles, options)
    except MemoryError as error:
        raise Error(f"out of memory for the data: {error}", MACHINE_FAILED) from None
    classes = [name for role in _held(roles, "y") for name in roles[role].classes]
    if classes and not options.get("one_hot"):
        if not store.implies_one_hot:
            raise Error(f"y is text, such as '{classes[0][:40]}'; for classes, give one_hot=True")
        options["one_hot"] = True
    places = {
        role: each if isinstance(each, Files) else _put(store, role, each)
        for role, each in roles.items()
    }
    for role, each in places.items():
        options |= zip(ROLES[role], (each.paths, each.dataset), strict=True)
    _leave_out_what_is_implied(places, options)
    return options.pop("operands", []), given(options)


def _is_paths(data: object, kinds: Any = str | os.PathLike) -> bool:  # noqa: ANN401
    is_list = isinstance(data, list | tuple) and len(data) > 0
    return isinstance(data, str | os.PathLike) or (
        is_list and all(isinstance(each, kinds) for each in data)  # type: ignore[attr-defined]
    )


def _roles(X: object, y: object, options: Options) -> Roles:
    """Finds each where the program would. Paths among the arguments become options."""
    test, test_y = options.pop("test", None), None
    is_stack = isinstance(test, list) and _is_paths(test)
    if isinstance(test, tuple | list) and len(test) == 2 and not is_stack:
        test, test_y = test
    roles: Roles = {}
    for role, data in zip(ROLES, (X, y, test, test_y), strict=True):
        key = ROLES[role][0]
        if data is None:
            continue
        if role == "y" and (twice := options.keys() & {"y_file", "y_column"}):
            raise Error(f"y and {min(twice)} both name y; give one of them")
        # A list of words for y holds its classes.
        if _is_paths(data, os.PathLike if role.endswith("y") else str | os.PathLike):
            options[key] = words_of(data)
        else:
            roles[role] = in_memory(role.replace("_", " "), data)

    def find(role: str, inside: str = "", inherits: str = "") -> None:
        key, own = ROLES[role]
        dataset = options.get(own, options.get(inherits))
        is_named = own in options or (role == "test_y" and dataset)
        if key in options:
            roles.setdefault(role, Files(words_of(options[key]), dataset))
        elif is_named and isinstance(roles.get(inside), Files):
            roles.setdefault(role, Files(roles[inside].paths, dataset))

    find("X")
    find("y", inside="X")
    find("test_X", inside="X", inherits="dataset")
    find("test_y", inside="test_X", inherits="y_dataset")
    return roles


def _read_files(roles: Roles, options: Options, converts: bool) -> None:
    skip_lines = int(options.get("skip_lines", 0))

    def read(role: str) -> None:
        y_dataset = options.get(ROLES[role.replace("X", "y")][1])
        wish = (roles[role].dataset, y_dataset, skip_lines, role.endswith("y"))
        roles[role] = stacked([files.read(Request(path, *wish)) for path in roles[role].paths])
        options.pop("skip_lines", None)

    on_disk = [role for role, each in roles.items() if isinstance(each, Files)]
    if converts:
        wanted = [role for role in on_disk if any(map(files.needs_conversion, roles[role].paths))]
        labels = [role for role in on_disk if role.endswith("y") and role not in wanted]
        for role in labels if options.get("one_hot") else ():
            parts = [read_labels(Request(path, roles[role].dataset)) for path in roles[role].paths]
            if all(parts):
                roles[role] = stacked([part for part in parts if part])
        for role in wanted or ([] if _held(roles, *labels) else on_disk[:1]):
            read(role)
    # Training and held-out rows must be encoded together.
    for role, other in (("X", "test_X"), ("test_X", "X")):
        is_left = isinstance(roles.get(role), Files) and isinstance(roles.get(other), Table)
        if is_left and all(map(files.is_text, roles[role].paths)):
            read(role)


def _held(roles: Roles, *names: str) -> list[str]:
    return [role for role in names if isinstance(roles.get(role), Table | Matrix)]


def _make_matrices(roles: Roles, options: Options) -> None:
    """Columns of a plain array are left to the program to choose, which saves a copy."""
    held = _held(roles, "X", "test_X")
    has_choice = any(key in options for key in columns.COLUMN_OPTIONS)
    choices = []
    if "encode" in options or any(
        isinstance(roles[role], Table) or (has_choice and roles[role].is_file) for role in held
    ):
        if "y_column" in options and "y" in roles:
            raise Error("--y-column and another option both name y; give one of them")
        own = {
            key: options.pop(key)
            for key in columns.COLUMN_OPTIONS
            if key in options and "X" in held
        }
        for role in held:
            y_role = role.replace("X", "y")
            is_y_given = y_role in roles
            choice = columns.choose(
                as_table(roles[role]), own | ({"y_column": []} if is_y_given else {})
            )
            choices.append(choice)
            if choice.y:
                roles[y_role] = choice.y_table()
    if options.get("planted"):
        roles.pop("y", None)
    _make_y(roles)
    if choices:
        y = roles["y"] if _held(roles, "y") else None
        roles |= zip(held, columns.features(choices, y), strict=True)


def _make_y(roles: Roles) -> None:
    held = _held(roles, "y", "test_y")
    if any(isinstance(roles[role], Table) or is_sparse(roles[role].values) for role in held):
        roles |= zip(held, columns.outputs([as_table(roles[role]) for role in held]), strict=True)


def _put(store: Store, role: str, matrix: Matrix) -> Files:
    path, dataset = store.put(role, matrix)
    return Files([path], dataset)


def _leave_out_what_is_implied(places: dict[str, Files], options: Options) -> None:
    for role, inside, like in (("y", "X", ""), ("test_X", "X", "X"), ("test_y", "test_X", "y")):
        if role in places:
            key, dataset = ROLES[role]
            if inside in places and places[role].paths == places[inside].paths and options[dataset]:
                del options[key]
            elif like in places and places[role].dataset == places[like].dataset:
                del options[dataset]
