"""Archives as plain h5py sees them, and comparisons of results."""

import shutil

import h5py
import numpy as np
import pytest

FINDINGS = ("status", "warnings", "data", "stats", "batches", "runs", "sweeps")
ONLY_IN_ARCHIVES = ("format", "format_version", "outline", "text_checksum", "resume")


def contents(group):
    """Attributes, datasets and groups as nested dictionaries, with null for what is not finite."""
    tree = {name: np.asarray(value).tolist() for name, value in group.attrs.items()}
    for name, member in group.items():
        if isinstance(member, h5py.Group):
            tree[name] = contents(member)
        elif member.dtype.kind == "O":
            tree[name] = member.asstr()[()].tolist()
        else:
            tree[name] = np.where(np.isfinite(member[()]), member[()], None).tolist()
    return tree


def archived(path):
    with h5py.File(path) as file:
        return contents(file)


def without(tree, unwanted):
    return {
        key: without(value, unwanted) if isinstance(value, dict) else value
        for key, value in tree.items()
        if not unwanted(key)
    }


def findings(path):
    """All of an archive that must repeat: no timings, machine or command line."""
    tree = archived(path)
    kept = {key: tree[key] for key in FINDINGS if key in tree}
    return without(kept, lambda key: key.endswith("seconds"))


def leaves(tree, path=""):
    """Every value that is not a container, by its path."""
    if not isinstance(tree, (dict, list)):
        return {path: tree}
    items = tree.items() if isinstance(tree, dict) else enumerate(tree)
    return {at: leaf for key, value in items for at, leaf in leaves(value, f"{path}/{key}").items()}


def assert_agree(first, second, tolerance=1e-9):
    assert leaves(first) == {
        path: pytest.approx(leaf, rel=tolerance, abs=0) if isinstance(leaf, float) else leaf
        for path, leaf in leaves(second).items()
    }


def as_archived(value):
    """JSON in the archive's layout: no nulls, and a list of objects as a numbered group."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = {f"{number:04}": item for number, item in enumerate(value)}
    if isinstance(value, dict):
        return {key: as_archived(item) for key, item in value.items() if item is not None}
    return value


def assert_same_tree(archive, output):
    """The contents of an archive are the command's JSON, in values and types."""
    public = {key: value for key, value in archive.items() if key not in ONLY_IN_ARCHIVES}
    found = leaves(without(public, lambda key: key.endswith("_each")))
    expected = leaves(as_archived(output))
    assert found == expected
    assert all(type(found[path]) is type(expected[path]) for path in found)


def retimed(source, path, seconds, timings="measured", spread=0.0):
    """A copy of a scale in which a step takes `seconds(ranks, batch)`, give or take `spread`."""
    shutil.copy(source, path)
    with h5py.File(path, "r+") as archive:
        del archive.attrs["text_checksum"]
        archive["scale"].attrs.modify("timings", timings)
        for point in (*archive["scale/points"].values(), *archive["scale/weak_points"].values()):
            median = seconds(point.attrs["ranks"], point.attrs["batch"])
            for end, factor in (("", 1), ("_low", 1 - spread), ("_high", 1 + spread)):
                point.attrs.modify(f"step_seconds{end}", factor * median)
        for layout in archive["scale/layouts"].values():
            if layout.attrs["ranks"] > 1:
                layout.attrs.modify("latency_seconds", seconds(2, 0) - seconds(1, 0))
    return path


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())


def alter(path, place, value):
    """Sets the attribute or the dataset at "GROUP/KEY". With None, makes it as if never written."""
    with h5py.File(path, "r+") as file:
        file.attrs.pop("text_checksum", None)
        name, _, key = place.rpartition("/")
        group = file[name or "/"]
        if value is None:
            _drop_from_outline(file, place)
        elif key in group.attrs:
            group.attrs[key] = value
        else:
            description = group.pop(key).attrs["description"]
            group.create_dataset(key, data=value).attrs["description"] = description


def _drop_from_outline(file, place):
    kept, keys = [], []
    for line in file["outline"].asstr():
        depth, _, key = line.split(" ", 2)
        keys[int(depth) :] = [key]
        if not f"{'/'.join(keys)}/".startswith(f"{place}/"):
            kept.append(line)
    assert len(kept) < len(file["outline"])
    description = file.pop("outline").attrs["description"]
    outline = file.create_dataset("outline", data=kept, dtype=h5py.string_dtype())
    outline.attrs["description"] = description
