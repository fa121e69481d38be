"""The commands in the README and in the worked studies run as they are printed."""

import re
import shutil

import pytest

from support.program import BUILD, ROOT, call, result
from support.scripts import shell
from support.slurm import private_slurm

pytestmark = pytest.mark.skipif(
    not (BUILD / "venv" / "bin" / "critbatch-report").exists(),
    reason="the build folder has no Python environment",
)
READY = {"CRITBATCH_BUILD": BUILD, "CRITBATCH_INSTALL": "none", "CRITBATCH_CMAKE_OPTIONS": ""}


def commands_of(page, after=""):
    """The page's shell and Python blocks, as one script."""
    text = (ROOT / page).read_text()
    blocks = re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", text[text.index(after) :])
    return "".join(
        code if kind == "sh" else f"python3 - <<'END'\n{code}END\n" for kind, code in blocks
    )


def without(script, *starts):
    return "".join(line for line in script.splitlines(True) if not line.startswith(starts))


@pytest.fixture
def checkout(tmp_path):
    """A stand-in, so that what the commands write stays out of the real one."""
    (tmp_path / "jobs").symlink_to(ROOT / "jobs")
    (tmp_path / "build").symlink_to(BUILD)
    return tmp_path


def run(script, checkout):
    return shell("bash", "-euo", "pipefail", "-c", script, cwd=checkout, env=READY).stdout


def test_the_readme(checkout):
    script = without(commands_of("README.md"), "tests/run", "sbatch")
    printed = run(script.replace("jobs/quickstart", "jobs/quickstart -o first"), checkout)
    assert (checkout / "report" / "index.html").stat().st_size > 0
    assert float(printed.splitlines()[-1]) > 1

    answer, _, _ = printed.partition(f"The report is {checkout}/first/report/index.html\n")
    assert len(answer.splitlines()) <= 24 and "A projection, not measured" in answer
    plan, projection = (
        result("show", checkout / "first" / f"{n}.h5") for n in ("plan", "projection")
    )
    assert all(
        " ".join(answer.split()).count(p["plan"]["recommendation"]) for p in (plan, projection)
    )
    assert not any(choice["extrapolated"] for choice in plan["plan"]["choices"])
    assert projection["plan"]["choices"][-1]["ranks"] == 256
    plain, *others = plan["sweeps"]
    assert all(sweep["fit_status"] == "ok" and sweep["follows_form"] for sweep in plan["sweeps"])
    assert len(others) == 2 and all(sweep["b_knee"] > 4 * plain["b_knee"] for sweep in others)
    knees = f"from {round(plain['b_knee'], -2):,.0f} to {round(others[0]['b_knee'], -3):,.0f}"
    assert knees in (ROOT / "README.md").read_text()


@pytest.mark.xdist_group("slurm")
def test_the_readmes_job(checkout):
    lines = commands_of("README.md").splitlines()
    script = "\n".join(line for line in lines if line.startswith(("data=", "sbatch")))
    with private_slurm() as slurm:
        slurm.call("bash", "-ec", script, cwd=checkout, env={"SBATCH_WAIT": "1"})
    assert result("show", checkout / "cluster-study" / "plan.h5")["plan"]["batch"] >= 4


def test_the_worked_study(checkout):
    printed = run(commands_of("docs/study.md"), checkout)
    (residual,) = re.findall(r"(?m)^\d+\.\d{6,}$", printed)
    assert float(residual) == pytest.approx(10, rel=0.02)
    assert (checkout / "houses" / "report" / "index.html").stat().st_size > 0
    sweep = result("show", checkout / "houses" / "sweep.h5")["sweeps"][0]
    assert sweep["b_knee"] == pytest.approx(2544, rel=0.05)


def test_the_weights_of_encoded_columns(checkout):
    rows = [
        f"f{i},{'NES'[i % 3]},{'' if i == 5 else 75000 + i % 4},{i % 7},{'new' * (i == 9)},"
        f"{10 * (i % 3) + (i % 4) ** 2 + 2 * (i % 7)}"
        for i in range(84)
    ]
    (checkout / "flats.csv").write_text("\n".join(["id,district,postcode,rooms,note,rent", *rows]))
    line = ["flats.csv", "--y-column=rent", "--encode=district,postcode", "--drop-columns=id,note"]
    line += ["--missing=drop-row", "--standardize", "--batch=32", "--target=1e-14", "--weights"]
    call("run", *line, "-o", "trained.h5", cwd=checkout)
    script = commands_of("docs/report.md", after="### Weights of encoded columns")
    check = 'print((predicted - table["rent"]).drop(5).abs().max(skipna=False))\nEND'
    printed = run(
        f'PATH="{BUILD}/venv/bin:$PATH"\n' + script.replace("\nEND", f"\n{check}"), checkout
    )
    assert float(printed) < 1e-4


@pytest.mark.xdist_group("simulate")
@pytest.mark.skipif(not shutil.which("smpirun"), reason="SimGrid is not installed")
def test_the_study_on_two_networks(checkout):
    script = commands_of("docs/scaling.md", after="### Example: five methods")
    printed = run(f'PATH="{BUILD}/bin:$PATH"\n{script}', checkout)
    assert len(re.findall(r"(?m)^Use .* with batch", printed)) == 2


def test_the_table_of_training_runs(checkout):
    script = commands_of("docs/scaling.md", after="## Anyone's training runs")
    printed = run(f'PATH="{BUILD}/bin:$PATH"\n{script.partition("jobs/simulate")[0]}', checkout)
    assert "b_knee = 2,235" in " ".join(printed.split())


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"""(?:\]\(|src=")(?!\w+:)([^)#"]*)#?([^)"]*)""", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], anchor
