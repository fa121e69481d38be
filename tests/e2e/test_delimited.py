"""Delimited text as programs, spreadsheets and people save it."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest

from support.program import refusal, result
from support.texts import codes, identity, identity_of, written

X = np.array(
    [
        [-6.5, 0.25, 4135],
        [2.75, 0.5, 61],
        [7.125, 0.375, 39809],
        [-1234.5, 0.125, 1200000],
        [3.5, 0.75, 987],
        [0.0625, 0.875, 12],
    ]
)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])
NAMES = ["a", "b", "c"]
DOUBTS = {"skipped_lines", "header_in_doubt", "total_row", "decimal_mark_in_doubt"}
MINUS = "\N{MINUS SIGN}"
NO_BREAK = "\N{NO-BREAK SPACE}"


def plain(value):
    return f"{value:.10g}"


def grouped(value):
    return f"{value:,.10g}"


def rows(delimiter=",", spell=plain, form="{}", end="\n", x=X):
    """`form` makes a line of the joined cells and the row's number."""
    lines = (delimiter.join(map(spell, row)) for row in x)
    return "".join(form.format(line, number) + end for number, line in enumerate(lines, 1))


def european(value, thousands=""):
    return grouped(value).translate({ord(","): thousands, ord("."): ","})


def by_numpy(**keywords):
    text = io.StringIO()
    np.savetxt(text, X, **keywords)
    return text.getvalue()


def accounted(value):
    return f'"(${grouped(-value)})"' if value < 0 else f'"${grouped(value)} "'


CSV = "a,b,c\n" + rows()
DROP_FIRST = ("--drop-columns", "1")

# The text, the names that it gives to the columns of X, and any options.
SAME_TABLE = {
    "cr only": (CSV.replace("\n", "\r"), NAMES),
    "cr cr lf": (CSV.replace("\n", "\r\r\n"), NAMES),
    "control-z": (CSV + "\x1a", NAMES),
    "joined exports": ("\ufeffa,b,c\n" + rows(x=X[:2]) + "\ufeffa,b,c\n" + rows(x=X[2:]), NAMES),
    "sep line": ("\ufeffsep=;\r\na;b;c\r\n" + rows(";", european, end="\r\n"), NAMES),
    "all quoted": ('"a","b","c"\n' + rows(",", lambda v: f'"{plain(v)}"'), NAMES),
    "padded": ("a , b, c \n" + rows(" , "), NAMES),
    "aligned by tabs": ("a\tb\tc\n" + rows("\t").replace("5\t0.5", "5\t\t0.5"), NAMES),
    "double tabs": ("a\tb\tc\n" + rows("\t\t"), NAMES),
    "double tabs without header": (rows("\t\t"), None),
    "nist": ("Data:   a  b  c\n" + rows("  "), NAMES),
    "blanks and decimal commas": (rows("  ", european), None),
    "tabs and decimal commas": (rows("\t", european), None),
    "quoted decimal commas": (rows(",", lambda v: f'"{european(v)}"'), None),
    "thousands commas": (rows(",", lambda v: f'"{grouped(v)}"'), None),
    "thousands points": (rows(";", lambda v: european(v, ".")), None),
    "thousands spaces": (rows(";", lambda v: european(v, NO_BREAK)), None),
    "unicode minus": (rows().replace("-", MINUS), None),
    "accounts": (rows(",", accounted), None),
    "percent": (rows(",", lambda v: plain(100 * v) + "%"), None),
    "titles": ("Report 7,,\nYear,2024,\n,,\n" + CSV, NAMES),
    "title without header": ("Runs, by hand\n" + rows(), None),
    "group names": ("Values,,\n" + CSV, NAMES),
    "comments": ("# one\n% two\na,b,c\n" + rows(form="{}\n// row {}") + "\n  \n,,\n", NAMES),
    "comments at line ends": (rows(" ", form="{}  # run {}"), None),
    "markdown": ("```\n| a | b | c |\n|---|---|---|\n" + rows(" | ", form="| {} |") + "```", NAMES),
    "starts in column B": (",a,b,c,,\n" + rows(form=",{},,"), NAMES),
    "numpy header": (by_numpy(header="a b c"), NAMES),
    "numpy header and commas": (by_numpy(header="a,b,c", delimiter=","), NAMES),
    "pandas index": (FRAME.to_csv(), NAMES, *DROP_FIRST),
    "pandas numbered with index": (pd.DataFrame(X).to_csv(), ["0", "1", "2"], *DROP_FIRST),
    "pandas printed": (FRAME.to_string(), NAMES, *DROP_FIRST),
    "r write.table": ('"a" "b" "c"\n' + rows(" ", form='"{1}" {0}'), NAMES, *DROP_FIRST),
    "r unquoted": ("a\tb\tc\n" + rows("\t", form="gene{1}\t{0}"), NAMES, *DROP_FIRST),
    "sodium is no NA": ("Na,Mg,Al\n" + rows(), ["Na", "Mg", "Al"]),
    "odd names": ('"a, ""x""","b\r\nm",5"\n' + rows(), ['a, "x"', "b m", '5"']),
    "text without header": (rows(form='"Lee, {1}\n2,3",{0}'), None, *DROP_FIRST),
    "numbers inside text": ("t,a,b,c\n" + rows(form="1 " * 30 + "{1},{0}"), NAMES, *DROP_FIRST),
    "dates": ("t;a;b;c\n" + rows(";", european, "0{1}.02.2024 10:00;{0}"), NAMES, *DROP_FIRST),
    "number in a name": (
        "t\ta\tdose 2\tc\n" + rows("\t", form="1/{1}/2024 9:30\t{0}"),
        ["a", "dose 2", "c"],
        *DROP_FIRST,
    ),
    "first row incomplete": ("1.5,,2\n#N/A,1,2\n" + rows(), None, "--missing", "drop-row"),
    "first row all missing": ("NA,NA,NA\n" + rows(), None, "--missing", "drop-row"),
}


@pytest.mark.parametrize("case", SAME_TABLE)
def test_forms_of_one_table_read_alike_and_without_warning(tmp_path, case):
    text, names, *options = SAME_TABLE[case]
    output = result("stats", written(tmp_path, text), "--planted", *options)
    assert identity(output) == identity_of(X)
    assert (output["data"].get("column_names") or None) == names
    assert not codes(output) & DOUBTS


TOTALS = ",".join(map(plain, X.sum(axis=0)))
NAMED_ROWS = "who,a,b,c\n" + rows(form="row{1},{0}")

JUDGED = {
    "units": ("a,b,c\n-,%,kg\n" + rows(), "skipped_lines"),
    "first row all text": ("a,b,c\nerror,error,error\n" + rows(), "skipped_lines"),
    "footer": (CSV + "\nSource: the office,,\n(6 rows)\n", "skipped_lines"),
    "total": (NAMED_ROWS + f"Total,{TOTALS}\nas of today,,,\n", "skipped_lines", *DROP_FIRST),
    "commented row": (NAMED_ROWS + "#7,1,2,3\n", "skipped_lines", *DROP_FIRST),
    "pandas numbered": (pd.DataFrame(X).to_csv(index=False), "header_in_doubt"),
    "years": (NAMED_ROWS.replace("a,b,c", "2019,2020,2021"), "header_in_doubt", *DROP_FIRST),
}


@pytest.mark.parametrize("case", JUDGED)
def test_lines_left_out_by_judgement_are_warned_of(tmp_path, case):
    text, code, *options = JUDGED[case]
    output = result("stats", written(tmp_path, text), *options)
    assert identity(output) == identity_of(X)
    assert code in codes(output)


@pytest.mark.parametrize(
    ("text", "x", "code"),
    [
        ("0,1,2\n3,4,5\n6,7,9\n", [[0, 1, 2], [3, 4, 5], [6, 7, 9]], None),
        ("1,2,3\n" + rows(), [[1, 2, 3], *X], "header_in_doubt"),
        (CSV + TOTALS, [*X, X.sum(axis=0)], "total_row"),
        ("y\nerror\n1.5\n2\n", [[1.5], [2]], "skipped_lines"),
        (
            "0,1,2,3,4,5,6,7\n" + "1,0,0,1,1,0,1,3\n" * 2,
            [[1, 0, 0, 1, 1, 0, 1, 3]] * 2,
            "header_in_doubt",
        ),
        ("on,off\nTRUE,false\nFalse,2\n", [[1, 0], [0, 2]], None),
        ("house price\n1,5\n2\n-3,25\n", [[1.5], [2], [-3.25]], None),
        ("house price\n1.5\n2\n-3.25\n", [[1.5], [2], [-3.25]], None),
        ("1,5\n2,25\n", [[1, 5], [2, 25]], None),
        ("1,5\n-0,25\n", [[1.5], [-0.25]], None),
        ("sep=,\n2020,01\n2021,12\n", [[2020, 1], [2021, 12]], None),
        ("1, 2.5\n3, 4.5\n", [[1, 2.5], [3, 4.5]], None),
        ("Report 2024\n\n1.5 2\n3 4\n", [[1.5, 2], [3, 4]], None),
        ("y\n1.5\n2\n\nSource: the office\n", [[1.5], [2]], "skipped_lines"),
        ("1 234 567\n2 345 678\n", [[1, 234, 567], [2, 345, 678]], None),
        ("1,234;5\n2,500;6\n", [[1.234, 5], [2.5, 6]], "decimal_mark_in_doubt"),
        ("1.234;5.678\n2.500;6.125\n", [[1.234, 5.678], [2.5, 6.125]], "decimal_mark_in_doubt"),
    ],
)
def test_rows_that_resemble_something_else(tmp_path, text, x, code):
    output = result("stats", written(tmp_path, text))
    assert identity(output) == identity_of(x)
    assert codes(output) & DOUBTS == ({code} if code else set())


def test_the_decimal_mark_may_show_only_far_down(tmp_path):
    path = written(tmp_path, "1.250;2\n" * 3000 + "3,5;4\n")
    expected = identity_of([[1250, 2]] * 3000 + [[3.5, 4]])
    assert identity(result("stats", path, ranks=3)) == expected


REFUSED = {
    "dirty first row": ("1.5,abc,3\n" + rows(), "'abc' on line 1", "--skip-lines 1"),
    "dashes in the first row": ("-,-,3\n" + rows(), "'-' on line 1"),
    "first row split otherwise": ("1;2;3\n" + rows(), "line 1:", "1 cell"),
    "short first row": ("a,b,c\n1,2\n" + rows(), "line 2:", "2 cells"),
    "cut short": (CSV + "1.5,2", "line 8:", "2 cells"),
    "last row split otherwise": (CSV + "1e1;2;3\n", "line 8:"),
    "dirty last row": (CSV + "ca. 5,2,3\n", "'ca. 5' on line 8"),
    "remark among rows": (CSV + "second batch\n" + rows(), "line 8:"),
    "another header": (CSV + "c,b,a\n" + rows(), "'c' on line 8"),
    "unquoted decimal commas": ("a,b\n1,5,2,5\n3,5,4,25\n", "2 names", "4 cells"),
    "numbers over wholes": ("0,1,2,3\n1,0,1,2\n2,1,0,1\n", "ambiguous", "--skip-lines 1"),
    "one name over pairs": ("price\n1,5\n2,25\n", "ambiguous", "sep=;"),
    "leading zeros in pairs": ("1,05\n2,25\n", "ambiguous", "sep=,"),
    "thousands in one column": ("n\n1,234\n987\n", "'1,234' on line 2", "ambiguous"),
    "last row all missing": (NAMED_ROWS + "x,NA,NA,NA\n", "missing on line 8"),
    "thousands or decimals": ("a\tb\n1,234\t5\n987\t6\n", "'1,234' on line 2", "ambiguous"),
    "points among semicolons": ("a;b\n1.234;5\n987;6\n", "'1.234' on line 2", "ambiguous"),
    "two decimal marks": ("1,5;2,5\n3,5;4.5\n", "'4.5' on line 2", "decimal mark"),
    "mixed percent": ("a,b\n5%,1\n7,2\n", "(a)", "percent"),
    "mixed currencies": ("a,b\n$5,1\n\N{EURO SIGN}7,2\n", "(a)", "currency"),
    "infinite": (CSV + "1,1e999,3\n", "line 8", "not finite"),
    "empty column": ("a,b,c,d\n" + rows(form="{},"), "(d)", "--drop-columns d"),
    "open quote": (CSV + '1,"2,3\n' + rows(), "line 8:", "never closed"),
    "stray quotes": (NAMED_ROWS + '"x,1,2,3\n"y,4,5,6\n', "line 8:", "quote"),
    "late cell in a blank column": (",a,b\n" + ",1,2\n" * 2000 + "7,1,2\n", "line 2002:"),
    "missing in one column": ('y\n1\n""\n2\n', "line 3", "--missing drop-row"),
    "header alone": ("a,b,c\n", "no rows"),
    "terminal codes": (CSV + "1,\x1b[2J,3\n", "' [2J'"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_faults_are_refused_by_place_and_cause(tmp_path, case):
    text, *words = REFUSED[case]
    message = refusal("stats", written(tmp_path, text))
    for word in ("table.txt", *words):
        assert word in message


def test_one_refusal_lists_every_column_and_its_advice_works(tmp_path):
    header = "id,day,a,b,c,the kind\n"
    gaps = "7,2024-01-07,,1,2,x\n8,2024-01-08,1,NA,2,x\n"
    path = written(tmp_path, header + rows(form="{1},2024-01-0{1},{0},x") + gaps)
    message = refusal("stats", path, "--drop-columns", "id")
    assert refusal("stats", path, "--drop-columns", "id", ranks=4) == message
    for words in ("(day) is text", "a date", "(the kind) is text", "line 8", "line 9"):
        assert words in message
    advice = message[message.index("--drop-columns") :].split()
    assert advice == ["--drop-columns", "id,day,6", "--missing", "drop-row"]
    assert identity(result("stats", path, *advice)) == identity_of(X)


def test_the_output_says_what_was_recognised_and_skipped(tmp_path):
    text = "Title\n\na;b;c\n" + rows(";", lambda v: european(v, "."), "{};") + "# end\n\n"
    [note] = result("stats", written(tmp_path, text), ranks=2)["data"]["formats"]
    for words in (
        "semicolons",
        "header on line 3",
        "spare delimiters",
        "2 leading lines skipped",
        "1 comment line skipped",
        "1 empty row skipped",
        "decimal commas",
        "thousands separators",
    ):
        assert words in note


def test_latin_1_names_do_not_stop_the_numbers(tmp_path):
    path = written(tmp_path, ("Größe,b,°C\n" + rows()).encode("latin-1"))
    output = result("stats", path, "-o", tmp_path / "out.h5")
    assert identity(output) == identity_of(X)
    assert output["data"]["column_names"][1] == "b"


def test_stacked_files_may_differ_in_dialect_but_not_in_names(tmp_path):
    first = written(tmp_path, "a,b,c\n" + rows(x=X[:2]), "first.csv")
    second = written(tmp_path, "a;b;c\n" + rows(";", european, x=X[2:]), "second.csv")
    assert identity(result("stats", first, second, ranks=3)) == identity_of(X)
    other = written(tmp_path, "a,z,c\n" + rows(x=X[2:]), "other.csv")
    assert "other.csv" in refusal("stats", first, other)


def test_a_line_past_the_limit_is_refused(tmp_path):
    megabyte = gzip.compress(b"1" * 2**20)
    path = written(tmp_path, gzip.compress(b"1,2\n3,4\n") + megabyte * 257)
    assert "line 3: the line is longer than the limit" in refusal("stats", path)
