"""critbatch-convert on files that the usual libraries wrote, against the matrices that went in."""

import gzip
import os
import pickle
import shlex
import sys
import warnings
import zipfile

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.io
import scipy.sparse

from critbatch.convert import request
from critbatch.convert.command import main
from support import program
from support.program import result

RANDOM = np.random.default_rng(2)
X = RANDOM.normal(size=(12, 5)).round(6)
Y = RANDOM.normal(size=12).round(6)
TABLE = pd.DataFrame(
    {
        "a": X[:, 0],
        "count": np.arange(12) % 5,
        "side é": ["n", "s", "e"] * 4,
        "y": Y,
        "flag": X[:, 1] > 0,
        "b": X[:, 2],
    },
    index=RANDOM.permutation(12),
)
NAMES = ["a", "count", "side é=e", "side é=n", "side é=s", "flag", "b"]
ENCODED = pd.get_dummies(TABLE, prefix_sep="=")[NAMES].to_numpy(float)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def convert(capsys):
    """The datasets that it wrote, with X's names, the printed arguments and what it said."""

    def run(line):
        assert main([*shlex.split(line), "-o", "out.h5"]) == 0, capsys.readouterr().err
        printed = capsys.readouterr()
        found = {"arguments": shlex.split(printed.out), "said": printed.err}
        with h5py.File("out.h5") as file:
            for key, member in file.items():
                if isinstance(member, h5py.Group):
                    parts = tuple(member[part][()] for part in ("data", "indices", "indptr"))
                    found[key] = scipy.sparse.csr_array(parts, shape=tuple(member.attrs["shape"]))
                else:
                    found[key] = member[()]
            names = file["X"].attrs.get("column_names", []) if "X" in file else []
        return found | {"names": [name.decode() for name in names]}

    return run


@pytest.fixture
def refusal(capsys):
    def run(line, status=2):
        before = os.listdir()
        assert main(["-o", "out.h5", *shlex.split(line)]) == status
        printed = capsys.readouterr()
        assert printed.out == "" and os.listdir() == before
        return printed.err

    return run


def write(name, text):
    with open(name, "w") as file:
        file.write(text)


def arff_of(frame, sparse=False):
    kinds = {"side é": "{s, n, e}", "flag": "{0,1}", "count": "INTEGER", "b": "real [-9,9]"}
    lines = ["% a remark", "@RELATION some rows"]
    lines += [f"@attribute\t'{name}' {kinds.get(name, 'numeric')}" for name in frame] + ["@DATA"]
    for row in frame.astype({"flag": int}).itertuples(index=False):
        entries = ", ".join(f"{j} {cell}" for j, cell in enumerate(row) if cell not in (0, "s"))
        lines.append(f"{{{entries}}}" if sparse else ",".join(map(str, row)))
    return "\r\n".join(lines).encode()


def as_bytes(content):
    def save(name):
        with open(name, "wb") as file:
            file.write(content)

    return save


def as_stream(name):
    table = pa.Table.from_pandas(TABLE, preserve_index=False)
    with pa.ipc.new_stream(name, table.schema) as stream:
        stream.write(table)


WRITERS = {
    "parquet": TABLE.to_parquet,
    "parquet-nullable": lambda f: TABLE.convert_dtypes().to_parquet(f, compression="zstd"),
    "parquet-category": TABLE.astype({"side é": "category", "count": "category"}).to_parquet,
    "feather": TABLE.reset_index(drop=True).to_feather,
    "arrow-stream": as_stream,
    "xlsx": lambda f: TABLE.to_excel(f, index=False),
    "xlsx-index": lambda f: TABLE.to_excel(f, startrow=2),
    "arff": as_bytes(arff_of(TABLE)),
    "arff-gzip": as_bytes(gzip.compress(arff_of(TABLE))),
    "arff-sparse": as_bytes(arff_of(TABLE, sparse=True)),
    "store": lambda f: TABLE.to_hdf(f, key="a/b", format="table", complevel=3),
    "store-category": lambda f: TABLE.astype({"side é": "category"}).to_hdf(
        f, key="k", format="table", data_columns=["b", "count"]
    ),
    "store-two-indexes": lambda f: TABLE.set_index([Y, -Y]).to_hdf(f, key="k", format="table"),
    "csv": TABLE.to_csv,
    "csv-zip": lambda f: TABLE.to_csv(f, compression="zip"),
    "csv-zstd": as_bytes(pa.compress(TABLE.to_csv().encode(), "zstd", asbytes=True)),
    "parquet-unnamed": TABLE.reset_index(names="Unnamed: 0").to_parquet,
    "parquet-blanks": TABLE.assign(**{"side é": ["n ", "s", " e"] * 4}).to_parquet,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_table_is_the_same_in_every_format(convert, kind):
    WRITERS[kind]("table.xlsx")
    os.rename("table.xlsx", "table")  # the name tells nothing
    found = convert("table --y-column y --encode 'side é'")
    assert scipy.sparse.issparse(found["X"]) == (kind == "arff-sparse")
    np.testing.assert_array_equal(scipy.sparse.csr_array(found["X"]).toarray(), ENCODED)
    np.testing.assert_array_equal(found["y"], Y)
    assert found["names"] == NAMES
    assert ("index" in found["said"]) == kind.startswith(("xlsx-index", "csv", "parquet-unnamed"))


def test_the_program_reads_stacked_and_held_out_rows_by_the_printed_arguments(convert):
    for name, rows in (("1", TABLE[:2]), ("none", TABLE[:0]), ("2", TABLE[2:]), ("t", TABLE[:1])):
        rows.to_parquet(name)
    found = convert("1 none 2 --test t --y-column y,-1 --drop-columns a --encode 3")
    np.testing.assert_array_equal(found["test_X"], ENCODED[:1, 1:-1])
    output = result("stats", *found["arguments"], ranks=3)
    assert (output["data"]["column_names"], output["data"]["test_rows"]) == (NAMES[1:-1], 1)
    solution = np.linalg.lstsq(ENCODED[:, 1:-1], TABLE[["y", "b"]], rcond=None)[0]
    np.testing.assert_allclose(output["stats"]["solution"], solution, atol=1e-10)


def test_class_names_become_classes(convert):
    TABLE.to_parquet("t")
    data = result("stats", *convert("t --y-column 3")["arguments"])["data"]
    assert (data["columns"], data["y_means"]) == (5, pytest.approx([1 / 3] * 3))
    assert data["classes"] == ["e", "n", "s"]


def test_files_that_were_converted_apart_share_their_classes_by_name(convert):
    TABLE.to_csv("all.csv")
    for name, rows in (("first.h5", TABLE[:2]), ("rest.h5", TABLE[2:])):
        rows.to_parquet("t")
        options = convert("t --y-column 3")["arguments"][1:]
        os.rename("out.h5", name)
    stacked = result("stats", "first.h5", "rest.h5", *options, ranks=3)["data"]
    whole = result("stats", "all.csv", "--y-column", 4, "--one-hot")["data"]
    assert (stacked["classes"], stacked["checksum"]) == (whole["classes"], whole["checksum"])
    with h5py.File("rest.h5", "r+") as file:
        file["y"][-1] = 3
    assert "class 3 has no name" in program.refusal("stats", "rest.h5", *options, ranks=3)


def test_numbers_in_named_columns_are_not_taken_for_the_codes_of_words(convert):
    numbers = pd.DataFrame({"a": Y, "size": [5, 10**9, 7] * 4})
    numbers.to_csv("t.csv", index=False)
    convert("t.csv")
    found = result("stats", "t.csv", "out.h5", "--encode", "size", "--planted")["data"]
    alike = result("stats", "t.csv", "t.csv", "--encode", "size", "--planted")["data"]
    assert found["checksum"] == alike["checksum"]


@pytest.mark.parametrize(
    "line",
    [
        "in/1 in/2 --test in/t --y-column side --drop-columns y",
        "in/train.csv --test in/t --y-column side --drop-columns y",
        "x.npy --y-file in/y --test tx.npy --test-y-file ty.npy",
        "x.npy --y-file y.npy --test tx.npy --test-y-file ty.txt",
        "all.npz --dataset x --y-dataset y --test-dataset tx --test-y-dataset ty",
        "all.h5 --dataset x --y-dataset obs/side --test-dataset tx --test-y-dataset ty",
    ],
)
def test_the_advised_command_keeps_every_file_and_choice(capsys, line):
    train = TABLE.rename(columns={"side é": "side"})
    train.iloc[3, 0] = np.nan
    x, y = train.drop(columns=["side", "y"]).to_numpy(float), train["side"].to_numpy("U")
    os.mkdir("in")
    train.to_csv("in/train.csv", index=False)
    for name, rows in {
        "1": train[:5],
        "2": train[5:],
        "t": train[:2],
        "y": train[["side"]],
    }.items():
        rows.to_parquet(f"in/{name}")
    arrays = {"x": x, "y": y, "tx": x[:2], "ty": y[:2].astype("S")}
    np.savez("all.npz", **arrays)
    for name, array in arrays.items():
        np.save(name, array)
    write("ty.txt", "n\ns\n")
    with h5py.File("all.h5", "w") as file:
        file.update(x=x, tx=x[:2], ty=y[:2].astype(object))
        file["obs/side/categories"], file["obs/side/codes"] = ["n", "s", "e"], [0, 1, 2] * 4
    write("y.txt", "\n".join(y))
    common = ["--one-hot", "--missing", "drop-row"]
    plain = "x.npy --y-file y.txt --test tx.npy --test-y-file ty.txt"
    expected = result("stats", *plain.split(), *common)["data"]

    before = os.listdir("in")
    command = program.refusal("stats", *line.split(), *common).splitlines()[-1]
    assert main(shlex.split(command)[1:]) == 0 and os.listdir("in") == before
    found = result("stats", *shlex.split(capsys.readouterr().out))["data"]
    for key in ("checksum", "test_checksum", "classes"):
        assert found[key] == expected[key]


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float32()), pa.list_(pa.float32(), 4), pa.large_list(pa.float32())]
)
def test_a_list_column_is_spread_in_place_and_keeps_its_type(convert, kind):
    x = X.astype(np.float32)
    pa.parquet.write_table(pa.table({"e": pa.array(list(x[:, :4]), kind), "b": x[:, 4]}), "t")
    found = convert("t")
    np.testing.assert_array_equal(found["X"], x, strict=True)
    assert found["names"] == ["e[0]", "e[1]", "e[2]", "e[3]", "b"]


def test_nested_and_missing_lists(convert):
    columns = {"m": [[[1, 2], [3, 4]], None], "s": [{"v": [5, None]}, {"v": [6, 7]}]}
    pa.parquet.write_table(pa.table(columns), "t")
    expected = [[1, 2, 3, 4, 5, np.nan], [np.nan] * 4 + [6, 7]]
    np.testing.assert_array_equal(convert("t")["X"], expected)


SPELLINGS = {
    "json": lambda row: str(row.tolist()),
    "numpy": lambda row: np.array2string(row, max_line_width=30),
    "repr": repr,
    "scalars": lambda row: str(list(row)),
    "tuple": lambda row: str(tuple(row.tolist())),
    "torch": lambda row: f"tensor([{row.tolist()}], device='cuda:0', dtype=torch.float64)",
    "postgres": lambda row: "{" + ",".join(map(str, row)) + "}",
    "bare": lambda row: " ".join(map(str, row)),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(("delimiter", "header"), [(",", True), ("\t", False), (";", True)])
def test_lists_in_cells_of_text(convert, spelling, delimiter, header):
    frame = pd.DataFrame({"text": "a; b", "e": map(SPELLINGS[spelling], X), "y": Y})
    frame.to_csv("t.gz", sep=delimiter, header=header, index=False)
    found = convert("t.gz --drop-columns 1 --y-column -1")
    np.testing.assert_array_equal(found["X"], X)
    np.testing.assert_array_equal(found["y"], Y)


@pytest.mark.parametrize("options", [{"do_compression": True}, {"format": "4"}])
def test_matlab_takes_the_only_matrix_dense_or_sparse(convert, options):
    scipy.io.savemat("t.mat", {"A": X, "b": Y, "n": 3}, **options)
    found = convert("t.mat --y-dataset b")
    np.testing.assert_array_equal(np.c_[found["X"], found["y"]], np.c_[X, Y])
    scipy.io.savemat("t.mat", {"A": scipy.sparse.csc_matrix(X)}, **options)
    found = convert("t.mat --y-column 1")
    np.testing.assert_array_equal(np.c_[found["y"], found["X"].toarray()], X)


def test_matlab_structs_cubes_and_labels(convert, refusal):
    cube = np.arange(24, dtype=np.uint8).reshape(4, 2, 3)
    labels = np.array(["dog", "cat", "ox", "cat"], object)
    scipy.io.savemat("t.mat", {"s": {"cube": cube, "labels": labels}, "z": X * 1j})
    found = convert("t.mat --dataset s.cube --y-dataset s/labels")
    np.testing.assert_array_equal(found["X"], cube.transpose(0, 2, 1).reshape(4, 6), strict=True)
    assert list(found["y"]) == [1, 0, 2, 0] and "--one-hot" in found["arguments"]
    assert "--dataset among s.cube, s.labels, z" in refusal("t.mat")
    assert "complex" in refusal("t.mat --dataset z")


def test_arff_with_strings_dates_gaps_and_a_fraction_among_integers(convert):
    head = '@relation r\n@attribute s string\n@attribute d date "yyyy"\n@attribute i integer\n'
    write("t", head + "@data\n'a, b',2020,1.5\nc,2021,?\n")
    np.testing.assert_array_equal(convert("t --drop-columns s,d")["X"], [[1.5], [np.nan]])


def test_sheets_titles_totals_and_no_header(convert, refusal):
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame(X).to_excel(book, sheet_name="bare", header=False, index=False, startcol=1)
        pd.DataFrame(X).to_excel(book, sheet_name="numbered", index=False)
        rows = [["Sales", None, None], [None] * 3, ["who", 2019, 2020], ["a", 1, 2], ["b", 3, "4"]]
        rows.append(["Total", 4, 6])
        pd.DataFrame(rows).to_excel(book, sheet_name="report", header=False, index=False)
    assert "among bare, numbered, report" in refusal("t.xlsx")
    for sheet in ("bare", "numbered"):
        np.testing.assert_array_equal(convert(f"t.xlsx --dataset {sheet}")["X"], X)
    found = convert("t.xlsx --dataset report --drop-columns who")
    assert (found["X"].tolist(), found["names"]) == ([[1, 2], [3, 4]], ["2019", "2020"])
    assert "'Sales'" in found["said"] and "'Total'" in found["said"]


def test_a_workbook_past_the_limit_is_not_unpacked(refusal):
    with zipfile.ZipFile("t.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.infolist()[0].file_size = request.MOST_ZIP_BYTES + 1
    assert "limit" in refusal("t.xlsx")


def test_a_fixed_store_keeps_its_columns_of_every_type_in_order(convert, refusal):
    TABLE.drop(columns="y").assign(t=pd.Timestamp(0)).to_hdf("s.h5", key="x")
    TABLE["y"].to_hdf("s.h5", key="y")
    found = convert("s.h5 --y-dataset y --drop-columns 3,t")
    np.testing.assert_array_equal(found["X"], TABLE[["a", "count", "flag", "b"]].to_numpy(float))
    np.testing.assert_array_equal(found["y"], Y)
    message = refusal("s.h5")
    assert "(side é) is stored as a pickle" in message and "(t) holds dates" in message


class Witness:
    """Unpickling it makes a folder."""

    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_nothing_is_unpickled(convert, refusal):
    frame = pd.DataFrame({"a": Y, "object": Witness()})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.PerformanceWarning)
        frame.to_hdf("s.h5", key="fixed")
    frame[["a"]].to_hdf("s.h5", key="table", format="table")
    with h5py.File("s.h5", "a") as file:
        for key, name in (("/", "TITLE"), ("fixed/axis0", "name"), ("table", "non_index_axes")):
            file[key].attrs[name] = np.bytes_(pickle.dumps(Witness(), 0))
    frame.to_pickle("frame.pkl")
    np.testing.assert_array_equal(convert("s.h5 --dataset fixed --drop-columns 2")["X"][:, 0], Y)
    assert "pickle" in refusal("s.h5 --dataset fixed --encode object")
    assert "pickle" in refusal("s.h5 --dataset table")
    assert "none of the formats" in refusal("frame.pkl")
    assert not os.path.exists("unpickled")
    pd.read_pickle("frame.pkl")
    assert os.path.exists("unpickled")


@pytest.mark.parametrize(
    ("text", "options", "complaint"),
    [
        ('e,y\n"[1, 2]",1\n"[3]",2\n', "", "different lengths: 2 in row 1, and 1 in row 2"),
        ("e,y\n[1 2 ... 9],1\n", "", "cut short"),
        ('e,y\n"[1, 2]",1\n"[3, x]",2\n', "", "no list of numbers in row 2"),
        ("e,s\n[1 2],a\n[1 2],b\n", "", "--drop-columns s, or make 0/1 columns of the text with"),
        ("e,y\n[1 2],1\n", "--y-column z", "named 'e', 'y'"),
        ("e,y\n[1 2],1\n", "--y-column y --drop-columns 2", "among --drop-columns too"),
        ("e,y\n[1 2],1\n", "--dataset X", "--dataset is for"),
        ("e,y\n[1 2],1\n", "-o t --force", "is an input"),
        ("e,y\n[1 2],1\n", "-o no/folder", "cannot write no/folder"),
        ("e,y\n[1 2],1\n", "absent", "absent: No such file"),
        ("e,y\n", "", "no rows"),
        ("# note\ne,y\n[1 2],1\n", "", "--skip-lines"),
        ("@relation r\n@attribute a real\n@data\n1\n1,2\n", "", "line 5"),
    ],
)
def test_a_refusal_names_the_cause(refusal, text, options, complaint):
    write("t", text)
    assert complaint in refusal(f"t {options}")


@pytest.mark.parametrize("kind", ["parquet", "feather", "xlsx", "store"])
def test_a_file_that_was_cut_short_is_refused_by_name(refusal, kind):
    WRITERS[kind]("t.xlsx")
    os.truncate("t.xlsx", os.path.getsize("t.xlsx") // 2)
    assert "t.xlsx" in refusal("t.xlsx")


def test_only_an_earlier_conversion_is_replaced_unasked(convert, refusal):
    pd.DataFrame({"a": Y}).to_parquet("t")
    write("out.h5", "precious")
    assert "--force" in refusal("t")
    assert convert("t --force")["names"] == convert("t")["names"] == ["a"]


def test_a_missing_library_is_named_with_the_extra(refusal, monkeypatch):
    TABLE.to_parquet("t")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    message = refusal("t", status=1)
    assert "needs pyarrow" in message and "[convert]" in message
