"""What the releases left in tests/releases."""

import gzip
import shutil

from support.program import ROOT

RELEASES = ROOT / "tests" / "releases"
FIRST_RELEASE = RELEASES / "e9fa874"


def unpack(release, folder):
    """The folder in which the release worked, as it left it."""
    shutil.copytree(RELEASES / "data", folder, dirs_exist_ok=True)
    for packed in release.glob("*.h5.gz"):
        (folder / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
