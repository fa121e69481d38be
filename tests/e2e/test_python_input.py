"""What the Python functions make of arrays, sparse matrices, frames and paths."""

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

import critbatch
from support.calls import scratch  # noqa: F401
from support.datasets import saved
from support.program import ROOT, result

RANDOM = np.random.default_rng(1)
X = RANDOM.integers(0, 9, (40, 3)) * (RANDOM.random((40, 3)) < 0.7)
Y = RANDOM.normal(size=40)

pytestmark = pytest.mark.filterwarnings("ignore::critbatch.Warning")


def data_of(*data, **keywords):
    return critbatch.stats(*data, **keywords).json["data"]


def identity(data):
    return [data[key] for key in ("rows", "columns", "checksum", "test_checksum")]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return identity(result("stats", *saved(tmp_path_factory.mktemp("x"), X, Y))["data"])


def with_repeated_entries():
    rows = scipy.sparse.csr_matrix(np.hstack([X - 1, np.ones_like(X)]))
    return scipy.sparse.csr_matrix((rows.data, rows.indices % 3, rows.indptr), shape=X.shape)


@pytest.mark.parametrize(
    ("x", "row_type"),
    [
        (X.astype("u1"), "byte"),
        (np.asfortranarray(X, ">f4"), "float"),
        (np.repeat(X, 2, axis=0)[::2].reshape(40, 3, 1), "double"),
        (X.tolist(), "double"),
        (X.astype(object), "double"),
        (np.rec.fromarrays(X.T.astype("f4")), "float"),
        (pd.DataFrame(X.astype("u1")), "byte"),
        (pd.DataFrame(X).astype({0: "Int16", 1: "float32", 2: "uint8[pyarrow]"}), "float"),
        (pd.Series(list(X.astype("f4"))), "float"),
        (scipy.sparse.coo_array(X), "sparse"),
        (with_repeated_entries(), "sparse"),
        (pd.DataFrame(X).astype({1: pd.SparseDtype(int, 0)}), "sparse"),
    ],
    ids=lambda each: each if isinstance(each, str) else type(each).__name__,
)
def test_rows_keep_their_values_and_their_type(expected, x, row_type):
    data = data_of(x, Y)
    assert (identity(data), data["row_type"]) == (expected, row_type)


def test_a_mapped_file_is_read_where_it_lies_only_if_it_is_the_array(tmp_path):
    path = tmp_path / "x.npy"
    square = np.arange(16.0).reshape(4, 4)
    mapped = np.lib.format.open_memmap(path, "w+", float, (4, 4))
    mapped[:] = square
    for whole in (mapped, np.asarray(mapped)[:]):
        assert data_of(whole)["sources"] == [str(path)]

    private = np.load(path, mmap_mode="c")
    private[1, 1] = -1
    for other in (mapped[1:], mapped.T, private):
        assert identity(data_of(other)) == identity(data_of(np.array(other)))
    path.unlink()
    np.save(path, -square)
    assert identity(data_of(mapped)) == identity(data_of(square))


def people(rows, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "town": random.choice(["Zug", "aarau", "Écône", "Bern, BE"], rows),
            "age": random.normal(size=rows),
            "size": pd.Categorical(random.choice([10, 2], rows), categories=[10, 7, 2]),
            "owner": random.random(rows) < 0.5,
            "pet": random.choice(["dog", "cat", "eel"], rows),
        },
        index=random.permutation(rows),
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_frame_is_encoded_as_pandas_would(seed):
    train, test = people(40, seed), people(9, seed + 10)
    train.iloc[3, :2] = ["only in a row that is dropped", np.nan]
    train.iloc[5, 0] = None
    test.iloc[0, 0] = "only held out"
    with pytest.warns(critbatch.Warning, match="only held out"):
        data = data_of(train, y_column="pet", test=test, one_hot=True, missing="drop-row")

    towns = ["town=Bern, BE", "town=Zug", "town=aarau", "town=Écône"]
    assert data["column_names"] == [*towns, "age", "size=2", "size=10", "owner"]
    by_hand = []
    for frame in (train.dropna(), test):
        x = pd.get_dummies(frame, prefix_sep="=")
        x = x.reindex(columns=data["column_names"], fill_value=0)
        by_hand.append((x.to_numpy(float), frame["pet"].map(["cat", "dog", "eel"].index).tolist()))
    assert identity(data) == identity(data_of(*by_hand[0], test=by_hand[1], one_hot=True))


def test_many_values_make_sparse_rows_and_hashes_stay_apart():
    hashes = pd.DataFrame({"id": pd.Categorical(2**60 + np.arange(900) % 300)})
    data = data_of(hashes, np.arange(900.0) / 7)
    assert (data["row_type"], data["column_names"][1]) == ("sparse", f"id={2**60 + 1}")
    assert identity(data) == identity(data_of(np.tile(np.eye(300), (3, 1)), np.arange(900.0) / 7))


def test_held_out_labels_are_numbered_as_those_of_the_training_rows():
    names = np.array(["b", "c", "a"])[np.arange(40) % 3]
    found = data_of(X, list(names), test=(X[:2], pd.Series(["c", "b"])), one_hot=True)
    assert found["classes"] == ["a", "b", "c"]
    numbers = np.unique(names, return_inverse=True)[1]
    assert identity(found) == identity(data_of(X, numbers, test=(X[:2], [2, 1]), one_hot=True))


def test_text_that_is_unlike_categories_gets_a_warning():
    amounts = pd.DataFrame({"price": [f"{value:.2f}" for value in Y], "b": Y})
    with pytest.warns(critbatch.Warning, match=r"price.*to_numeric") as caught:
        critbatch.stats(amounts, Y)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("data", "keywords", "complaint"),
    [
        ((X, ["a", "b"] * 20), {}, "one_hot=True"),
        ((X * 1j,), {}, "complex"),
        ((X[:0],), {}, "empty"),
        ((5,), {}, "single int"),
        ((None,), {}, "DATA|X"),
        (([[1, 2], [3]],), {}, "cannot be made an array"),
        ((X, Y[1:]), {}, "wrong length"),
        ((X, Y), {"y_column": 1}, "both name y"),
        ((np.ma.masked_equal(X, 3),), {}, "missing|NaN"),
        ((pd.DataFrame({"t": pd.date_range("2020", periods=3)}),), {}, r"\(t\) holds dates"),
        ((people(5, 0),), {"y_column": "dog"}, "'town', 'age'"),
        (
            (people(40, 0), Y),
            {"test": (people(40, 0).iloc[:, ::-1], Y)},
            "'pet' where X has 'town'",
        ),
        ((pd.DataFrame({"id": map(hex, range(10001))}),), {}, "at most 10000"),
        ((X,), {"ranks": [1, 2]}, "one number"),
    ],
)
def test_bad_data_is_refused_with_its_cause(data, keywords, complaint):
    with pytest.raises(critbatch.Error, match=complaint):
        critbatch.stats(*data, **keywords)


def test_paths_and_arrays_mix_and_a_path_is_converted_where_it_must_be(tmp_path, expected):
    x, _, y = saved(tmp_path, X, Y)
    pd.DataFrame(X).assign(y=Y).rename(columns=str).to_parquet(tmp_path / "all.parquet")
    scipy.io.savemat(tmp_path / "all.mat", {"A": X, "b": Y})
    for data, keywords in (
        ((x, Y), {}),
        ((X, str(y)), {}),
        ((tmp_path / "all.parquet",), {"y_column": "y"}),
        ((tmp_path / "all.mat",), {"y_dataset": "b"}),
        ((x, tmp_path / "all.mat"), {"y_dataset": "b"}),
    ):
        assert identity(data_of(*data, **keywords)) == expected


def test_a_refusal_that_only_mentions_the_converter_stands():
    with pytest.raises(critbatch.Error, match="Octave's text saves"):
        critbatch.stats(ROOT / "tests" / "cases-2" / "octave.txt")


def test_an_index_that_pandas_read_back_is_left_out(expected):
    with pytest.warns(critbatch.Warning, match="taken for the index"):
        data = data_of(pd.DataFrame(X).reset_index(names="Unnamed: 0"), Y)
    assert identity(data) == expected


def test_no_job_is_written_for_data_that_was_in_memory(tmp_path):
    with pytest.raises(critbatch.Error, match="no job can read"):
        critbatch.plan(critbatch.predict(X), row_seconds=1e-6, sbatch=tmp_path / "job")
