"""What the commands print, what their archives hold, and that `show` repeats it."""

import json
import os
import re
import subprocess

import h5py
import numpy as np
import pytest

from support.archives import archived, assert_same_tree, contents
from support.program import call, command_line, result

pytestmark = pytest.mark.xdist_group("output")

DATA = "gaussian:rows=300,columns=16,decay=1"
LINES = {
    "stats": f"stats {DATA},noise=0.5 --predict --sampling stratified",
    "wide": "stats gaussian:rows=12,columns=4200 --batch 1,2",
    "run": f"run {DATA} --batch 1,8 --alpha safe,9 --steps 30 --repeats 3 --predict",
    "curves": f"predict {DATA} --batch 1,8 --alpha safe,9 --target 1e-2",
    "predict": f"predict {DATA},noise=0.1 --batch 1,2,4 --target 1e-1,1e-2",
    "sweep": f"sweep {DATA} --batch 1..128",
    "scale": f"scale {DATA} --batch 4,64 --repeats 2 --steps 20",
    "plan": "plan sweep.h5 scale.h5 --max-ranks 4",
    "merge": "plan sweep.h5",
    "stopped": f"run {DATA} --batch 1,8 --time-limit 0s",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("output")


def conduct(name, folder, *arguments):
    return call(*LINES[name].split(), *arguments, cwd=folder, status=75 * (name == "stopped"))


@pytest.fixture(scope="module")
def printed(folder):
    return {name: conduct(name, folder, "-o", f"{name}.h5") for name in LINES}


def shown(folder, name):
    return result("show", folder / f"{name}.h5")


@pytest.mark.sanitized
@pytest.mark.parametrize("name", LINES)
def test_show_prints_what_the_command_printed(name, printed, folder):
    again = call("show", folder / f"{name}.h5")
    assert again.stdout == printed[name].stdout
    warnings = re.findall("critbatch: warning: .*", printed[name].stderr)
    assert again.stderr.splitlines() == warnings
    first = conduct(name, folder, "--json", "-o", f"{name}-json.h5")
    assert call("show", folder / f"{name}-json.h5", "--json").stdout == first.stdout


@pytest.mark.parametrize("name", LINES)
def test_tables_fit_the_page(name, printed):
    text = printed[name].stdout
    assert max(map(len, text.splitlines())) <= 100
    assert not re.search(r"\bnan\b|\binf\b|\(null\)| $", text, re.M)


@pytest.mark.parametrize("name", LINES)
def test_h5py_finds_the_json_in_the_archive(name, printed, folder):
    tree = archived(folder / f"{name}.h5")
    assert (tree["format"], tree["format_version"]) == ("critbatch", 1)
    assert ("resume" in tree) == (name == "stopped")
    assert_same_tree(tree, shown(folder, name))


def test_datasets_are_described_and_strings_are_utf8(printed, folder):
    def check(_, member):
        if isinstance(member, h5py.Dataset):
            assert member.attrs["description"]

    with h5py.File(folder / "run.h5") as file:
        file.visititems(check)
        text = h5py.check_string_dtype(file.attrs.get_id("command").dtype)
        assert (text.encoding, text.length) == ("utf-8", None)
        run = file["runs/0000"]
        assert run["loss_each"].shape == (3, len(run["step"]))
        np.testing.assert_allclose(run["loss_each"][()].mean(axis=0), run["loss"])


def rows_of(text):
    """The cells of each table row, by the number that it starts with."""
    return {int(row.split()[0]): row.split()[1:] for row in re.findall(r"^ +\d+  .*", text, re.M)}


def test_stats_marks_where_the_articles_step_diverges(printed, folder):
    rows = rows_of(printed["stats"].stdout)
    for batch in shown(folder, "stats")["batches"]:
        cells = rows[batch["batch"]]
        wanted = [batch[key] for key in ("gain", "alpha_safe", "alpha_max", "alpha_article")]
        assert [float(cell) for cell in cells[:4]] == pytest.approx(wanted, rel=1e-3)
        assert ("diverges:" in cells) == (batch["alpha_article"] > batch["alpha_max"])
    assert "those of iid sampling, not stratified" in printed["stats"].stdout
    heavy = call("stats", "gaussian:rows=300,columns=64,decay=1", "--batch", 999, "--predict")
    assert "diverges:" in rows_of(heavy.stdout)[999]


def test_stats_marks_estimates(printed):
    assert re.search(r"b_c +~", printed["wide"].stdout)
    assert "~" not in printed["stats"].stdout


def test_a_sweep_sets_b_knee_beside_the_formulas(printed, folder):
    output = shown(folder, "sweep")
    figures = dict(re.findall(r"^  (b_\w+) +([\d.]+)", printed["sweep"].stdout, re.M))
    assert list(figures) == ["b_knee", "b_c", "b_half", "b_jain", "b_ma"]
    for key, figure in figures.items():
        assert float(figure) == pytest.approx((output["stats"] | output["sweeps"][0])[key], 1e-3)
    assert "b_noise" in printed["predict"].stdout


def test_the_fits_message_and_the_recommendation_are_printed(printed, folder):
    message = shown(folder, "predict")["sweeps"][0]["fit_message"]
    assert message in " ".join(printed["predict"].stdout.split())
    recommendation = shown(folder, "plan")["plan"]["recommendation"]
    assert recommendation in " ".join(printed["plan"].stdout.split())


def test_under_a_launcher_one_rank_plans(printed, folder):
    done = call(*LINES["plan"].split(), "-o", "launched.h5", ranks=3, cwd=folder)
    launched, alone = (re.sub(r"(?m)^Date .*", "", each.stdout) for each in (done, printed["plan"]))
    assert launched == alone


def test_odd_bytes_stay_text_everywhere(tmp_path):
    table = tmp_path / os.fsdecode(b"caf\xe9\x1b[2J.csv")
    table.write_bytes(b'gr\xf6\xdfe,"bell\xc2\x9b",\xe2\x82\xac,y\n1,2,0,3.5\n0,5,1,2.5\n7,1,1,0\n')
    tags = {"a/b": "1", ".": "2", " é\n*": "\x1b[0m", "0 text format": ""}
    arguments = ["stats", table, "--y-column", "y", *(f"--tag={k}={v}" for k, v in tags.items())]
    archive = tmp_path / "odd.h5"
    done = call(*arguments, "-o", archive)
    assert (done.stdout + done.stderr).replace("\n", "").isprintable()
    assert call("show", archive).stdout == done.stdout

    output = result(*arguments)
    assert output["data"]["column_names"] == ["gr\\xf6\\xdfe", "bell\x9b", "€"]
    assert output["tags"] == tags
    assert result("show", archive)["data"] == output["data"]
    with h5py.File(archive) as file:
        assert contents(file["tags"]) == tags
        assert contents(file["data"])["column_names"] == output["data"]["column_names"]
    missing = call("stats", f"{table}x", status=2).stderr
    assert "caf\\xe9\\x1b[2J.csvx" in missing


def test_json_has_no_nan_where_a_run_overflows():
    text = call("run", DATA, "--batch", 1, "--alpha", "1e300", "--json").stdout
    run = json.loads(text, parse_constant=pytest.fail)["runs"][0]
    assert (run["outcome"], run["error"][-1]) == ("diverged", None)


@pytest.mark.parametrize("line", ["--help", f"stats {DATA}", f"stats {DATA} --json"])
def test_a_full_standard_output_is_a_failure(line):
    with open("/dev/full", "w") as full:
        done = subprocess.run(command_line(*line.split()), stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert b"critbatch: error: cannot write to standard output: No space" in done.stderr
