"""A file that cannot be written at the end costs neither the results nor the next try."""

import json
import resource
import signal

import pytest

from support.archives import files_in
from support.background import ENDLESS, started
from support.program import call, message_in, refusal, result

DATA = "gaussian:rows=300,columns=8,decay=1"


def quota(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    archive = tmp_path_factory.mktemp("unsaved") / "predict.h5"
    call("predict", DATA, "--batch=1..64", "-o", archive)
    return ["plan", archive, "--row-seconds=1e-6", "--latency=1e-6", "--bandwidth=1e9"]


@pytest.mark.sanitized
def test_finished_results_are_printed_though_the_last_commit_fails(tmp_path):
    line = ["run", DATA, "--batch=4", "--steps=20000", "--log-every=1", "--repeats=2"]
    done = call(*line, "-o", tmp_path / "a.h5", "--json", status=1, preexec_fn=quota(200_000))
    assert "last good one is kept" in message_in(done.stderr)
    printed = json.loads(done.stdout)
    assert printed["status"] == "complete"
    assert printed["runs"][0]["loss"] == result(*line)["runs"][0]["loss"]
    assert result("show", tmp_path / "a.h5")["status"] == "running"


def test_so_are_the_results_of_a_stop(tmp_path):
    with started(*ENDLESS, "-o", tmp_path / "a.h5", "--json", ranks=2) as command:
        command.wait_until((tmp_path / "a.h5").exists)  # the next commit is a minute away
        resource.prlimit(command.rank_pids()[0], resource.RLIMIT_FSIZE, (4096, 4096))
        command.signal_ranks(signal.SIGUSR1)
        done = command.finish()
    assert done.returncode == 1 and "cannot write the archive" in message_in(done.stderr)
    assert json.loads(done.stdout)["runs"][0]["outcome"] == "stopped"


@pytest.mark.sanitized
def test_a_job_that_does_not_fit_leaves_no_file_and_the_plan_is_printed(plan, tmp_path):
    done = call(*plan, "--sbatch", tmp_path / "job", status=1, preexec_fn=quota(100))
    assert "cannot write" in message_in(done.stderr) and done.stdout == call(*plan).stdout
    assert files_in(tmp_path) == []
    (tmp_path / "job").write_text("the old one")
    call(*plan, "--sbatch", tmp_path / "job", "--force", status=1, preexec_fn=quota(100))
    assert files_in(tmp_path) == ["job"] and (tmp_path / "job").read_text() == "the old one"


@pytest.mark.sanitized
def test_a_job_goes_through_a_link_or_to_a_pipe_and_keeps_its_permissions(plan, tmp_path):
    (tmp_path / "link").symlink_to("job")
    call(*plan, "--sbatch", tmp_path / "link")
    (tmp_path / "job").chmod(0o750)
    call(*plan, "--sbatch", tmp_path / "link", "--force")
    assert files_in(tmp_path) == ["job", "link"] and (tmp_path / "link").is_symlink()
    assert (tmp_path / "job").stat().st_mode & 0o777 == 0o750
    piped = call(*plan, "--sbatch=/dev/stdout", "--force").stdout
    assert piped == (tmp_path / "job").read_text() + call(*plan).stdout


@pytest.mark.parametrize(
    ("job", "archive"), [("same", "./same"), ("link", "same"), ("same", "link"), ("old", "old")]
)
def test_the_job_and_the_archive_may_not_be_one_file(plan, tmp_path, job, archive):
    (tmp_path / "link").symlink_to("same")
    (tmp_path / "old").write_text("mine")
    line = [*plan, "--sbatch", job, "-o", archive, "--force"]
    assert "also an archive" in refusal(*line, cwd=tmp_path)
    assert files_in(tmp_path) == ["link", "old"] and (tmp_path / "old").read_text() == "mine"
