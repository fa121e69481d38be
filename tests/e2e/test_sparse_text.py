"""LIBSVM and MatrixMarket files."""

import pytest

from support.program import refusal, result
from support.texts import identity, identity_of, written

X = [[1.5, 0, 2], [0, 0, 0], [0, -3, 4]]
Y = [1, -1, 2.5]
SVM = "+1 1:1.5 3:2\n-1\n2.5 2:-3 3:4\n"
GENERAL = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    ("text", "y", "options"),
    [
        ("\ufeff" + SVM.replace(" ", "\t").replace("\n", " \r"), Y, []),
        ("3 3 1\n" + SVM, Y, ["--skip-lines", 1]),
        (SVM + "1 1:nan\nNA 1:1\n", Y, ["--missing", "drop-row"]),
        ("1:1.5 3:2\n1:0\n2:-3 3:4\n", None, []),
        (SVM.replace("+1", "1,4"), None, ["--planted"]),
        (GENERAL + "3 3 4\r\n\r\n3 3 4\r\n% late\r\n1 1 1.5D0\r\n1\t3\t2\r\n3 2 -3", None, []),
    ],
)
def test_forms_of_one_matrix_read_alike(tmp_path, text, y, options):
    assert identity(result("stats", written(tmp_path, text), *options)) == identity_of(X, y)


@pytest.mark.parametrize("text", ["1.5 12:30\n2.5 13:05\n", "2024-01-31 12:30,5\n" * 2])
def test_times_of_day_are_not_entries(tmp_path, text):
    assert "a date or a time" in refusal("stats", written(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SVM + "1 2:1 1:2 2:3\n", "line 4: index 2 is given twice"),
        (SVM + "1 2:1 7\n", "line 4: '7' is not of the form"),
        (SVM + "1 -2:1\n", "line 4: '-2:1' is not of the form"),
        (SVM + "1 2:1 3:", "line 4: a value is absent"),
        (SVM + "1 2:1,5\n", "line 4: '1,5' is not a number"),
        (SVM + "1 2:inf\n", "line 4: 'inf' is not a finite"),
        (SVM + "1 2:nan\n", "line 4: 'nan' is a missing value"),
        (SVM + "1,2 2:1\n", "line 4: '1,2' is several labels"),
        (SVM + "2:1 3:1\n", "line 4: the row has no label"),
        (GENERAL + "2 2 2\n1 1 1\n", "truncated"),
        ("```\n" + GENERAL + "1 1 1\n1 1 1\n", "banner"),
        (GENERAL.replace(" ", "\N{NO-BREAK SPACE}") + "1 1 1\n1 1 1\n", "banner"),
        (GENERAL + "2 2 1\n1 1 1\n2 2 1\n", "but 2 follow"),
        (GENERAL + "2 2 1\n0 1 1\n", "line 3: '0 1 1' lies outside"),
        (GENERAL + "2 2 1\n1 1 1 0\n", "line 3: '1 1 1 0' has more numbers"),
        (GENERAL + "2 2\n1 1 1\n", "line 2: expected the numbers"),
        (GENERAL + f"{2**64 + 2} 2 1\n1 1 1\n", "too large"),
        (GENERAL.replace("real", "complex") + "1 1 1\n1 1 1 0\n", "complex"),
        (GENERAL.replace("general", "lower") + "1 1 1\n1 1 1\n", "banner"),
        (GENERAL.replace("general", "symmetric") + "2 3 1\n1 1 1\n", "square"),
        (GENERAL.replace("general", "skew-symmetric") + "2 2 1\n1 1 1\n", "diagonal"),
    ],
)
def test_faults_are_refused_by_place_and_cause(tmp_path, text, words):
    assert words in refusal("stats", written(tmp_path, text))


def with_faults(lines, fault, *numbers):
    return "".join(fault if n in numbers else line for n, line in enumerate(lines, 1))


ENTRIES = [GENERAL, "90000 1 90000\n", *(f"{i + 1} 1 1\n" for i in range(90_000))]


@pytest.mark.parametrize(
    ("lines", "fault"),
    [(["1 1:1\n"] * 90_000, f"1 {2**32 + 1}:1\n"), (ENTRIES, "1 1 x\n")],
    ids=["libsvm", "matrix market"],
)
def test_the_first_fault_is_named_though_another_rank_meets_its_own_sooner(tmp_path, lines, fault):
    path = written(tmp_path, with_faults(lines, fault, 59_000, 60_500))
    assert "line 59000:" in refusal("stats", path, ranks=3)
