"""Guards the speed by counting system calls, which a busy machine does not change."""

import collections
import re
import statistics
from pathlib import Path

import pytest

from aggregate.scenes import HERE, INTERPRETERS
from harness.target import asleep, wait_until
from harness.tool import TARGETS
from harness.tracing import traced
from native.shapes import shape
from python.interpreters import ONE_OF_EACH, on, running

pytestmark = pytest.mark.long


def deep_python(start, threads=1, depth=40):
    return asleep(start, "/usr/bin/python3", TARGETS / "bench" / "deep.py", threads, depth)


def calls(*arguments, **options):
    """Counts those from the first look at the target on, less the allocator's."""
    _, trace = traced(*arguments, **options)
    names = re.findall(r"^\d+ +(\w+)\(", trace[trace.index("socketpair("):], re.MULTILINE)
    return collections.Counter(
        name for name in names if name not in ("brk", "mmap", "munmap", "madvise", "write"))


@pytest.mark.parametrize("command, budget", [
    (["/usr/bin/python3", TARGETS / "bench" / "deep.py", 1, 40], 350),
    (["/usr/bin/perl", "-e", r'syswrite STDOUT, "{}\n"; sleep'], 350),
], ids=["python", "perl"])
def test_one_thread(start, command, budget):
    assert calls(asleep(start, *command).pid).total() <= budget


def test_each_further_thread(start):
    few, many = calls(deep_python(start, 2).pid), calls(deep_python(start, 102).pid)
    assert many.total() - few.total() <= 100 * 18
    assert many["openat"] - few["openat"] <= 100 * 3 + 5
    assert "ptrace" not in many


def test_depth_costs_pages_and_not_frames(start):
    shallow, deep = (calls(shape(start, "recursion", depth).pid) for depth in (10, 10_010))
    assert deep.total() - shallow.total() <= 20_000 // 100


def test_mappings_cost_only_the_reading_of_their_list(start):
    few, many = (calls(shape(start, "mappings", count).pid) for count in (10, 10_010))
    assert many.total() - few.total() <= 10_000 // 50


def test_a_further_snapshot_opens_no_file_again(start):
    pid = deep_python(start).pid
    once, twice = calls(pid), calls(pid, pid)
    assert twice["statfs"] == once["statfs"] > 0


def test_only_the_modules_that_are_needed_are_opened(start):
    result, trace = traced("--json", deep_python(start).pid)
    (process,) = result.snapshots
    in_stack = {frame["module"] for frame in process["threads"][0]["frames"] if "module" in frame}
    assert len(re.findall(r"openat\(.*/map_files/", trace)) == len(in_stack)
    assert len(process["modules"]) > 2 * len(in_stack)


def reads_to_find_a_module(python, directory, count, collisions=0):
    # With a random seed, chance would add collisions.
    with running(python, directory, "many_modules.py", count, collisions,
                 PYTHONHASHSEED="1") as target:
        target.report()
        target.wait_blocked()
        result, trace = traced("--json", target.pid)
    assert result.snapshots[0]["threads"][0]["name"] == "found"
    return trace.count("pread64(")


@on(ONE_OF_EACH, lambda python: python.version >= (3,))
def test_a_module_is_found_without_reading_the_others(python, tmp_path):
    reads = [reads_to_find_a_module(python, tmp_path, count) for count in (1, 1000, 40_000)]
    assert max(reads) <= reads[0] + 40
    # Each probe costs up to three. To read all names costs 4,000.
    assert reads_to_find_a_module(python, tmp_path, 40_000, collisions=10) <= reads[0] + 300


def busy(start, language):
    target = start(*INTERPRETERS[language], HERE / f"busy.{language}")
    target.tell()
    target.report()
    return target


@pytest.mark.parametrize("language", INTERPRETERS)
def test_a_sample_holds_its_thread_for_few_calls(start, language):
    _, trace = traced("--samples", 60, busy(start, language).pid, status=None)
    if re.search(r"move_pages.* = -1 (ENOSYS|EPERM)", trace):
        pytest.skip("move_pages() is not available here, so pages are read one by one")
    holds = re.findall(r"PTRACE_INTERRUPT(.*?)PTRACE_DETACH", trace, re.DOTALL)
    assert statistics.median(hold.count("pread64(") for hold in holds[30:]) <= 4
    assert statistics.median(hold.count("openat(") for hold in holds[30:]) == 0


def test_a_large_receiver_is_searched_for_a_method_s_alias_only_once(start):
    target = asleep(start, "node", "-e", """
        const fs = require("fs"), table = new (class Table {})();
        for (let i = 0; i < 1000; i++) table[String(i).padStart(2000, "k")] = i;
        function serve() { fs.writeSync(1, "{}\\n"); fs.readSync(0, Buffer.alloc(1)); }
        serve.call(table);
    """)
    pages_of_keys = 1000 * 2000 // 4096

    def reads(samples):
        return calls("--samples", samples, target.pid, status=None)["pread64"]

    few = reads(2)
    assert few > 2 * pages_of_keys and reads(6) - few < 4 * pages_of_keys


def test_our_own_stops_do_not_make_a_computing_thread_seem_to_sleep(start):
    target = busy(start, "pl")
    wait_until(lambda: int(Path(f"/proc/{target.pid}/schedstat").read_text().split()[0])
               > 40e6 * (int(target.status()["voluntary_ctxt_switches"]) + 1), "it has computed")
    assert calls("--samples", 200, "--rate", 1000, target.pid, status=None)["clock_nanosleep"] < 50


def test_a_core_costs_the_same_whatever_its_size(start):
    small, large = (calls(shape(start, "memory", size).kernel_core()) for size in (1, 512))
    assert large.total() <= small.total() + 5


def test_a_plain_snapshot_loads_no_optional_library_and_writes_no_file(start):
    _, trace = traced(deep_python(start).pid, strace=["-e", "trace=%file"])
    assert "libelf" in trace
    assert not re.search(r"libdw|libdebuginfod|libzstd|liblz4|libjansson|O_WRONLY|O_RDWR", trace)
