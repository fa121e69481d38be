"""What is installed and packaged works with no checkout or build folder behind it."""

import os
import re
import shutil
import sys
import tarfile

import numpy as np
import pytest

from support.archives import files_in
from support.datasets import saved
from support.program import BUILD, ROOT, call, result
from support.scripts import shell

pytestmark = pytest.mark.xdist_group("install")

SMALL = "gaussian:rows=200,columns=4"
USERS_PROJECT = """
cmake_minimum_required(VERSION 3.18)
project(example C)
find_package(critbatch 0.1 REQUIRED)
add_executable(example example.c)
target_link_libraries(example PRIVATE critbatch::critbatch m)
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    shell("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def only(folder, pattern):
    (path,) = folder.rglob(pattern)
    return path


def assert_example_runs(program, **env):
    """The answer is the same on 1 and on 2 ranks."""
    one, two = (shell(ROOT / "tests" / "launch", n, program, env=env).stdout for n in (1, 2))
    assert "b_c" in two
    number = r"\d+\.\d+(?:e[-+]\d+)?"
    expected = [float(text) for text in re.findall(number, one)]
    assert expected
    assert [float(text) for text in re.findall(number, two)] == pytest.approx(expected, rel=1e-4)


def test_the_manual_and_the_completion_are_installed(prefix):
    assert ".TH" in (prefix / "share/man/man1/critbatch.1").read_text()
    completion = prefix / "share/bash-completion/completions/critbatch"
    assert shell("bash", "-c", 'source "$0" && complete -p critbatch', completion).stdout


def test_every_link_in_the_installed_manual_leads_somewhere(prefix):
    links = [
        (page, target)
        for page in prefix.rglob("*.md")
        for target in re.findall(r"\]\((?!\w+:)([^)#\s]+)[^)\s]*\)", page.read_text())
    ]
    assert len(links) > 50
    assert [(page.name, to) for page, to in links if not (page.parent / to).exists()] == []


def test_the_cluster_files_are_installed(prefix):
    installed = prefix / "share/critbatch/jobs/clusters"
    assert files_in(installed) == files_in(ROOT / "jobs/clusters")


def test_installing_again_replaces_site_settings_only_if_they_were_not_edited(tmp_path):
    site = tmp_path / "opt/share/critbatch/jobs/site.sh"
    default = site.with_name("site.sh.default")
    current = (ROOT / "jobs/site.sh").read_text()
    site.parent.mkdir(parents=True)
    for before, after in (("# older", current), ("module load mpi", "module load mpi")):
        site.write_text(before)
        default.write_text("# older")
        shell("cmake", "--install", BUILD, "--prefix", "/opt", env={"DESTDIR": tmp_path})
        assert (site.read_text(), default.read_text()) == (after, current)


def test_nothing_installed_points_back(prefix):
    library = only(prefix, "libcritbatch.so")
    texts = [path.read_text() for kind in ("*.cmake", "*.pc") for path in prefix.rglob(kind)]
    texts += [shell("readelf", "-d", path).stdout for path in (library, prefix / "bin/critbatch")]
    for text in texts:
        # Where conda provides the libraries, they do lie in the build folder.
        text = text.replace(str(BUILD / "conda"), "")
        assert f"{ROOT}/" not in text and f"{BUILD}/" not in text


def test_an_installed_job_script_finds_the_installed_program(prefix, tmp_path):
    script = prefix / "share/critbatch/jobs/run.sbatch"
    own = {"CRITBATCH": "", "CRITBATCH_BUILD": "", "CRITBATCH_LAUNCHER": "mpirun -n 1"}
    done = shell(script, SMALL, "--batch=4", "--steps=5", "-o", "x.h5", cwd=tmp_path, env=own)
    assert (shutil.which("critbatch") or str(prefix / "bin/critbatch")) in done.stderr
    assert call("show", tmp_path / "x.h5").stdout == done.stdout


def test_only_the_public_api_is_exported(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include/critbatch").iterdir())
    declared = set(re.findall(r"CB_API[^;(#]*\b(cb_\w+)\(", headers))
    symbols = shell("nm", "--dynamic", "--defined-only", only(prefix, "libcritbatch.so")).stdout
    assert declared
    assert {line.split()[-1] for line in symbols.splitlines()} == declared


def test_the_example_builds_with_cmake(prefix, tmp_path):
    shutil.copy(only(prefix, "example.c"), tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(USERS_PROJECT)
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", *(["-G", "Ninja"] if shutil.which("ninja") else [])]
    shell("cmake", "-S", tmp_path, "-B", tmp_path / "build", *options)
    shell("cmake", "--build", tmp_path / "build")
    assert_example_runs(tmp_path / "build" / "example")


def built_with_pkg_config(prefix, name, folder):
    """An installed example, by the lines that the installed manual prints."""
    (lines,) = re.findall(r"```sh\n(.*?)```", only(prefix, "library.md").read_text(), re.DOTALL)
    shutil.copy(only(prefix, name), folder / "my_program.c")
    shell("sh", "-ec", lines, cwd=folder, env={"PREFIX": prefix})
    return folder / "my_program"


def test_the_example_builds_with_pkg_config(prefix, tmp_path):
    assert_example_runs(built_with_pkg_config(prefix, "example.c", tmp_path))


def test_a_sweep_of_a_shard_in_memory_equals_the_programs(prefix, tmp_path):
    cells, columns = np.arange(600 * 6).reshape(600, 6), np.arange(1, 7)
    x = (cells**3 % 1009 % (240 // columns)).astype(np.uint8)
    data = saved(tmp_path, x, x @ columns + np.arange(600.0) % 3)
    output = result("sweep", *data, "--divide=255", "--center", "--batch=1..128", "--target=1e-3")
    sweep = output["sweeps"][0]
    expected = [sweep["b_knee"], sweep["points"][3]["alpha"], *output["stats"]["solution"]]

    program = built_with_pkg_config(prefix, "sweep.c", tmp_path)
    for ranks in (1, 3):
        lines = shell(ROOT / "tests" / "launch", ranks, program).stdout.splitlines()
        assert [float(line.split()[1]) for line in lines] == pytest.approx(expected, rel=1e-9)


def test_the_deb_has_the_program_and_its_dependencies(tmp_path):
    if not (shutil.which("dpkg-shlibdeps") and shutil.which("file")):
        pytest.skip("the .deb needs dpkg-dev and file")
    if not re.search(r"libmpi\S* => (/usr)?/lib/", shell("ldd", BUILD / "bin/critbatch").stdout):
        pytest.skip("this build is not on Debian's libraries")
    shell("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (package,) = tmp_path.glob("critbatch_*.deb")
    depends = shell("dpkg-deb", "--field", package, "Depends").stdout
    for name in ("openmpi-bin", "libopenmpi", "libhdf5", "libopenblas", "libarchive", "libpopt"):
        assert name in depends
    shell("dpkg-deb", "--extract", package, tmp_path / "root")
    assert (
        shell(tmp_path / "root/usr/bin/critbatch", "--version").stdout == call("--version").stdout
    )


def test_the_source_archive_has_the_sources_alone(tmp_path):
    shell("cpack", "--config", BUILD / "CPackSourceConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (package,) = tmp_path.glob("critbatch-*.tar.gz")
    with tarfile.open(package) as archive:
        names = {entry.name.partition("/")[2] for entry in archive if entry.isfile()}
    assert not [name for name in names if re.search(r"^\.git/|^build|\.pyc$|egg-info", name)]
    if (ROOT / ".git").exists() and shutil.which("git"):
        assert names >= set(shell("git", "ls-files", cwd=ROOT).stdout.splitlines())


def from_a_wheel(source):
    pytest.importorskip("build")
    shell(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", source.parent, source)
    shutil.rmtree(source)
    (wheel,) = source.parent.glob("*.whl")
    assert f"critbatch {wheel.name.split('-')[1]}" in call("--version").stdout
    return wheel


def from_git(source):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    git = ["git", "-C", source.parent, "-c", "user.name=A", "-c", "user.email=a@example.org"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=All"]):
        shell(*git, *words)
    return f"git+{source.parent.as_uri()}#subdirectory=analysis"


@pytest.mark.parametrize("packaged", [from_a_wheel, from_git])
def test_the_installed_package_finds_the_program_and_has_its_commands(prefix, tmp_path, packaged):
    leftovers = shutil.ignore_patterns("build", "*.egg-info", ".*_cache")
    source = shutil.copytree(ROOT / "analysis", tmp_path / "a" / "analysis", ignore=leftovers)
    site = tmp_path / "site"
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    shell(sys.executable, "-m", "pip", "install", *offline, "-t", site, packaged(source))

    path = f"{prefix / 'bin'}:{os.environ['PATH']}"
    options = {"cwd": tmp_path, "env": {"PYTHONPATH": site, "PATH": path, "CRITBATCH": ""}}
    code = "import critbatch as c; c.stats([[3, 4]]).save('a.h5'); print(c.__file__)"
    assert shell(sys.executable, "-c", code, **options).stdout.startswith(str(site))
    assert result("show", tmp_path / "a.h5")["stats"]["mean_norm2"] == 25
    if packaged is from_a_wheel:
        shell(site / "bin" / "critbatch-report", "a.h5", "-o", "report", **options)
        assert (tmp_path / "report" / "index.html").stat().st_size > 0
    else:
        (tmp_path / "t.csv").write_text("[3 4]\n")
        done = shell(site / "bin" / "critbatch-convert", "t.csv", "-o", "my.h5", **options)
        assert done.stdout == "my.h5 --dataset X\n"
