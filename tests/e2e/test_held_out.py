"""--test and --holdout against NumPy."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from support.datasets import labelled_fashion_mnist, saved
from support.files import write_hdf5, write_idx, write_matlab, write_npy
from support.program import call, refusal, result, warnings_of

RNG = np.random.default_rng(14)
ALL_X = RNG.integers(1, 200, (90, 5)) * (RNG.random((90, 5)) < 0.8) * 1.0
ALL_Y = np.argmax(ALL_X[:, :3] + 40 * RNG.normal(size=(90, 3)), axis=1) * 1.0
X, Y, TEST_X, TEST_Y = ALL_X[:60], ALL_Y[:60], ALL_X[60:], ALL_Y[60:]


def scores(x, y, test_x, test_y, options=(), ridge=0):
    """The held-out loss and accuracy of the exact solution."""
    classes = np.unique(y)
    one_hot = "--one-hot" in options
    y, target = [1.0 * (v[:, None] == classes) if one_hot else v[:, None] for v in (y, test_y)]
    if "--divide=255" in options:
        x, test_x = x / 255, test_x / 255
    y_mean = 0
    if {"--center", "--standardize"} & set(options):
        mean, y_mean = x.mean(axis=0), y.mean(axis=0)
        scale = x.std(axis=0) if "--standardize" in options else 1
        x, test_x, y = (x - mean) / scale, (test_x - mean) / scale, y - y_mean
    if "--intercept" in options:
        x, test_x = (np.column_stack([v, np.ones(len(v))]) for v in (x, test_x))
    if "--normalize-rows" in options:
        norms = np.linalg.norm(x, axis=1, keepdims=True)
        x, y = x / norms, y / norms
    w = np.linalg.solve(x.T @ x + ridge * len(x) * np.eye(x.shape[1]), x.T @ y)
    predicted = test_x @ w + y_mean
    accuracy = np.mean(classes[predicted.argmax(axis=1)] == test_y) if one_hot else None
    return ((predicted - target) ** 2).sum(axis=1).mean() / 2, accuracy


def assert_scores(output, expected):
    assert output["stats"]["test_loss"] == pytest.approx(expected[0], rel=1e-9)
    assert output["stats"]["test_accuracy"] == expected[1]


def write_csv(path, x, y, header="a,b,c,d,e,label"):
    np.savetxt(path, np.column_stack([x, y]), "%g", ",", header=header, comments="")
    return path


def write_libsvm(path, x, y, first=1):
    rows = (" ".join(f"{j + first}:{v:g}" for j, v in enumerate(row) if v) for row in x)
    path.write_text("".join(f"{label:g} {row}\n" for label, row in zip(y, rows, strict=True)))
    return path


def written(folder, kind, x, y, prefix):
    """The file of X, and the options that find y; `prefix` starts their names."""
    path = folder / f"{prefix}x.{kind}"
    y_file = [f"--{prefix}y-file", write_npy(folder / f"{prefix}y", y)]
    if kind == "csv":
        return [write_csv(path, x, y), *([] if prefix else ["--y-column", "label"])]
    if kind == "svm":
        return [write_libsvm(path, x, y)]
    if kind == "mtx":
        scipy.io.mmwrite(path, scipy.sparse.coo_matrix(x))
        return [path, *y_file]
    if kind == "h5":
        return [write_hdf5(path, x=x, y=y), *([] if prefix else ["--y-dataset", "y"])]
    if kind == "mat":
        return [write_matlab(path, x=scipy.sparse.csr_matrix(x)), *y_file]
    if kind == "idx":
        return [write_idx(path, x.astype("u1")), *y_file]
    return [write_npy(path, x.astype("f4")), *y_file]


def both(folder, kind="csv", test_kind=None):
    test = written(folder, test_kind or kind, TEST_X, TEST_Y, "test-")
    return [*written(folder, kind, X, Y, ""), "--test", *test]


@pytest.mark.parametrize(("ridge", "ranks"), [(0, 1), (0.01, 3)])
def test_fashion_mnist_scores_are_numpys(ridge, ranks):
    files, (x, y, test_x, test_y) = labelled_fashion_mnist()
    options = ["--one-hot", "--divide=255", "--center"]
    output = result("stats", *files, *options, "--ridge", ridge, ranks=ranks)
    assert output["data"]["test_rows"] == 10000
    assert_scores(output, scores(x, y, test_x, test_y, options, ridge))


@pytest.mark.parametrize(
    ("kind", "test_kind", "options", "ranks"),
    [
        ("csv", "csv", "", 1),
        ("csv", "idx", "--one-hot --standardize --intercept --normalize-rows", 3),
        ("svm", "svm", "--one-hot --center", 3),
        ("svm", "npy", "--divide=255 --intercept", 1),
        ("mtx", "mtx", "--standardize --normalize-rows", 1),
        ("h5", "h5", "--one-hot --divide=255 --center --intercept", 3),
        ("h5", "svm", "--one-hot --standardize", 1),
        ("mat", "mat", "--one-hot --intercept", 1),
        ("idx", "idx", "--one-hot --normalize-rows", 3),
        ("npy", "npy", "--standardize", 1),
    ],
)
def test_formats_and_preprocessing(tmp_path, kind, test_kind, options, ranks):
    output = result("stats", *both(tmp_path, kind, test_kind), *options.split(), ranks=ranks)
    assert (output["data"]["rows"], output["data"]["test_rows"]) == (60, 30)
    assert_scores(output, scores(X, Y, TEST_X, TEST_Y, options.split()))


def test_datasets_beside_the_training_rows(tmp_path):
    path = write_hdf5(tmp_path / "all.h5", x=X, y=Y, u=TEST_X, v=TEST_Y)
    data = [path, "--dataset", "x", "--y-dataset", "y", "--test-dataset", "u"]
    assert_scores(result("stats", *data, "--test-y-dataset", "v"), scores(X, Y, TEST_X, TEST_Y))
    assert "--test-y-dataset" in refusal("stats", *data)


@pytest.mark.parametrize(("first", "ranks"), [(0, 1), (1, 3)])
@pytest.mark.parametrize("shape", ["narrower", "wider", "without its first index"])
def test_libsvm_files_of_another_width(tmp_path, shape, first, ranks):
    test_x = TEST_X * {"narrower": [1, 1, 1, 0, 0], "wider": 1}.get(shape, [0, 1, 1, 1, 1])
    in_file = np.column_stack([test_x, 0 * TEST_Y, TEST_Y]) if shape == "wider" else test_x
    files = [write_libsvm(tmp_path / "a", X, Y, first), "--test"]
    files.append(write_libsvm(tmp_path / "b", in_file, TEST_Y, first))
    output = result("stats", *files, "--center", "--drop-columns=-1", ranks=ranks)
    assert_scores(output, scores(X[:, :4], Y, test_x[:, :4], TEST_Y, ["--center"]))
    assert bool(warnings_of(output, "test_columns_unseen")) == (shape == "wider")


def test_an_index_0_that_training_lacks_shifts_nothing(tmp_path):
    test = write_libsvm(tmp_path / "b", np.column_stack([TEST_Y, TEST_X]), TEST_Y, first=0)
    output = result("stats", write_libsvm(tmp_path / "a", X, Y), "--test", test)
    assert_scores(output, scores(X, Y, TEST_X, TEST_Y))
    assert "Index 0" in warnings_of(output, "test_columns_unseen")[0]


def test_unseen_classes_are_misses_and_missing_rows_are_dropped(tmp_path):
    x, y = TEST_X.copy(), TEST_Y.copy()
    x[0, 0], y[-2:] = np.nan, 7
    data = [*written(tmp_path, "csv", X, Y, ""), "--test", write_csv(tmp_path / "t", x, y)]
    options = ["--one-hot", "--center", "--missing=drop-row"]
    output = result("stats", *data, *options, ranks=3)
    assert_scores(output, scores(X, Y, x[1:], y[1:], options))
    assert "2 held-out rows" in warnings_of(output, "test_class_unseen")[0]
    printed = " ".join(call("stats", *data, *options).stdout.split())
    assert "Test 29 rows from" in printed and "after 1 row with missing values" in printed
    assert f"test_accuracy {output['stats']['test_accuracy']:.10g}" in printed


def held_rows(folder, rows, share, ranks):
    """Reads which rows were held out from the means of the columns of an identity matrix."""
    data = saved(folder, np.eye(rows), np.arange(rows) / 7)
    output = result("stats", *data, "--center", "--holdout", share, "--seed", ranks, ranks=ranks)
    return np.flatnonzero(np.array(output["data"]["column_means"]) == 0)


def test_holdout_takes_one_row_from_each_stretch_on_any_ranks(tmp_path):
    held = held_rows(tmp_path, 90, 0.2, ranks=1)
    assert list(held // 5) == list(range(18))
    assert len(set(held % 5)) > 2
    assert list(held_rows(tmp_path, 90, 0.2, ranks=3)) == list(held)
    assert len(held_rows(tmp_path, 90, 0.93, ranks=3)) == 84


@pytest.mark.parametrize(("kind", "ranks"), [("csv", 1), ("svm", 3), ("idx", 3)])
def test_holdout_equals_test_files_of_the_same_rows(tmp_path, kind, ranks):
    held = np.isin(np.arange(90), held_rows(tmp_path, 90, 0.3, ranks=1))
    parts = ALL_X[~held], ALL_Y[~held], ALL_X[held], ALL_Y[held]
    options = ["--one-hot", "--standardize", "--intercept"]
    data = written(tmp_path, kind, ALL_X, ALL_Y, "")
    output = result("stats", *data, "--holdout=0.3", *options, ranks=ranks)
    assert_scores(output, scores(*parts, options))
    data = [*saved(tmp_path, *parts[:2]), "--test", *written(tmp_path, "npy", *parts[2:], "test-")]
    filed = result("stats", *data, *options)
    for key in ("rows", "test_rows", "checksum", "test_checksum"):
        assert output["data"][key] == filed["data"][key]


def test_holdout_of_a_generator_scores_near_its_noise():
    output = result("stats", "gaussian:rows=8000,columns=4,noise=0.5", "--holdout=0.5", ranks=3)
    assert output["stats"]["test_loss"] == pytest.approx(0.125, rel=0.1)
    assert output["stats"]["test_loss"] != output["stats"]["optimum_loss"]


BAD_FILES = {
    "t gives 4 columns of X, and the training rows have 5": (
        TEST_X[:, :4],
        TEST_Y,
        "a,b,c,d,label",
    ),
    "t: column 2 is 'c' where the training rows have 'b'": (TEST_X, TEST_Y, "a,c,b,d,e,label"),
    "t: --y-column label names no column": (TEST_X, TEST_Y, "a,b,c,d,e,f"),
    "column 2 (b): all its cells are empty": (TEST_X * [1, np.nan, 1, 1, 1], TEST_Y),
    "t has a class of the training rows": (TEST_X, TEST_Y + 10),
    "t are too large": (TEST_X * 1e80, TEST_Y),
}


@pytest.mark.parametrize(("ranks", "words"), list(zip([1, 3] * 3, BAD_FILES, strict=True)))
def test_files_that_do_not_fit_are_refused(tmp_path, ranks, words):
    data = [*written(tmp_path, "csv", X, Y, ""), "--one-hot"]
    test = write_csv(tmp_path / "t", *BAD_FILES[words])
    assert words in refusal("stats", *data, "--test", test, ranks=ranks)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("x.npy --y-file y.npy --test x.npy", "x.npy have no y; name it with --test-y-file"),
        ("x.npy --y-file y.npy --test x.npy --test-y-file x.npy", "training y has 1"),
        ("x.npy --y-file y.npy --test x.npy --test-dataset x", "--test-dataset is for HDF5"),
        ("x.npy --y-file y.npy --test-y-file y.npy", "name their X with --test"),
        ("x.npy --y-file y.npy --test x.npy --holdout 0.5", "give one kind"),
        ("x.npy --y-file y.npy --holdout 0.5 --planted", "--planted ignores y"),
        ("x.npy --y-file y.npy --holdout 1", "below 1"),
        ("x.npy --y-file y.npy --holdout 0.001", "no row to test on"),
        ("x.npy --y-file y.npy --holdout 0.999", "no row to train on"),
        ("x.npy --holdout 0.5", "x.npy have none"),
        ("gaussian:rows=inf,columns=5,noise=1 --holdout 0.5", "not for rows=inf"),
        ("gaussian:rows=9,columns=5,noise=1 --test x.npy", "give --holdout"),
    ],
)
def test_options_that_contradict_are_refused(tmp_path, arguments, words):
    saved(tmp_path, X, Y)
    assert words in refusal("stats", *arguments.split(), cwd=tmp_path)


def test_held_out_files_are_inputs_and_part_of_the_problem(tmp_path):
    data = both(tmp_path, "npy")
    for path in data[-3], data[-1]:
        assert "is an input" in refusal("stats", *data, "-o", path, "--force")
    run = ["run", *data, "--steps=3", "--batch=2", "-o", tmp_path / "run.h5", "--resume"]
    call(*run, "--groups=2", ranks=3)
    write_npy(data[-1], TEST_Y[::-1])
    assert "test_checksum" in refusal(*run)
