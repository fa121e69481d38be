"""The first screen of one system's report."""

import shutil

import h5py
import pytest

from critbatch import words
from critbatch.report.answer import answer
from critbatch.report.command import main as report
from critbatch.report.opening import key_figures, recommendations
from support.archives import alter, retimed
from support.browser import view
from support.figures import system_of
from support.program import call, result
from support.studies import shared_studies

pytestmark = pytest.mark.xdist_group("analysis")

NETWORK = ["--max-ranks=256", "--ranks-per-node=32", "--latency=2e-6", "--bandwidth=12.5e9"]
SPOILT = """<style>
.headline { white-space: nowrap; font-size: 2rem !important }
td.prose { overflow-wrap: anywhere; white-space: normal !important }
</style>"""


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    return shared_studies(tmp_path_factory)


def planned(studies, folder, seconds):
    """A plan for the ranks that were timed and a projection, with their paths."""
    sources = [studies.path("sweep"), retimed(studies.path("scale"), folder / "scale.h5", seconds)]
    paths = [folder / "plan.h5", folder / "projection.h5"]
    plans = [
        result("plan", *sources, *options, "-o", path)["plan"]
        for path, options in zip(paths, ([], [*NETWORK, "--min-efficiency=0.1"]), strict=True)
    ]
    return paths, *plans


@pytest.fixture(scope="module")
def paying(studies, tmp_path_factory):
    """Rows cost so much that ranks pay."""
    folder = tmp_path_factory.mktemp("paying")
    paths, *plans = planned(
        studies, folder, lambda ranks, batch: 1e-6 * ranks + 1e-3 * batch / ranks
    )
    assert report([*map(str, paths), "-o", str(folder / "report")]) == 0
    return folder / "report" / "index.html", *plans


@pytest.fixture(scope="module")
def views(paying):
    """Wide and narrow, and then the same of a page whose style is spoilt."""
    page, spoilt = paying[0], paying[0].with_name("spoilt.html")
    spoilt.write_text(page.read_text("utf-8") + SPOILT, "utf-8")
    return view([page, spoilt], page.parent, (1280, 400))


def test_the_first_screen_has_the_plan_its_projection_and_the_speedup(paying, views, studies):
    _, plan, projection = paying
    assert projection["extrapolated"] and not plan["extrapolated"]
    sweep = studies.json("sweep")
    expected = [
        "planted (no y",
        "Excess loss is",
        "Recommendation, measured",
        f"Use {words.counted(plan['ranks'], 'rank')} and batch {plan['batch']}.",
        f"learning rate (alpha) {plan['alpha']:.4g}",
        "Projection, not measured",
        f"Use {projection['ranks']} ranks and batch {projection['batch']}.",
        f"b_knee\n{sweep['sweeps'][-1]['b_knee']:.3g}",
        f"{max(each['speedup'] for each in projection['choices']):.3g}×\nprojected",
        f"b_c\n{sweep['stats']['b_c']:.3g}",
    ]
    places = [views[0]["first_screen"].index(text) for text in expected]
    assert places == sorted(places)
    assert views[0]["first_figures"] == ["speedup-2", "steps-against-batch"]
    assert "projected" in views[0]["figures"][0]["title"]
    assert "Projection, not measured" in views[1]["first_screen"]


def test_the_article_is_named_before_it_is_spoken_of(views):
    text = views[0]["folded_text"]
    assert "the article's" in text
    assert text.partition("article")[0].endswith("Bulatov's ")


def test_every_figure_keeps_its_name_and_is_shown_once(paying, views):
    names = [figure["name"] for figure in views[0]["figures"]]
    assert sorted(names) == sorted(path.stem for path in paying[0].parent.glob("figures/*.pdf"))
    assert {"speedup", "efficiency", "time-to-target", "knee-against-target"} <= set(names)
    assert "speedup-by-network" not in names  # the plan is only the start of its projection


def test_nothing_overflows_and_the_browser_would_see_it(views):
    wide, narrow, _, spoilt = views
    assert [seen["overflows"] + seen["broken_words"] for seen in (wide, narrow)] == [[], []]
    assert "p" in spoilt["overflows"]
    assert "measured" in spoilt["broken_words"]


def test_a_projection_that_changes_nothing_does_not_repeat_the_plan(studies, tmp_path):
    paths, plan, projection = planned(studies, tmp_path, lambda ranks, batch: 1e-6 * ranks**3)
    assert plan["ranks"] == projection["ranks_limit"] == 1
    for is_untimed in (False, True):  # as when the method was not timed
        for path in paths:
            alter(path, "plan/extrapolated", is_untimed)
        advice, beyond = recommendations(*system_of(*paths))
        assert advice.headline == f"Use 1 rank and batch {plan['batch']}."
        assert ("extrapolated" in advice.basis) == is_untimed
        assert beyond.headline == "More than 1 rank would be no faster."
        assert beyond.detail.endswith("from timings on 2 ranks.")


def test_a_speedup_over_another_method_names_it(paying, tmp_path):
    path = shutil.copy(paying[0].parents[1] / "plan.h5", tmp_path)
    alter(path, "plan/choices/0000/method", "adam")
    (advice,) = recommendations(*system_of(path))
    assert "times as fast as on 1 rank with adam." in advice.detail


def test_the_card_tells_of_ties_and_of_rough_timings(paying, tmp_path):
    path = shutil.copy(paying[0].parents[1] / "plan.h5", tmp_path)
    with h5py.File(path, "r+") as file:
        for name in ("plan/ties", "warnings"):
            file.pop(name, None)
        file.create_group("plan/ties/0000").attrs.update(ranks=1, method="sgd")
        file.create_group("warnings/0000").attrs.update(code="noisy_timings", message="")
    (advice,) = recommendations(*system_of(path))
    assert advice.detail.endswith(
        "as on 1 rank. Within the intervals, the best might instead be 1 rank."
    )
    assert advice.doubt == "This is rough: the timings are noisy."


def test_a_knee_above_the_rows_is_noted(studies):
    output, studied = studies.json("few rows"), system_of(studies.path("few rows"))
    (message,) = (w["message"] for w in output["warnings"] if w["code"] == "batch_above_rows")
    assert f"In few rows.h5, {message}." in answer(*studied).caveats
    assert key_figures(*studied)[0].note.endswith("above the 8 rows")


def test_a_recommendation_is_called_measured_only_if_it_was(studies, tmp_path):
    advice, _ = recommendations(*system_of(studies.path("plan")))
    assert "shared cores" in advice.basis and "unfit for planning" in advice.doubt
    (advice,) = recommendations(*system_of(studies.path("predict")))
    assert advice.basis == "Recommendation, predicted"
    by_hand = ["--row-seconds=1e-3", *NETWORK, "-o", tmp_path / "plan.h5"]
    result("plan", studies.path("sweep"), *by_hand)
    (only,) = recommendations(*system_of(tmp_path / "plan.h5"))
    assert only.kind == "projection" and "by hand" in only.doubt


def test_without_a_plan_the_batch_nearest_the_knee_is_recommended(studies):
    (sweep,) = studies.json("noisy")["sweeps"]
    point = min(sweep["points"], key=lambda p: max(r := p["batch"] / sweep["b_knee"], 1 / r))
    (advice,) = recommendations(*system_of(studies.path("noisy")))
    assert advice.headline == f"Use batch {point['batch']}."
    assert f"(alpha) {point['alpha']:.4g}." in advice.detail


def test_the_fewest_steps_are_those_of_any_method(studies):
    tightest = [sweep for sweep in studies.json("methods")["sweeps"] if sweep["target"] == 1e-3]
    steps, method = min((p["steps"], each["method"]) for each in tightest for p in each["points"])
    _, fewest, *_ = key_figures(*system_of(studies.path("methods")))
    assert fewest.value == words.steps(steps)
    assert fewest.note.endswith(f"with {method}")


@pytest.mark.parametrize(
    ("name", "reason"),
    [("stopped", "so far"), ("short", "too few batches"), ("stats", "not known yet")],
)
def test_without_a_knee_nothing_is_recommended(name, reason, studies):
    (only,) = recommendations(*system_of(studies.path(name)))
    assert only.basis == "No recommendation yet"
    assert reason in only.headline


def test_a_wide_system_counts_its_columns_since_its_dimension_is_not_known(tmp_path):
    call("stats", "gaussian:rows=4,columns=4097", "-o", tmp_path / "wide.h5")
    assert key_figures(*system_of(tmp_path / "wide.h5"))[-1].note == "d_eff, of 4,097 columns"
