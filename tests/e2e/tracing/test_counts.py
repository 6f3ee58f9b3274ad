"""The counts, against the targets' own and against strace's."""

import re
import subprocess
from collections import Counter

import pytest

from harness.runtimes import matrix_parameter
from harness.tool import PATIENCE, environment, run
from harness.tracer import calls_of, events, total, attached, valid
from perl.builds import SYSTEM_PERL
from python.interpreters import LATEST, STRIPPED
from tracing.scenes import PYTHON, SCRIPTS, python, run_traced, scene, scenes
from v8.nodes import MAJORS, SYSTEM_NODE, installed

SYSTEM = [pytest.param((program, SCRIPTS / f"counted.{suffix}"), id=suffix)
          for program, suffix in [(PYTHON, "py"), (SYSTEM_PERL, "pl"), (SYSTEM_NODE, "js")]]
OTHERS = [
    *(matrix_parameter((each.program, SCRIPTS / "counted.py"), each.name)
      for each in [*LATEST, *STRIPPED[:2]]),
    *(matrix_parameter((installed(f"stripped-{major}"), SCRIPTS / "counted.js"), f"node-{major}")
      for major in MAJORS),
]


def places(calls):
    counted = Counter()
    for each in calls:
        counted[each["at"]["function"].split("::")[-1], each["at"]["line"]] += each["count"]
    return counted


@pytest.mark.parametrize("command", SYSTEM + OTHERS)
def test_calls_are_counted_by_the_line_that_makes_them(start, command):
    target = start(*command)
    target.report()
    with attached(target, "--json") as tracer:
        target.tell()
        lines = target.report()
        result = tracer.result(status=None if command[1].suffix == ".js" else 0)
    (process,) = result.snapshots
    failures = calls_of(process, "openat", "ENOENT", "no-such-file")
    writes = calls_of(process, "write", about="/dev/null")
    assert places(failures) == {("fail", lines["fail"]): 37}
    assert places(writes) == {("fill", lines["fill"]): 150}
    assert total(writes, "bytes") == 150 * len("secret-data")
    assert not any("truncated" in each for each in failures + writes)
    assert events(process, "ended") == {"exit 0": 1}
    leaks = "secret-data" in result.stdout
    assert not leaks


def count_with_strace(directory, command):
    report = directory / "strace.txt"
    subprocess.run(["strace", "-f", "-c", "-U", "name,calls,errors", "-o", report, *command],
                   input=b"\n", capture_output=True, cwd=directory, env=environment(),
                   timeout=PATIENCE, check=True)
    rows = re.findall(r"(?m)^(\w+) +(\d+) *(\d*)$", report.read_text())
    return {name: (int(calls), int(errors or 0)) for name, calls, errors in rows if name != "total"}


# Threads meet, collectors map memory and event loops turn as chance has it.
BY_CHANCE = {"futex", "mmap", "munmap", "mprotect", "madvise", "brk", "mremap", "sched_yield",
             "epoll_wait", "epoll_pwait", "getpid", "rt_sigprocmask", "exit", "exit_group"}
# Whether V8 maps its builtins a second time depends on the addresses that it has got.
ALSO_IN_NODE = {"read", "write", "openat", "close", "getrandom", "prctl", "rseq", "set_robust_list",
                "fstat", "newfstatat"}


@pytest.mark.parametrize("command", SYSTEM)
def test_a_whole_program_counts_as_under_strace(tmp_path, command):
    theirs = count_with_strace(tmp_path, command)
    (process,) = run_traced(tmp_path, "--trace", "--run", *command, input=b"\n")
    ours = {each["syscall"]: (each["count"], each["errors"])
            for each in process["trace"]["syscalls"]}
    varying = {".pl": {"exit_group", "brk"}, ".py": BY_CHANCE, ".js": BY_CHANCE | ALSO_IN_NODE}
    compared = (ours.keys() | theirs.keys()) - varying[command[1].suffix]
    assert len(compared) > 15
    assert {name: ours.get(name) for name in compared} == {
        name: theirs.get(name) for name in compared}
    assert total(calls_of(process, "openat", "ENOENT", "no-such-file")) == 37
    assert total(process["calls"]) == total(process["trace"]["syscalls"])


@pytest.mark.parametrize("options, failures, lines", [([], 4 * 70, 1), (["--tree"], 5 * 70, 71)])
def test_threads_are_followed_and_children_on_request(start, options, failures, lines):
    target = scene(start, "churn", 70)
    with attached(target, "--json", "--failed", *options, calls="file") as tracer:
        target.tell()
        processes = tracer.result().snapshots
    assert len(processes) == lines
    assert sum(total(process["calls"]) for process in processes) == failures
    assert processes[0]["trace"]["forks"] == 70
    assert all(events(child, "ended") == {"exit 1": 1} for child in processes[1:])


def test_beyond_some_hundred_children_count_with_their_parent(start):
    target = scene(start, "churn", 300)
    with attached(target, "--json", "--failed", "--tree", calls="file") as tracer:
        target.tell()
        processes = tracer.result().snapshots
    assert len(processes) == 256
    assert sum(process["trace"]["processes"] for process in processes) == 301
    assert sum(total(process["calls"]) for process in processes) == 5 * 300


def test_children_that_are_there_already_are_traced(start):
    target = python(start, "child = subprocess.Popen(['cat', '-', 'no-such-file'], "
                           "stderr=subprocess.DEVNULL)\n"
                           "print(child.pid, flush=True); child.wait()")
    target.tell()
    child = target.report()
    with attached(target, "--json", "--tree", tids=[target.pid, child]) as tracer:
        target.process.stdin.close()
        _, cat = valid(tracer.result())
    assert cat["pid"] == child
    assert total(calls_of(cat, "openat", "ENOENT", "no-such-file")) == 1


def test_one_thread_can_be_chosen(start):
    target = scene(start, "under_way", "receive")
    first, second = target.tids()
    with attached(target, "--json", tids=[first], operand=f"{first}/{first}") as tracer:
        assert target.status(second)["TracerPid"] == "0"
        target.tell()
        target.report()
        (process,) = tracer.interrupt().snapshots
    assert total(calls_of(process, "recvfrom"), "bytes") == 4
    assert not calls_of(process, "read")


MIXED = """
os.stat('/'); os.getppid()
try: os.stat('no-such-file')
except OSError: pass
select.select([], [], [], 0.3)
socket.socket().close()
os.write(2, b'')
os._exit(0)"""


@pytest.mark.parametrize("calls, options, expected", [
    ("file", [], {"newfstatat", "newfstatat ENOENT"}),
    ("net", [], {"socket", "getsockname"}),
    ("io", [], {"read", "write", "close"}),
    ("wait,process", [], {"pselect6", "exit_group"}),
    ("getppid,write", [], {"getppid", "write"}),
    ("", ["--failed"], {"newfstatat ENOENT"}),
    ("wait", ["--slower", "299"], {"pselect6"}),
    ("wait", ["--slower", "1000000"], set()),
])
def test_filters(start, calls, options, expected):
    target = python(start, MIXED)
    with attached(target, "--json", *options, calls=calls) as tracer:
        target.tell()
        (process,) = valid(tracer.result())
    found = {f"{each['syscall']} {each.get('error', '')}".strip() for each in process["calls"]}
    assert found - {"getsockname"} == expected - {"getsockname"}


def test_time_on_the_cpu_is_told_from_time_blocked(start):
    target = python(start, """
select.select([], [], [], 0.2)
began = time.thread_time()
os.getrandom(20_000_000)
print(int((time.thread_time() - began) * 1e6), flush=True)""")
    with attached(target, "--json") as tracer:
        target.tell()
        own_cpu_us = target.report()
        (process,) = tracer.result().snapshots
    (sleep,), (work,) = calls_of(process, "pselect6"), calls_of(process, "getrandom")
    assert sleep["time_us"] >= 199_000 and sleep["cpu_us"] < sleep["time_us"] / 4
    assert own_cpu_us / 2 < work["cpu_us"] <= min(own_cpu_us, work["time_us"])


def test_sizes_fall_in_powers_of_two(start):
    sizes = [0, 1, 2, 3, 4, 1023, 1024, 1024]
    target = python(start, f"sink = os.open('/dev/null', os.O_WRONLY)\n"
                           f"for size in {sizes}: os.write(sink, bytes(size))")
    with attached(target, "--json", calls="write") as tracer:
        target.tell()
        saved = tracer.result()
    ((summary,),) = [process["trace"]["syscalls"] for process in saved.snapshots]
    assert {each["from"]: each["count"] for each in summary["sizes"]} == {
        0: 1, 1: 1, 2: 2, 4: 1, 512: 1, 1024: 2}
    assert total(summary["latencies_us"]) == len(sizes)
    text = run("-", input=saved.stdout.encode()).stdout
    assert """\
write, bytes
           value  ------------- Distribution ------------- count
               0 |@@@@@                                    1
               1 |@@@@@                                    1
               2 |@@@@@@@@@@                               2
               4 |@@@@@                                    1
               8 |                                         0
""" in text
    assert text.endswith("""\
            1024 |@@@@@@@@@@                               2
            2048 |                                         0
""")


def test_files_and_connections_are_named(start):
    target = python(start, """
directory = os.open('.', os.O_RDONLY)
os.close(os.open('made', os.O_CREAT, dir_fd=directory))
server = socket.create_server(('127.0.0.1', 0))
for _ in range(3):
    client = socket.create_connection(server.getsockname())
    client.send(b'secret-data')
    server.accept()[0].recv(99)
print(server.getsockname()[1], flush=True)""")
    with attached(target, "--json") as tracer:
        target.tell()
        address = f"127.0.0.1:{target.report()}"
        result = tracer.result()
    (process,) = valid(result)
    assert events(process, "opened")[f"{start.directory}/made"] == 1
    assert total(calls_of(process, "close", about=f"{start.directory}/made")) == 1
    assert events(process, "accepted") == {"127.0.0.1": 3}
    assert events(process, "connected") == {address: 3}
    assert total(calls_of(process, "sendto", about=address), "bytes") == 33
    leaks = "secret-data" in str([process["calls"], process["trace"]])
    assert not leaks


def test_a_connection_that_is_refused_later_has_failed(start):
    target = python(start, """
closed = socket.socket()
closed.bind(('127.0.0.1', 0))
for _ in range(5):
    try: socket.create_connection(closed.getsockname(), timeout=100)
    except ConnectionRefusedError: pass
print(closed.getsockname()[1], flush=True)""")
    with attached(target, "--json", "--failed", calls="net") as tracer:
        target.tell()
        address = f"127.0.0.1:{target.report()}"
        saved = tracer.result()
    (process,) = valid(saved)
    assert (events(process, "connected"), events(process, "not_connected")) == ({}, {address: 5})
    first = run("--brief", "-", input=saved.stdout.encode()).stdout.split("\n\n")[-1]
    assert re.match(rf"5 getsockopt SO_ERROR=ECONNREFUSED {address}, <module> \(<string>:7\) "
                    r"in create_connection \(socket\.py:\d+\)  ", first)


def test_the_commonest_of_many_paths_is_kept(start):
    target = scene(start, "many", 2000)
    with attached(target, "--json", calls="access") as tracer:
        target.tell()
        target.report()
        ((calls,),) = [process["calls"] for process in tracer.interrupt().snapshots]
    assert (calls["count"], len(calls["objects"])) == (2000, 8)
    assert (calls["objects"][0], calls["object_counts"][0]) == ("no-such-file-0", 1000)


def test_odd_calls_and_paths_stay_text(tmp_path):
    (process,) = run_traced(tmp_path, "--trace", "--run", scenes(), "odd_calls")
    assert total(calls_of(process, "syscall_1000", "ENOSYS")) == 1
    assert calls_of(process, "i386_20") and not calls_of(process, "writev")
    assert calls_of(process, "openat", "ENOENT", "new\nline\033[31m\\xff")
    assert calls_of(process, "openat", "ENAMETOOLONG", "x" * 508 + "...")
    assert [each["objects"] for each in calls_of(process, "openat", "EFAULT")] == [[]]
    for form in ([], ["--each"], ["--format", "folded"]):
        assert "\033" not in run("--trace", *form, "--run", scenes(), "odd_calls").stderr


def test_a_library_that_is_loaded_meanwhile_is_read(start):
    target = python(start, "import sqlite3; sqlite3.connect('db').execute('create table t(a)')")
    with attached(target, "--json", calls="pwrite64") as tracer:
        target.tell()
        (process,) = tracer.result().snapshots
    assert process["calls"]
    for calls in process["calls"]:
        assert "sqlite3_step" in [frame.get("function") for frame in calls["frames"]]
        assert calls["at"] == {"function": "<module>", "file": "<string>", "line": 3}
