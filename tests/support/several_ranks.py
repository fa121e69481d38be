"""A pytest plugin that keeps the tests which start several ranks.

A test's parameter `ranks` decides. Without one, a test is kept if it passes on a number of ranks or
names a launcher, itself or in a function or fixture of its file that it uses.
"""

import inspect
import re

STARTS_RANKS = re.compile(r"""\branks(=(?!1\b)|":)|"launch"|\b(mpirun|srun|launcher)\b""")


def starts_ranks(function, module, seen):
    source = inspect.getsource(function)
    if STARTS_RANKS.search(source.partition("def ")[2]):
        return True
    for name in set(re.findall(r"\w+", source)) - seen:
        seen.add(name)
        used = inspect.unwrap(vars(module).get(name))
        is_local = inspect.isfunction(used) and used.__module__ == module.__name__
        if is_local and starts_ranks(used, module, seen):
            return True
    return False


def is_kept(item):
    ranks = item.callspec.params.get("ranks") if hasattr(item, "callspec") else None
    return ranks != 1 if ranks is not None else starts_ranks(item.function, item.module, set())


def pytest_collection_modifyitems(config, items):
    kept = {item: is_kept(item) for item in items}
    config.hook.pytest_deselected(items=[item for item in items if not kept[item]])
    items[:] = [item for item in items if kept[item]]
