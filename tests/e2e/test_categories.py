"""--encode and class names, against pandas. The small cases are in test_mpi_categories.c."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

import critbatch
from support.datasets import saved
from support.program import PROGRAM, call, refusal, result, warnings_of
from support.scripts import shell
from support.texts import identity, written

WORDS = ["north", "North", "a, b", 'say "no"', "it's", "none", "été", "10", "9", "two  words"]
ENCODED = ["side", "doors", "town"]


def survey(rng, rows, towns):
    frame = pd.DataFrame(
        {
            "side": rng.choice(WORDS, rows),
            "area": rng.normal(size=rows),
            "doors": rng.choice([2, 10, -1, 0.5], rows),
            "kind": rng.choice(["oak", "red maple", "Ash"], rows),
            "town": [f"town{k}" for k in rng.integers(towns, size=rows)],
        },
        index=rng.permutation(rows),
    )
    return frame.mask(rng.random(frame.shape) < 0.02)


def dummies(frame):
    """With the columns in their places, and with numbers spelt as the program spells them."""
    spelt = {value: f"{value:g}" for value in frame["doors"]}
    parts = [
        pd.get_dummies(column, dtype=float).rename(columns=spelt).add_prefix(f"{name}=")
        if name in ENCODED
        else column
        for name, column in frame.drop(columns="kind").items()
    ]
    return pd.concat(parts, axis=1)


@pytest.mark.parametrize(("seed", "towns", "ranks"), [(0, 4, 1), (1, 30, 4), (2, 900, 3)])
def test_a_model_of_words_is_that_of_pandas(tmp_path, seed, towns, ranks):
    rng = np.random.default_rng(seed)
    training, test = survey(rng, 400, towns).sort_values("side"), survey(rng, 50, towns + 5)
    dialect = {"sep": ",;\t"[seed], "quoting": [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC][seed % 2]}
    for name, frame in (("first", training[:150]), ("second", training[150:]), ("test", test)):
        frame.to_csv(tmp_path / name, **dialect)
    line = ["first", "second", "--test", "test", "--y-column", "kind", "--one-hot", "--intercept"]
    line += ["--encode", "town,side", "--encode", 4, "--missing", "drop-row", "--ridge", 0.1]
    output = result("stats", *line, "--weights", "-o", "out.h5", ranks=ranks, cwd=tmp_path)

    training, test = training.dropna(), test.dropna()
    x, y = dummies(training), pd.get_dummies(training["kind"], dtype=float)
    test_x = dummies(test).reindex(columns=x.columns, fill_value=0).to_numpy()
    data = output["data"]
    assert data["column_names"] == [*x.columns, "(intercept)"]
    assert data["classes"] == list(y.columns)
    assert data["row_type"] == ("sparse" if towns == 900 else "double")
    clean = saved(tmp_path, x.to_numpy(), y.to_numpy().argmax(axis=1))
    assert identity(output) == identity(result("stats", *clean, "--one-hot", "--intercept"))

    ones = np.column_stack([x, np.ones(len(x))])
    w = np.linalg.solve(ones.T @ ones + 0.1 * len(x) * np.eye(ones.shape[1]), ones.T @ y.to_numpy())
    tables = critbatch.load(tmp_path / "out.h5")
    model = tables.model()
    scores = test_x @ model.weights + model.bias
    np.testing.assert_allclose(scores, test_x @ w[:-1] + w[-1], atol=1e-10)
    hits = model.classes[scores.argmax(axis=1)] == test["kind"]
    assert output["stats"]["test_accuracy"] == pytest.approx(hits.mean())
    assert list(tables["outputs"]["class"]) == data["classes"]
    unseen = (~test["town"].isin(training["town"])).sum()
    assert f"'town' in {unseen} held-out" in warnings_of(output, "test_value_unseen")[0]


def test_a_share_that_is_held_out_adds_no_column_and_no_class(tmp_path):
    text = "id,v,y\n" + "".join(f"r{i},{i % 7},c{i if i % 2 else 0}\n" for i in range(40))
    line = ["stats", written(tmp_path, text), "--y-column", "y", "--one-hot", "--encode", "id"]
    alone, shared = (result(*line, "--holdout", 0.25, ranks=ranks) for ranks in (1, 3))
    for key in ("column_names", "classes", "checksum", "test_checksum"):
        assert alone["data"][key] == shared["data"][key]
    kept = [int(name.removeprefix("id=r")) for name in alone["data"]["column_names"][:-1]]
    assert len(kept) == 30
    assert alone["data"]["classes"] == sorted({f"c{i if i % 2 else 0}" for i in kept})
    assert "10 held-out rows" in warnings_of(shared, "test_value_unseen")[0]


def test_bytes_are_encoded_and_stay_bytes(tmp_path):
    x = np.random.default_rng(0).integers(4, size=(50, 3), dtype=np.uint8) * 5
    output = result("stats", *saved(tmp_path, x), "--encode", 2, ranks=2)
    wide = np.column_stack([x[:, 0], x[:, [1]] == [0, 5, 10, 15], x[:, 2]])
    assert identity(output) == identity(result("stats", *saved(tmp_path, wide)))
    assert output["data"]["row_type"] == "byte"


def test_names_of_rows_as_classes_are_pointed_out(tmp_path):
    path = written(tmp_path, "".join(f"{i % 7},row{i}\n" for i in range(30)))
    assert warnings_of(result("stats", path, "--y-column", 2, "--one-hot"), "y_names_rows")


def test_the_limits_hold_over_all_ranks_together(tmp_path):
    path = written(tmp_path, "id,v\n" + "".join(f"r{i},1\n" for i in range(10_001)))
    message = refusal("stats", path, "--encode", "id", ranks=3)
    assert "at most 10000 different values in a column, and 'id' has more" in message
    assert "at most 10000 classes" in refusal("stats", path, "--y-column", "id", "--one-hot")
    path = written(tmp_path, "id,v\na,1\n" + "b" * 1001 + ",2\n")
    assert "line 3 is too long" in refusal("stats", path, "--encode", "id")


def test_resuming_and_the_job_of_a_plan_follow_the_encoding(tmp_path):
    survey(np.random.default_rng(3), 200, 3).to_csv(tmp_path / "t.csv")
    data = ["t.csv", "--y-column", "area,doors", "--missing", "drop-row", "--batch", "4,16"]
    encoded = [*data, "--encode", "side,kind,town"]
    sweep = ["--target", 0.3, "--repeats", 2, "-o", "sweep.h5", "--resume"]
    call("sweep", *encoded, *sweep, "--time-limit", "0s", status=75, cwd=tmp_path)
    other = [*data, "--encode", "side,kind", "--drop-columns", "town"]
    assert "different data" in refusal("sweep", *other, *sweep, cwd=tmp_path)
    swept = result("sweep", *encoded, *sweep, cwd=tmp_path)
    assert swept["options"]["encode"] == ["side", "kind", "town"]
    assert swept["data"]["y_source"] == "columns 3 (area), 4 (doors)"

    costs = ["--row-seconds", 1e-6, "--latency", 1e-3, "--bandwidth", 1e9]
    call("plan", "sweep.h5", *costs, "--sbatch", "job", cwd=tmp_path)
    done = shell("bash", "job", "--json", cwd=tmp_path, env={"CRITBATCH": PROGRAM})
    assert identity(json.loads(done.stdout)) == identity(swept)


@pytest.mark.parametrize(("word", "is_in_doubt"), [("label", True), ("oak", False)])
def test_a_first_row_whose_class_never_comes_again_may_be_a_header(tmp_path, word, is_in_doubt):
    rows = [f"0.{k},{k % 3}.5,{['oak', 'ash'][k % 2]}\n" for k in range(12)]
    (tmp_path / "t.csv").write_text("".join([f"400.5,402.1,{word}\n", *rows]))
    output = result("stats", "t.csv", "--y-column", -1, "--one-hot", cwd=tmp_path)
    assert bool(warnings_of(output, "header_in_doubt")) == is_in_doubt


@pytest.mark.parametrize("ranks", [pytest.param(1, marks=pytest.mark.sanitized), 3])
def test_ids_and_mostly_empty_columns_are_not_offered_for_encoding(tmp_path, ranks):
    # A town stands once on each of three ranks, so no rank alone sees it repeat.
    rows = [f"A{i},town{i % 100},{'old' * (i % 10 == 0)},{i % 7}" for i in range(300)]
    (tmp_path / "t.csv").write_text("\n".join(["id,town,note,y", *rows]))
    line = ["stats", tmp_path / "t.csv", "--y-column=y"]
    message = refusal(*line, ranks=ranks)
    said = {text.split()[2]: text for text in message.splitlines() if " is text: " in text}
    assert "as in an ID" in said["(id)"] and "most of its cells" in said["(note)"]
    assert "give --encode town\n" in message and "--drop-columns id,town,note" in message

    line += ["--missing=drop-row", "--encode=town"]
    few = result(*line, "--encode=note", "--drop-columns=id", ranks=ranks)
    assert "30 of 300 rows" in warnings_of(few, "most_rows_dropped")[0]
    assert not warnings_of(result(*line, "--drop-columns=id,note"), "most_rows_dropped")
