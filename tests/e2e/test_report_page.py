"""One report of many real archives, as a browser shows it."""

import csv
import re
import subprocess
import sys

import pytest

from support.browser import view
from support.studies import COLUMN_NAMES, FILE_NAME, TAG, shared_studies

pytestmark = pytest.mark.xdist_group("analysis")

ARCHIVES = ("predict", "sweep", "scale", "plan", "stopped", "noisy", "named")
WIDTHS = (1280, 360)


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    return shared_studies(tmp_path_factory)


@pytest.fixture(scope="module")
def folder(studies, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page") / "report"
    command = [sys.executable, "-m", "critbatch.report", *map(studies.path, ARCHIVES), "-o", folder]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr, done.stdout) == (0, "", f"{folder / 'index.html'}\n")
    return folder


@pytest.fixture(scope="module")
def views(folder, tmp_path_factory):
    """Of a copy of the page alone, as a colleague would get it."""
    elsewhere = tmp_path_factory.mktemp("mailed")
    (elsewhere / "index.html").write_bytes((folder / "index.html").read_bytes())
    return view([elsewhere / "index.html"], elsewhere, WIDTHS)


def test_each_systems_answer_quotes_the_program(views, studies):
    sections = views[0]["sections"]
    assert list(sections) == ["answer", "figures", "systems", "data", "warnings", "repeat"]
    answer = sections["systems"]
    assert f"b_c = {studies.json('sweep')['stats']['b_c']:.3g}." in answer
    for name in ("predict", "sweep", "noisy"):
        knee = studies.json(name)["sweeps"][-1]["b_knee"]
        who = "prediction" if name == "predict" else "measurement"
        assert re.search(f"{who} puts (it|the critical batch) at b_knee = {knee:.3g}", answer)
    plan = studies.json("plan")["plan"]
    assert plan["recommendation"] in answer
    assert plan["slurm"]["options"] in answer
    assert answer.count("stopped.h5 is unfinished") == 1
    assert "unfit for planning" in answer


def test_warnings_and_commands_are_all_there(views, studies):
    sections = views[0]["sections"]
    outputs = [studies.json(name) for name in ARCHIVES]
    messages = [warning["message"] for output in outputs for warning in output["warnings"]]
    assert messages
    assert [message for message in messages if message not in sections["warnings"]] == []
    for output in outputs:
        assert output["options"]["command_line"] in sections["repeat"]


def test_every_figure_is_shown_with_a_caption_and_saved(views, folder):
    figures = {figure["name"]: figure for figure in views[0]["figures"]}
    assert set(figures) >= {
        "compared-knee-against-b_c", "compared-knee-against-d_eff", "A-steps-against-batch",
        "A-rows-against-batch", "A-knee-against-target", "A-alpha-against-batch",
        "A-time-to-target", "A-speedup", "A-efficiency", "A-time-split", "A-loss-against-steps",
        "A-error-against-rows", "B-steps-against-batch",
    }  # fmt: skip
    for name, figure in figures.items():
        assert figure["decoded_width"] > 800
        assert len(figure["caption"].split()) > 12
        assert (folder / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (folder / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert "shared cores" in figures["A-speedup"]["title"]


def test_each_systems_details_are_folded_away(views, studies):
    seen = views[0]
    assert "The systems, side by side" in seen["folded_text"]
    for detail in (studies.json("plan")["plan"]["recommendation"], "Moments and formulas"):
        assert detail in seen["sections"]["systems"]
        assert detail not in seen["folded_text"]


def test_the_page_needs_no_other_file(views):
    anchors = {f"#{name}" for name in views[0]["ids"]}
    assert len(anchors) == len(views[0]["ids"])
    assert {link for link in views[0]["links"] if not link.startswith("data:")} <= anchors


def test_the_page_fits_wide_and_narrow_windows(views):
    for seen, columns in zip(views, (2, 1), strict=True):
        assert seen["overflows"] == seen["broken_words"] == []
        boxes = [figure["box"] for figure in seen["figures"]]
        assert len({round(box["left"]) for box in boxes}) == columns
        assert all(box["width"] >= 300 and box["right"] <= seen["width"] for box in boxes)


def test_names_stay_text_in_the_page(views):
    seen = views[0]
    assert not {"script", "b"} & set(seen["tags"])
    assert FILE_NAME in seen["sections"]["answer"]
    assert COLUMN_NAMES[2] in seen["sections"]["systems"]
    assert TAG in seen["sections"]["repeat"]


def test_names_stay_text_in_the_tables_and_numbers_stay_exact(folder, studies):
    with (folder / "tables" / "solution.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["archive"].endswith("named.h5")]
    assert [row["name"] for row in rows] == ["'=1+1", "'@cost $x_1^$", "'-é"]
    assert {row["tag_note"] for row in rows} == {"'" + TAG}
    weights = [float(row["weight"]) for row in rows]
    assert min(weights) < 0
    assert weights == studies.json("named")["stats"]["solution"]
