"""Generators, y, stacking, missing rows, preprocessing and the limits, through the program."""

import os
import re

import h5py
import numpy as np
import pytest
import scipy.stats

from support.datasets import saved
from support.files import assert_describes, write_npy
from support.program import refusal, result, warnings_of

RNG = np.random.default_rng(0)
X = RNG.normal(size=(30, 4))
Y = RNG.normal(size=30)


def write_csv(path, header, table):
    np.savetxt(path, table, delimiter=",", header=header, comments="", fmt="%.17g")
    return path


def with_value(array, place, value):
    array = array.copy()
    array[place] = value
    return array


def test_gaussian_rows_have_the_stated_spectrum_and_noise():
    rows = 40_000
    output = result("stats", "gaussian:rows=4e4,columns=4,decay=2,noise=0.5,seed=3")
    stats, error = output["stats"], 4 * np.sqrt(2 / rows)
    assert stats["eigenvalues"] == pytest.approx(1 / np.arange(1, 5) ** 2, rel=error)
    assert stats["optimum_loss"] == pytest.approx(0.5**2 / 2, rel=error)
    assert np.linalg.norm(stats["solution"]) == pytest.approx(1, abs=4 * 0.5 * 4 / np.sqrt(rows))
    assert output["data"]["generator"]["seed"] == 3


def test_student_rows_keep_the_covariance_and_have_heavy_tails():
    rows, dof = 400_000, 12
    stats = result("stats", f"student:rows={rows},columns=1,dof={dof}")["stats"]
    law = scipy.stats.t(dof, scale=np.sqrt((dof - 2) / dof))
    for key, power in (("mean_norm2", 2), ("mean_norm4", 4)):
        deviation = np.sqrt((law.moment(2 * power) - law.moment(power) ** 2) / rows)
        assert stats[key] == pytest.approx(law.moment(power), abs=4 * deviation)


def test_sphere_rows_have_norm_one():
    stats = result("stats", "sphere:rows=50,columns=7,decay=1")["stats"]
    assert [stats["mean_norm2"], stats["max_norm2"]] == pytest.approx([1, 1], rel=1e-14)


def test_a_generator_depends_on_its_seed_and_not_on_the_ranks(tmp_path):
    def checksum(fields, ranks=1):
        source = f"student:rows=2,noise=1,{fields}"
        return result("stats", source, ranks=ranks, cwd=tmp_path)["data"]["checksum"]

    (tmp_path / "flat").write_text("1\n1\n1\n1\n1\n")
    assert checksum("columns=5") == checksum("spectrum=flat", ranks=3)
    assert checksum("columns=5") != checksum("columns=5,seed=1")
    (tmp_path / "flat").write_text("1\n-1\n")
    assert "eigenvalue 2" in refusal("stats", "gaussian:rows=9,spectrum=flat", cwd=tmp_path)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("gaussian", "needs rows and columns"),
        ("gausian:rows=9,columns=2", "gaussian, sphere and student"),
        ("gaussian:rows=9,cols=2", "no field 'cols'"),
        ("gaussian:rows=9.5,columns=2", "rows must be a whole number"),
        ("gaussian:rows=9,columns=2,rows=8", "twice"),
        ("student:rows=9,columns=2,dof=2", "above 2"),
    ],
)
def test_a_bad_generator_is_refused(source, words):
    assert words in refusal("stats", source)


def test_stacked_y_files_need_not_be_cut_like_x(tmp_path):
    y = np.column_stack([Y, X @ [1, 2, 3, 4]])
    arguments = [write_npy(tmp_path / "x1", X[:7]), write_csv(tmp_path / "x2", "a,b,c,d", X[7:])]
    arguments += ["--y-file", write_npy(tmp_path / "y1", y[:20])]
    arguments += ["--y-file", write_csv(tmp_path / "y2", "u,v", y[20:])]
    output = result("stats", *arguments, ranks=3)
    expected = np.linalg.lstsq(X, y, rcond=None)[0]
    np.testing.assert_allclose(output["stats"]["solution"], expected, atol=1e-12)


def test_stacked_files_must_agree_on_their_columns(tmp_path):
    first = write_csv(tmp_path / "first", "a,b,c,d", X)
    assert "'c' where" in refusal("stats", first, write_csv(tmp_path / "other", "a,c,b,d", X))
    assert "--y-file" in refusal("stats", first, write_npy(tmp_path / "y", Y))


def test_stacked_libsvm_files_share_their_width_and_first_index(tmp_path):
    (tmp_path / "first").write_text("1 1:2 3:4\n")
    (tmp_path / "second").write_text("2 0:5 1:6\n")
    output = result("stats", "first", "second", cwd=tmp_path, ranks=2)
    clean = result("stats", *saved(tmp_path, [[0, 2, 0, 4], [5, 6, 0, 0]], [1, 2]))
    assert output["data"]["checksum"] == clean["data"]["checksum"]


def test_rows_are_dropped_from_x_and_y_together(tmp_path):
    x, y = with_value(X, np.s_[:14, 2], np.nan), with_value(Y, 29, np.nan)
    output = result("stats", *saved(tmp_path, x, y), "--missing", "drop-row", ranks=4)
    clean = result("stats", *saved(tmp_path, X[14:29], Y[14:29]))
    assert output["data"]["checksum"] == clean["data"]["checksum"]
    assert output["data"]["dropped_rows"] == 15


def test_planted_ignores_y_altogether(tmp_path):
    table = write_csv(tmp_path / "t", "a,b,c,d,y", np.column_stack([X, with_value(Y, 3, np.nan)]))
    output = result("stats", table, "--y-column", "y", "--planted")
    clean = result("stats", *saved(tmp_path, X))
    for key in ("checksum", "columns", "outputs", "preprocessing"):
        assert output["data"][key] == clean["data"][key]


def test_one_hot_has_an_output_for_each_class_on_any_rank(tmp_path):
    labels = np.repeat([7, -1, 3], 10)
    arguments = saved(tmp_path, X, labels)
    output = result("stats", *arguments, "--one-hot", ranks=3)
    assert output["data"]["classes"] == [-1, 3, 7]
    expected = np.linalg.lstsq(X, labels[:, None] == [-1, 3, 7], rcond=None)[0]
    np.testing.assert_allclose(output["stats"]["solution"], expected, atol=1e-12)
    assert not warnings_of(output, "y_looks_like_classes")
    assert "--one-hot" in warnings_of(result("stats", *arguments), "y_looks_like_classes")[0]


@pytest.mark.parametrize("y", [Y, Y > 0, (Y * 100).round()], ids=["real", "binary", "whole"])
def test_other_targets_do_not_look_like_classes(tmp_path, y):
    assert not warnings_of(result("stats", *saved(tmp_path, X, y)), "y_looks_like_classes")


def test_a_table_without_y_and_a_row_number_are_pointed_out(tmp_path):
    path = write_csv(tmp_path / "t", "a,id,b", np.column_stack([Y, np.arange(1, 31), X[:, 0]]))
    output = result("stats", path, ranks=3)
    assert "--drop-columns 2" in warnings_of(output, "column_numbers_rows")[0]
    assert "--y-column" in warnings_of(output, "table_without_y")[0]
    assert result("stats", path, "--y-column", "a", "--drop-columns", "id")["warnings"] == []


def test_a_row_number_in_a_y_file_is_pointed_out(tmp_path):
    path = write_csv(tmp_path / "y", "id,label", np.column_stack([np.arange(30), Y]))
    output = result("stats", *saved(tmp_path, X), "--y-file", path)
    assert "part of y" in warnings_of(output, "column_numbers_rows")[0]


def test_one_refusal_has_wrong_names_and_text_columns(tmp_path):
    (tmp_path / "t").write_text("town,size,price\nBonn,1,2\nGraz,3,5\nLyon,4,4\n")
    message = refusal("stats", tmp_path / "t", "--y-column", "prize", "--drop-columns", 9, ranks=2)
    for words in ("--y-column prize", "--drop-columns 9", "'price'", "--drop-columns town"):
        assert words in message


def test_standardize_holds_for_any_units(tmp_path):
    steps = (X * 64).round()
    x = np.column_stack(
        [steps * [2.0**-600, 1, 2.0**600, 1] + [0, 2.0**50, 0, 0], np.full(30, 0.1)]
    )
    output = result("stats", *saved(tmp_path, x), "--standardize", "--intercept", ranks=3)
    standard = (steps - steps.mean(axis=0)) / steps.std(axis=0)
    assert_describes(output, np.column_stack([standard, np.zeros(30), np.ones(30)]), 1e-13)
    assert output["stats"]["dimension"] == 5
    assert output["data"]["column_means"][4:] == [0.1, 0]
    assert output["data"]["column_scales"][3:] == pytest.approx([steps[:, 3].std(), 0, 1])


def test_normalize_rows_holds_for_any_length_and_keeps_zero_rows(tmp_path):
    lengths = np.resize([1e-250, 1, 1e250, 0], (30, 1))
    output = result("stats", *saved(tmp_path, X * lengths), "--normalize-rows")
    assert_describes(output, X / np.linalg.norm(X, axis=1, keepdims=True) * (lengths > 0))


FAULTS = {
    "x.npy: row 30, column 2 is NaN": (with_value(X, (29, 1), np.nan), Y),
    "y.npy: row 17, column 1 is infinite": (X, with_value(Y, 16, np.inf)),
    "all zero": (0 * X, Y),
    "it has 29 rows": (X, Y[1:]),
    "--divide": (X * 1e90, Y),
}


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("words", FAULTS)
def test_bad_values_are_refused_on_any_ranks(tmp_path, words, ranks):
    assert words in refusal("stats", *saved(tmp_path, *FAULTS[words]), ranks=ranks)


def test_a_missing_file_is_refused_on_several_ranks(tmp_path):
    assert "absent.npy: No such file" in refusal("stats", tmp_path / "absent.npy", ranks=3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--one-hot", "needs a y"),
        ("--y-column 1 --one-hot", "whole class numbers"),
        ("--y-column 0", "from 1 to 4"),
        ("--y-column price", "no names"),
        ("--y-column 4 --drop-columns 4", "--drop-columns too"),
        ("--drop-columns 1,2,3,4", "no column left"),
        ("--dataset x", "--dataset is for HDF5"),
        ("--skip-lines 2", "--skip-lines is for text"),
    ],
)
def test_options_that_do_not_suit_the_file_are_refused(tmp_path, options, words):
    assert words in refusal("stats", *saved(tmp_path, X), *options.split())


def test_a_shard_beyond_the_node_is_refused_with_its_size(tmp_path):
    with h5py.File(tmp_path / "huge.h5", "w") as file:
        file.create_dataset("x", (10**11, 999), "f8", chunks=(100, 999))
    assert "needs 800 TB" in refusal("stats", tmp_path / "huge.h5", status=1, ranks=2)


def test_the_ranks_of_a_node_share_the_memory_of_the_job():
    job = {**os.environ, "SLURM_MEM_PER_NODE": "500"}
    message = refusal("stats", "gaussian:rows=1e6,columns=99", status=1, ranks=2, env=job)
    assert re.search("needs 800 MB.*Slurm job.*--mem", message)
