"""The command line: what it takes, what it refuses, and the help that is made from its table."""

import json
import os
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest

from support.program import BUILD, PROGRAM, ROOT, call, command_line, refusal, result

TINY = "gaussian:rows=30,columns=3"
COMMANDS = ["stats", "run", "predict", "sweep", "scale", "plan", "show"]


def options_in_help(command):
    return set(re.findall(r"^  (?:-o, )?(--[a-z-]+)", call(command, "--help").stdout, re.M))


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("line", "must_say"),
    [
        ("", "critbatch --help"),
        ("swep DATA", "Did you mean sweep?"),
        ("--json stats DATA", "The first word must be one of stats, run"),
        ("run", "no DATA"),
        ("plan", "no ARCHIVE"),
        ("show a.h5 b.h5", "one archive"),
        ("run DATA --bacth 4", "Did you mean --batch?"),
        ("run DATA --batch-size=4", "Did you mean --batch?"),
        ("run DATA -batch 4", "Did you mean --batch?"),
        ("run DATA --centre", "Did you mean --center?"),
        ("run DATA --log_every 4", "Did you mean --log-every?"),
        ("run DATA --verbose", "critbatch run --help"),
        ("run DATA --momentum 0.9", "--method momentum:beta=0.9"),
        ("run DATA --optimizer adam", "--method NAME"),
        ("run DATA --lr=0.1", "--alpha"),
        ("sweep DATA --alpha 1", "sweep does not take --alpha, which is an option of run and pre"),
        ("scale DATA --target 0.1", "scale does not take --target"),
        ("show a.h5 -o b.h5", "show does not take -o"),
        ("run DATA --batch", "--batch needs a value"),
        ("run DATA -o --force", "--output needs a value"),
        ("run DATA -o ''", "--output needs a value"),
        ("run DATA --center=no", "takes none"),
        ("run DATA --batch 0", "from 1 to 1,073,741,824"),
        ("run DATA --batch -4", "'-4'"),
        ("run DATA --batch 1.5", "whole number"),
        ("run DATA --batch 0x10", "'0x10'"),
        ("run DATA --batch 4k", "'4k'"),
        ("run DATA --batch 1,,2", "empty"),
        ("run DATA --batch 1..", "'1..'"),
        ("run DATA --batch 1...8", "'1...8'"),
        ("run DATA --batch 1-8", "1..1024"),
        ("run DATA --batch 8..1", "write 1..8"),
        ("run DATA --batch 1..1e30", "'1e30'"),
        pytest.param(
            f"run DATA --batch {','.join(map(str, range(1, 1002)))}", "at most 1000", id="long"
        ),
        ("run DATA --steps 0", "--steps"),
        ("run DATA --steps 99999999999999999999", "--steps"),
        ("run DATA --seed 9223372036854775808", "2^63 - 1"),
        ("run DATA --repeats 1e9", "10,000,000"),
        ("run DATA --alpha 0", "positive"),
        ("run DATA --alpha nan", "'nan'"),
        ("run DATA --alpha 1e999", "'1e999'"),
        ("run DATA --alpha safe,fast", "'fast'"),
        ("run DATA --alpha best", "needs a --target"),
        ("run DATA --target 1", "between 0 and 1"),
        ("run DATA --target 5%", "between 0 and 1"),
        ("run DATA --target 0.1,0.01", "one target"),
        ("predict DATA --alpha 1 --target 0.1,0.01", "one target"),
        ("run DATA --sampling row", "iid, stratified, row-norm"),
        ("run DATA --divide 0", "above 0"),
        ("run DATA --divide inf", "'inf'"),
        ("run DATA --time-limit 30", "write 30s, 30m or 30h"),
        ("run DATA --time-limit 04:00", "04:00:00"),
        ("run DATA --time-limit 1:75:00", "'1:75:00'"),
        ("run DATA --time-limit -1s", "'-1s'"),
        ("run DATA --tag label", "KEY=VALUE"),
        ("run DATA --tag =x", "KEY=VALUE"),
        ("run --tag 'a=!#:+' DATA", "may contain"),
        ("run DATA --resume", "add -o"),
        ("run DATA -o a.h5 --resume --force", "one of them"),
        ("plan a.h5 --min-efficiency 50", "from 0 to 1"),
        ("plan a.h5 --deadline 0s", "above 0"),
    ],
)
def test_a_bad_line_is_refused_with_its_cause(line, must_say, tmp_path):
    assert must_say in refusal(*shlex.split(line.replace("DATA", TINY)), cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.sanitized
def test_every_rank_leaves_with_status_2_and_one_speaks():
    line = command_line("run", TINY, "--batch", 0, ranks=3)
    line[2:2] = ["sh", "-c", '"$@"; echo $?', "sh"]
    done = subprocess.run(line, capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["2", "2", "2"]
    assert done.stderr.count("critbatch: error:") == 1


def test_under_a_launcher_help_and_a_missing_archive_are_told_once():
    assert call("--help", ranks=3).stdout == call("--help").stdout
    assert "No such file" in refusal("show", "absent.h5", ranks=3)


@pytest.mark.sanitized
def test_values_are_read_as_people_mean_them():
    options = result(
        *("run", "--batch", "010, 3..13,6,1e2", TINY, "--alpha=1e-2,safe,0.010", "--steps", 7),
        *("--steps", "2e0", "--seed", 2**63 - 1, "--time-limit", "1-02:03:04"),
        *("--checkpoint-every", "1.5m", "--tag", "a=b=c", "--tag", "empty="),
    )["options"]
    assert options["batch"] == [10, 3, 6, 12, 100]
    assert options["alpha"] == ["0.01", "safe"]
    assert (options["steps"], options["seed"]) == (2, 2**63 - 1)
    assert (options["time_limit"], options["checkpoint_every"]) == (93784, 90)


@pytest.mark.parametrize(
    ("line", "steps", "target"),
    [
        ("run", 1000, None),
        ("run --target 0.5", 10**6, [0.5]),
        ("predict --alpha safe", 10**6, [0.01]),
        ("predict --alpha safe --steps 9", 9, None),
        ("predict --alpha safe --target 0.5", 10**6, [0.5]),
        ("predict", None, [0.01]),
        ("sweep", 10**6, [0.01]),
    ],
)
def test_defaults_follow_the_command(line, steps, target):
    options = result(*line.split(), TINY, "--batch", 2)["options"]
    assert (options["steps"], options["target"]) == (steps, target)
    assert (options["metric"], options["sampling"]) == ("loss", "iid")


@pytest.mark.sanitized
def test_predict_takes_the_line_of_a_run_and_says_what_it_passes_over():
    done = call("predict", TINY, "--batch", 2, "--alpha", "safe", "--repeats", 4)
    assert "--repeats has no effect on predict" in done.stderr


@pytest.mark.sanitized
def test_the_recorded_command_line_gives_a_shell_the_same_words(tmp_path):
    name = "-it's $(a) `b` *.npy"
    np.save(tmp_path / name, np.eye(3))
    tags = ["a=é \"\\ '", os.fsdecode(b"b=\xe9\n\x1b'\\1"), "c=!# ~"]
    words = ["stats", "--json", *(f"--tag={tag}" for tag in tags), "--", name]
    output = json.loads(call(*words, cwd=tmp_path).stdout)
    assert output["tags"]["c"] == "!# ~"
    assert output["options"]["directory"] == str(tmp_path.resolve())
    script = "critbatch() { printf '%s\\0' \"$@\"; }; " + output["options"]["command_line"]
    echoed = subprocess.run(["bash", "-c", script], capture_output=True, check=True, cwd=tmp_path)
    assert [os.fsdecode(word) for word in echoed.stdout.split(b"\0")[:-1]] == words


@pytest.mark.sanitized
@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_the_page_and_its_examples_parse(command, tmp_path):
    text = call(command, "--bogus", "-h").stdout
    assert text == call("help", command).stdout
    assert max(map(len, text.splitlines())) <= 100
    examples = re.findall(rf"^  [^#]*?critbatch ({command} .*)", text, re.M)
    assert len(examples) == 2
    for example in examples:
        absent = re.sub(r"gaussian:\S+", "absent.npy", example)
        assert re.search("No such file|--groups|--ranks", refusal(*absent.split(), cwd=tmp_path))


def test_version():
    assert re.fullmatch(r"critbatch \d+\.\d+\.\d+\n", call("--version").stdout)


def test_the_man_page_and_the_manual_have_every_option():
    page = BUILD / "share" / "man" / "man1" / "critbatch.1"
    in_page = page.read_text().replace("\\&", "").replace("\\-", "-")
    in_manual = (ROOT / "docs" / "commands.md").read_text()
    for option in set().union(*map(options_in_help, COMMANDS)):
        assert f"\\fB{option}" in in_page
        assert option in in_manual
    if shutil.which("groff"):
        typeset = subprocess.run(["groff", "-man", "-ww", "-z", page], capture_output=True)
        assert (typeset.returncode, typeset.stderr) == (0, b"")


def completions(*words):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _critbatch'
    file = BUILD / "share" / "bash-completion" / "completions" / "critbatch"
    line = ["bash", "-uc", script + '; echo "${COMPREPLY[@]}"', file, PROGRAM.name, *words]
    return subprocess.run(line, capture_output=True, text=True, check=True).stdout.split()


def test_completion():
    assert completions("s") == ["stats", "sweep", "scale", "study", "show"]
    assert completions("run", "--sampling", "") == ["iid", "stratified", "row-norm", "shuffle"]
    assert completions("run", "--metric", "=", "e") == ["error"]
    assert completions("run", "--steps", "") == []
    for command in COMMANDS:
        assert set(completions(command, "--")) == options_in_help(command) | {"--help"}
