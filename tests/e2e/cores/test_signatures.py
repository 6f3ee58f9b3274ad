"""A signature is the same for one fault and differs between faults; --group counts them."""

import os
import pty
import re
import select
import subprocess

import pytest

from cores.dying import die, native_program, needs_kernel_cores
from harness.schema import VALIDATOR
from harness.target import wait_until
from harness.terminal import read_to_end
from harness.tool import PROGRAM, run, snapshot

pytestmark = needs_kernel_cores

WAYS = ["check_balance", "check_free", "release_twice", "overrun_block", "smash_stack", "give_up",
        "parse_row", "throw_plain", "read_null", "write_wild", "divide", "parse_value"]


def signature(start, *command):
    return die(start, *command).death()["signature"]


@pytest.mark.parametrize("way", ["check_balance", "release_twice", "parse_row", "read_null",
                                 "parse_value"])
def test_same_across_threads_depths_and_rebuilds(start, way):
    found = {signature(start, native_program(), way, option) for option in ("0", "thread", "37")}
    found |= {signature(start, native_program(*flags), way)
              for flags in [("-static",), ("-O2", "-g")]}
    assert len(found) == 1


def test_same_without_names_wherever_it_is_loaded(start):
    stripped = native_program("-s")
    first, again, other = (signature(start, stripped, way)
                           for way in ("read_null", "read_null", "write_wild"))
    assert first == again != other
    assert re.match(r"fault SIGSEGV: deaths\+0x\w+", first)


def test_differs_between_faults(start):
    assert len({signature(start, native_program(), way) for way in WAYS}) == len(WAYS)


def test_differs_between_lambdas_that_were_inlined_into_a_thread(start):
    program = native_program("-O2", "-g")
    assert signature(start, program, "first_lambda") != signature(start, program, "second_lambda")


@pytest.fixture
def cores(start):
    """Three of one fault and one of another, an hour apart; the latest comes second."""
    paths = []
    for way, hour in [("read_null", 1), ("read_null", 4), ("check_balance", 2), ("read_null", 3)]:
        paths.append(die(start, native_program(), way).core)
        os.utime(paths[-1], (hour * 3600,) * 2)
    return paths


def test_table(cores):
    rows = [line.split() for line in run("--group", "--brief", *cores).stdout.split("\n")]
    table = rows[rows.index(["cores", "first", "last", "signature"]) + 1:]
    assert table[0] == ["3", "1970-01-01T01:00:00Z", "1970-01-01T04:00:00Z",
                        *"fault SIGSEGV: read_null < serve".split()]
    assert f"{cores[1]}:" in table[1]
    assert table[2][:4] == ["1", "1970-01-01T02:00:00Z", "1970-01-01T02:00:00Z", "assertion:"]


def test_table_from_cores_of_any_form(cores, tmp_path):
    (groups,) = run("--group", "--json", *cores).snapshots
    VALIDATOR.validate(groups)
    assert [(each["count"], each["core_file"]) for each in groups["signatures"]] == \
        [(3, str(cores[1])), (1, str(cores[2]))]
    for options in (["--json"], ["--json", "--group"]):
        saved = run(*options, *cores).stdout.encode()
        assert snapshot("-", "--group", input=saved)["signatures"] == groups["signatures"]

    small = [tmp_path / f"small.{number}" for number in range(len(cores))]
    for core, path in zip(cores, small):
        run("--save-core", path, core)
    subprocess.run(["gzip", "--keep", *cores], check=True)
    for others in (small, [f"{core}.gz" for core in cores]):
        (again,) = run("--group", "--json", *others).snapshots
        assert [each | {"core_file": ""} for each in again["signatures"]] == \
            [each | {"core_file": ""} for each in groups["signatures"]]


def test_progress_bar(cores, start):
    """The pipe keeps the run going until the bar is due."""
    ours, theirs = pty.openpty()
    tool = start(PROGRAM, "--group", "-o", os.devnull, "-", *cores, stderr=theirs)
    os.close(theirs)
    tool.process.stdin.write(cores[0].read_bytes())
    wait_until(lambda: (tool.process.stdin.write(bytes(4096)) and
                        select.select([ours], [], [], 0)[0]),
               "it has run for long enough")
    tool.process.stdin.close()
    assert tool.process.wait() == 0
    assert re.search(rb"\[#+ +\] [1-4] of 5 files.*\r\033\[K$", read_to_end(ours))
