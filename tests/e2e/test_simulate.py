"""jobs/simulate: the same source on a cluster that SimGrid simulates."""

import html
import json
import re
import shlex
import shutil

import numpy as np
import pytest

from critbatch.report.command import main as report
from support.archives import alter
from support.datasets import saved
from support.program import BUILD, ROOT, call, refusal, result
from support.scripts import shell

pytestmark = pytest.mark.xdist_group("simulate")
needs_simgrid = pytest.mark.skipif(not shutil.which("smpicc"), reason="SimGrid is not installed")

CLUSTER = """ranks_per_node = 2  # a comment
latency=2e-3
bandwidth = 1e6

node_latency = 1e-6
node_bandwidth = 1e10"""


def simulate(*arguments, **keywords):
    environment = {"CRITBATCH_BUILD": BUILD, "CRITBATCH_INSTALL": "none"}
    return shell(ROOT / "jobs" / "simulate", *arguments, env=environment, **keywords)


@needs_simgrid
def test_eight_simulated_ranks_give_the_trajectory_of_open_mpi(tmp_path):
    folder = tmp_path / "a folder's name *"
    folder.mkdir()
    random = np.random.default_rng(3)
    data = saved(folder, random.normal(size=(203, 9)), random.normal(size=203))
    arguments = [*data, "--center", "--batch", "3,104", "--steps", 40, "--repeats", 2]
    for method in ("sgd", "sgd:local=4,workers=8", "sgd:delay=1"):
        arguments += ["--method", method]
    simulated = json.loads(simulate("--command", "run", "ethernet", 8, *arguments, "--json").stdout)
    real = result("run", *arguments, ranks=2)
    assert (simulated["machine"]["ranks"], simulated["machine"]["timings"]) == (8, "simulated")
    for ours, theirs in zip(simulated["runs"], real["runs"], strict=True):
        assert ours["step"] == theirs["step"]
        assert ours["error"] == pytest.approx(theirs["error"], rel=1e-9)
        assert ours["loss"] == pytest.approx(theirs["loss"], rel=1e-9)


@needs_simgrid
def test_a_ring_that_waits_on_latency_is_not_taken_for_doubling_on_a_slow_link(tmp_path):
    # On 2 and 4 nodes, both make an allreduce take twice as long on the second.
    (tmp_path / "fast.conf").write_text(CLUSTER.replace("= 1e6", "= 1e9").replace("= 2 ", "= 8 "))
    line = ["--allreduce", "ring", "fast.conf", 32, "gaussian:rows=64,columns=512", "--batch", 32]
    done = simulate(*line, "--ranks", "1,16,32", "--repeats", 1, "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["scale"]["model"]["allreduce"] == "ring"


@needs_simgrid
@pytest.mark.parametrize("form", ["doubling", "ring", "hierarchical"])
def test_the_fit_finds_the_described_network_and_the_plan_says_simulated(tmp_path, form):
    # So slow a network that the time which this machine takes to compute does not matter.
    (tmp_path / "mine.conf").write_bytes(CLUSTER.replace("\n", "\r\n").encode())
    data = "gaussian:rows=400,columns=1599"
    line = ["--allreduce", form, "mine.conf", 8, data, "--batch", "1,32", "--repeats", 1]
    line += ["--method", "sgd", "--method", "sgd:delay=1"]
    assert "SimGrid cannot time" in simulate(*line, "-o", "scale.h5", cwd=tmp_path).stderr
    (tmp_path / "runs.csv").write_text("batch,steps\n1,3200\n32,200\n")
    output = result("plan", "runs.csv", "scale.h5", cwd=tmp_path)
    scale = output["scale"]
    assert scale["layouts"][-1]["node_of_rank"] == [0, 0, 1, 1, 2, 2, 3, 3]
    # SimGrid's ring sends what the ranks do not divide in a second allreduce. That adds 2 latencies
    # to the 6 on 4 ranks, and 3 to the 14 on 8.
    latency = 2e-3 * (1 + (2 / 6 + 3 / 14) / 2 if form == "ring" else 1)
    assert scale["model"]["network_latency"] == pytest.approx(latency, rel=0.1)
    assert scale["model"]["network_bandwidth"] == pytest.approx(1e6, rel=0.1)
    assert output["machine"]["timings"] == scale["timings"] == "simulated"
    assert (scale["model"]["allreduce"], scale["model"]["crowding_seconds"]) == (form, None)
    cluster = output["machine"]["cluster"]
    assert (cluster["allreduce"], cluster["latency"], cluster["ranks_per_node"]) == (form, 2e-3, 2)
    assert output["plan"]["network"]["name"] == cluster["name"] == "mine"
    launcher = result("show", "scale.h5", cwd=tmp_path)["machine"]["launcher"]
    assert launcher == f"jobs/simulate --allreduce {form} --command scale mine.conf 8"
    line = call("show", "scale.h5", "--command", cwd=tmp_path).stdout
    assert line.startswith(f"{launcher} gaussian:")
    alter(tmp_path / "scale.h5", "machine/launcher", f"{launcher}; true")
    assert "machine.launcher" in refusal("show", "scale.h5", "--command", cwd=tmp_path)
    assert output["plan"]["nodes"] == 1
    assert "simulated" in output["plan"]["recommendation"]


@needs_simgrid
def test_the_report_of_a_plan_gives_the_line_of_its_simulation_once(tmp_path):
    (tmp_path / "my own.conf").write_text(CLUSTER)
    line = ["--allreduce", "ring", "--command", "scale", tmp_path / "my own.conf", 2]
    line += ["gaussian:rows=50,columns=4", "--batch=2,8", "--repeats=1", "-o", "scale.h5"]
    simulate(*line, cwd=tmp_path)
    (tmp_path / "runs.csv").write_text("batch,steps\n2,320\n8,100\n")
    call("plan", "runs.csv", "scale.h5", "-o", "plan.h5", cwd=tmp_path)
    for names in (["plan.h5"], ["plan.h5", "scale.h5"]):
        assert report([*(str(tmp_path / name) for name in names), "-o", str(tmp_path / "r")]) == 0
        page = html.unescape((tmp_path / "r" / "index.html").read_text())
        (given,) = re.findall(r"<pre><code>jobs/simulate ([^<\n]*)", page)
        assert shlex.split(given) == [str(word) for word in line]


@needs_simgrid
def test_the_exit_status_and_the_message_come_through():
    done = simulate("infiniband", 4, "absent.npy", "--json", status=2)
    assert done.stdout == ""
    assert done.stderr.count("critbatch: error:") == 1


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("latency=2e-3", "latency = 2 ms", "line 2: latency must be a number"),
        ("latency=2e-3", 'latency = 1"/><x', "line 2: latency must be a number"),
        ("latency=2e-3", "latncy = 2e-3", "line 2: latncy is none of"),
        ("bandwidth = 1e6", "", "does not give bandwidth"),
        ("bandwidth = 1e6", "bandwidth = 0.0", "line 3: bandwidth must be a number above 0"),
        ("= 2 ", "= 2.5", "line 1: ranks_per_node must be a whole number"),
    ],
)
def test_a_faulty_description_is_refused(tmp_path, old, new, words):
    (tmp_path / "mine.conf").write_text(CLUSTER.replace(old, new))
    assert words in simulate(tmp_path / "mine.conf", 4, "x.npy", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["myrinet", 4, "x.npy"], "myrinet"),
        (["ethernet", "many", "x.npy"], "RANKS"),
        (["ethernet", 4], "DATA"),
        (["--allreduce=best", "ethernet", 4, "x.npy"], "rab_rdb"),
    ],
)
def test_a_faulty_command_line_is_refused(arguments, words):
    assert words in simulate(*arguments, status=2).stderr
