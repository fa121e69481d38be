"""plan among methods, for tables of training runs, and with a step's cost by hand."""

import math

import pytest

from support.archives import retimed
from support.program import call, refusal, result, warnings_of

# An 85M-parameter language model (Zhang and others, 2024).
BATCHES = [64 * 2**power for power in range(9)]
STEPS = [46000, 23000, 13282, 7000, 3840, 2500, 1800, 1600, 1600]
ROW, BYTES, LATENCY, BANDWIDTH = 1e-3, 1e6, 1e-3, 1e8
BY_HAND = ["--row-seconds", ROW, "--message-bytes", BYTES]
NETWORK = ["--latency", LATENCY, "--bandwidth", BANDWIDTH]


def table(folder, header, row, name="runs.csv"):
    lines = [row.format(batch=b, steps=s) for b, s in zip(BATCHES, STEPS, strict=True)]
    (folder / name).write_text("\n".join([header, *reversed(lines), ""]))
    return folder / name


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("batch,steps", "{batch},{steps}"),
        ("# my runs\nSTEPS\tnote\tBatch", "{steps}\tran well\t{batch}"),
        ("Name,Batch Size,steps", "a run,{batch},{steps}"),
        ("batch_size,batch,steps", "1,{batch},{steps}"),
        ("Alpha;Steps;Batch", "0,1;{steps}0;{batch}\n0,25;{steps};{batch}\n0,5;NA;{batch}"),
    ],
)
def test_the_language_models_table_gives_its_knee(tmp_path, header, row):
    path = table(tmp_path, header, row)
    (sweep,) = result("plan", path)["sweeps"]
    assert (sweep["steps_min"], sweep["b_knee"]) == pytest.approx((1267.46, 2235.23), abs=0.01)
    assert {point["alpha"] for point in sweep["points"]} == {0.25 if "Alpha" in header else None}


def allreduce(form, ranks):
    """On nodes of 4 ranks, within which it is the assumed 0.5 us and 2 GB/s."""
    within, rounds = 0.5e-6 + BYTES / 2e9, math.log2(ranks / 4)
    return {
        "doubling": 2 * within + rounds * (LATENCY + 4 * BYTES / BANDWIDTH),
        "ring": 2 * (ranks - 1) * (LATENCY + BYTES / ranks / BANDWIDTH),
        "hierarchical": 4 * within + rounds * (LATENCY + BYTES / BANDWIDTH),
    }[form]


@pytest.mark.parametrize("forms", ["doubling", "ring", "hierarchical", "ring hierarchical"])
def test_each_form_of_allreduce_and_by_default_the_cheapest(tmp_path, forms):
    line = ["plan", table(tmp_path, "batch,steps", "{batch},{steps}"), *BY_HAND, *NETWORK]
    line += ["--ranks-per-node", 4, "--consider-ranks", "8..64"]
    plan = result(*line, *([] if " " in forms else ["--allreduce", forms]))["plan"]
    for choice, row in zip(plan["choices"], plan["grid"]["seconds"], strict=True):
        ranks = choice["ranks"]
        cost = min(allreduce(form, ranks) for form in forms.split())
        expected = [s * (ROW * b / ranks + cost) for b, s in zip(BATCHES, STEPS, strict=True)]
        assert row == pytest.approx(expected)
        assert choice["at_b_knee"]["batch"] == 2235
    assert (plan["timings"], plan["slurm"], plan["target"]) == ("by_hand", None, None)


@pytest.mark.sanitized
def test_methods_are_compared_by_what_they_bear_of_the_allreduce(tmp_path):
    names = ['my "AdamW"', "Lion:delay=1", "sgd:local=7,workers=16"]
    rows = ['"' + name.replace('"', '""') + '",{batch},{steps}' for name in names]
    path = table(tmp_path, "optimizer,batch,steps", "\n".join(rows))
    line = [*BY_HAND, *NETWORK, "--allreduce", "doubling", "--max-ranks", 64]
    plan = result("plan", path, *line, "-o", tmp_path / "plan.h5")["plan"]
    assert [method["method"] for method in plan["methods"]] == names

    def seconds(name, ranks, batch, steps):
        compute, cost = ROW * batch / ranks, math.log2(ranks) * (LATENCY + BYTES / BANDWIDTH)
        if "local" in name:
            return math.ceil(steps / 7) * (7 * compute + cost)
        return steps * (max(compute, cost) if "delay" in name else compute + cost)

    best = {}
    for method in plan["methods"]:
        name, choices = method["method"], method["choices"]
        assert choices[-1]["ranks"] == (16 if "local" in name else 64)
        for choice in choices:
            ranks = choice["ranks"]
            least = min(seconds(name, ranks, *point) for point in zip(BATCHES, STEPS, strict=True))
            best[ranks] = min(best.get(ranks, math.inf), least)
            assert choice["seconds"] == pytest.approx(least)
            assert choice["speedup"] == pytest.approx(ROW * 64 * 46000 / least)
        assert method["ranks_limit"] == min(choices, key=lambda c: c["seconds"])["ranks"]
    assert {c["ranks"]: c["seconds"] for c in plan["choices"]} == pytest.approx(best)

    assert result("plan", tmp_path / "plan.h5", *line)["plan"] == plan
    assert all(name in call("show", tmp_path / "plan.h5").stdout for name in names)
    assert result("plan", path, *line, "--method", "sgd:local=7")["plan"]["method"] == names[2]
    for name in names:
        only = result("plan", path, *line, "--method", name)["plan"]["methods"]
        assert [method["method"] for method in only] == [name]
    assert names[0] in refusal("plan", path, *line, "--method", "Lion")
    capped = result("plan", path, *line, "--method", names[2])["plan"]["recommendation"]
    assert "at 16, one for each worker" in capped and "--max-ranks" not in capped
    assert "divides" in refusal("plan", path, *line, "--method", names[2], "--consider-ranks", 3)


@pytest.mark.parametrize(
    "name", ["momentum:beta=0.90", "sgd:workers=4,local=2", "adam:beta2=0.999"]
)
def test_a_tables_method_is_picked_however_it_is_spelt(tmp_path, name):
    path = table(tmp_path, "method,batch,steps", f'"{name}",{{batch}},{{steps}}\nsgd,{{batch}},1e5')
    methods = result("plan", path, *BY_HAND, "--method", name)["plan"]["methods"]
    assert [method["method"] for method in methods] == [name]


def test_a_misspelt_method_of_an_archive_is_explained(tmp_path):
    call("predict", "gaussian:rows=50,columns=4", "-o", tmp_path / "steps.h5")
    assert "tpo" in refusal("plan", tmp_path / "steps.h5", "--method=sgd:tpo=3")


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("batch,loss\n1,2\n", "no column named steps"),
        ('[{"batch": 1, "steps": 2}]\n', "UTF-8 text such as CSV"),
        ("batch,steps,Batch\n1,2,3\n", "columns 1 and 3 are both named batch"),
        ("batch,steps\n1,20\n2.5,10\n", "line 3: batch must be a whole number"),
        ("batch,steps\n1,20\n2,-3\n", "line 3: steps must be a number above 0"),
        ("batch,steps\n1,20\n2,soon\n4,5\n", "not 'soon'"),
        ("batch,steps,alpha\n1,20,1\n2,10\n4,5,1\n", "line 3: '2,10' does not have the 3 cells"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, text, words):
    (tmp_path / "runs.csv").write_text(text)
    message = refusal("plan", tmp_path / "runs.csv")
    assert "runs.csv" in message and words in message


def test_a_short_table_is_asked_for_more_runs(tmp_path):
    (tmp_path / "runs.csv").write_text("batch,steps\n64,100\n")
    (message,) = warnings_of(result("plan", tmp_path / "runs.csv"), "too_few_batches")
    assert "add runs at batches from 128 to 1024" in message


def test_an_endless_stream_is_planned_by_hand_and_has_no_job(tmp_path):
    call("predict", "gaussian:rows=inf,columns=1e6,decay=1", "-o", tmp_path / "inf.h5")
    line = ["plan", tmp_path / "inf.h5", "--row-seconds", ROW]
    two = result(*line, *NETWORK, "--allreduce", "doubling")["plan"]["choices"][1]
    assert two["allreduce_seconds"] == pytest.approx(LATENCY + 8e6 / BANDWIDTH)
    assert two["compute_seconds"] == pytest.approx(ROW * two["batch"] / 2)

    runs = table(tmp_path, "batch,steps", "{batch},{steps}")
    for source in (line, ["plan", runs, *BY_HAND]):
        assert "no job to write" in refusal(*source, "--sbatch", tmp_path / "job")
    assert "--message-bytes" in refusal("plan", runs, "--row-seconds", ROW)
    assert "needs --row-seconds" in refusal("plan", runs, "--message-bytes", BYTES)
    assert "cannot be merged" in refusal(*line, runs)


def test_a_method_that_was_not_timed_is_derived_and_marked(tmp_path):
    data = ["gaussian:rows=300,columns=10,decay=2", "--batch", "4..64"]
    methods = ["sgd:warmup=3", "momentum", "sgd:grow=2,every=100"]
    call("predict", *data, *(f"--method={m}" for m in methods), "-o", tmp_path / "steps.h5")
    call("predict", *data, "--method=nesterov", "--target", 0.5, "-o", tmp_path / "loose.h5")
    call("scale", *data, "--steps", 2, "--repeats", 1, "-o", tmp_path / "raw.h5")
    scale = retimed(
        tmp_path / "raw.h5", tmp_path / "scale.h5", lambda _, batch: 1e-4 + 1e-6 * batch
    )
    output = result("plan", tmp_path / "steps.h5", tmp_path / "loose.h5", scale)
    plain, momentum, grown = output["plan"]["methods"]
    assert not plain["choices"][0]["extrapolated"]
    (choice,) = momentum["choices"]
    assert choice["extrapolation"] == "this method"
    assert 1e-6 < choice["step_seconds"] - (1e-4 + 1e-6 * choice["batch"]) < 1e-5
    assert output["plan"]["method"] == "momentum" and warnings_of(output, "method_not_timed")
    assert "nesterov" in warnings_of(output, "method_left_out")[0]

    first = output["sweeps"][2]["points"][0]
    steps, rows = first["predicted_steps"], first["rows_seen"]
    assert rows > 1.5 * 4 * steps
    expected = math.ceil(steps) * (1e-4 + 1e-6 * rows / steps)
    assert grown["grid"]["seconds"][0][0] == pytest.approx(expected, rel=0.01)


def test_a_fast_network_does_not_beat_the_links_within_a_node(tmp_path):
    line = ["--latency", 0, "--bandwidth", 1e12, "--allreduce", "ring", "--ranks-per-node", 2]
    line += ["--consider-ranks", "2,4"]
    output = result("plan", table(tmp_path, "batch,steps", "{batch},{steps}"), *BY_HAND, *line)
    costs = [choice["allreduce_seconds"] for choice in output["plan"]["choices"]]
    assert costs == pytest.approx([BYTES / 1e12, 1.5 * BYTES / 1e12])
    (assumed,) = warnings_of(output, "node_assumed")
    assert "1 TB/s" in assumed and "run scale" not in assumed

    data = ["gaussian:rows=300,columns=10,decay=2", "--batch", "4..64"]
    call("predict", *data, "-o", tmp_path / "steps.h5")
    call("scale", *data, "--steps", 2, "--repeats", 1, "-o", tmp_path / "raw.h5", ranks=2)
    scale = retimed(tmp_path / "raw.h5", tmp_path / "scale.h5", lambda p, b: 1e-3 * (p + b / p))
    output = result("plan", tmp_path / "steps.h5", scale, *line)
    model = output["scale"]["model"]
    link = model["node_latency"] + 80 / 4 / (model["node_bandwidth"] or math.inf)
    assert output["plan"]["choices"][1]["allreduce_seconds"] == pytest.approx(6 * link)


def test_a_plan_warns_only_of_its_own_goal_and_gives_b_c_to_plain_sgd(tmp_path):
    data = ["gaussian:rows=300,columns=10,decay=2", "--batch", "1..4096", "--target", "0.999,1e-3"]
    methods = ["--method=sgd", "--method=sgd:top=4", "--method=sgd:delay=1"]
    steps = result("predict", *data, *methods, "-o", tmp_path / "steps.h5")
    assert warnings_of(steps, "too_few_steps")
    assert warnings_of(result("plan", tmp_path / "steps.h5"), "too_few_steps")
    output = result("plan", tmp_path / "steps.h5", "--row-seconds", ROW, *NETWORK)
    assert not any("0.999" in warning["message"] for warning in output["warnings"])

    plan = output["plan"]
    (plain,) = (c for c in plan["methods"][0]["choices"] if c["ranks"] == plan["ranks"])
    assert plan["method"] == "sgd:top=4" and "plain SGD would take" in plan["recommendation"]
    said = plan["recommendation"].split(" times as long")[0].split()[-1]
    assert float(said) == pytest.approx(plain["at_b_c"]["seconds"] / plan["seconds"], rel=0.01)


def test_long_labels_and_figures_fit_the_page(tmp_path):
    long = "nesterov:beta=0.9,local=16,workers=32"
    rows = f'"{long}",{{batch}},{{steps}}0000,0.0001234\nsgd,{{batch}},{{steps}}0000,0.1'
    path = table(tmp_path, "method,batch,steps,lr", rows)
    planned = call("plan", path, *BY_HAND, *NETWORK, "--max-ranks", 100000).stdout
    methods = ["--method", long, "--method", "sgd", "--steps", 16, "--repeats", 1]
    timed = call("scale", "gaussian:rows=300,columns=10", "--batch", 32, *methods).stdout
    for text in (planned, timed):
        assert max(map(len, text.splitlines())) <= 100 and f"with {long}:" in text


def test_steps_that_barely_fall_have_no_knee(tmp_path):
    rows = [f"{batch},{1000 * (1 + 0.02 / batch)}" for batch in BATCHES]
    (tmp_path / "runs.csv").write_text("\n".join(["batch,steps", *rows]))
    (sweep,) = result("plan", tmp_path / "runs.csv")["sweeps"]
    assert (sweep["fit_status"], sweep["b_knee"]) == ("flat", None)


def test_a_choice_or_a_limit_at_the_edge_of_the_batches_is_doubted(tmp_path):
    line = ["plan", table(tmp_path, "batch,steps", "{batch},{steps}"), *BY_HAND, *NETWORK]
    output = result(*line, "--consider-ranks", 1)
    assert "64 is the smallest" in warnings_of(output, "batch_at_edge")[0]
    assert "see --consider-ranks" in output["plan"]["recommendation"]

    rows = [f"{batch},{2**20 // batch}" for batch in BATCHES[:5]]  # no knee, and so no true limit
    (tmp_path / "runs.csv").write_text("\n".join(["batch,steps", "32,32000", *rows]))
    output = result(*line, "--min-efficiency", 1)
    assert "ranks stop paying at" in warnings_of(output, "batch_at_edge")[-1]
