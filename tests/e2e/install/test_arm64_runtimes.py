"""Debian's arm64 interpreters, under the same scenes and checks as those of x86-64."""

import inspect
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness.target import wait_until
from harness.tool import TARGETS, functions_of, thread_of
from install.guest import GuestTarget
from install.job import SCRIPTS, check_job
from perl import stacks as perl_stacks
from perl import test_running as perl_running
from perl import test_stacks as perl_scenarios
from perl import test_threads as perl_threads
from php import builds as php_builds
from php import test_stacks as php_stacks
from python import interpreters
from python import test_stacks as python_stacks
from python import test_waits as python_waits
from v8 import nodes, random_stops
from v8 import test_hangs as v8_hangs
from v8 import test_stack as v8_stack

pytestmark = [pytest.mark.matrix, pytest.mark.long]

PYTHONS = {"debian12": (3, 11), "debian13": (3, 13)}
SOURCES = ("live", "kernel")
SAMPLES = 12
# Those in which native frames matter most.
PERL_SCENARIOS = ["sort_sub", "regex_block", "destructor_in_die", "immediate_signal", "xs_calls_xs",
                  "xs_blocks", "everything"]


def checks(module, fixture):
    """Runs a test once for each test of the module that takes just that fixture, as `check`."""
    found = [function for name, function in vars(module).items() if name.startswith("test_")
             and list(inspect.signature(function).parameters) == [fixture]]
    assert found
    return pytest.mark.parametrize("check", found, ids=lambda check: check.__name__[5:])


def python_scene(guest, script, *arguments, options=()):
    with GuestTarget(guest, "python3", *options, interpreters.SCRIPTS / script,
                     *arguments) as target:
        account = interpreters.account_of(target)
        snapshots = {}
        for source in SOURCES:
            interpreters.settle(target)
            snapshots[source] = guest.snapshot(target.operand(source))
    python = interpreters.Python(guest.release, Path("python3"), PYTHONS[guest.release])
    return interpreters.Scene(python, account, snapshots)


@pytest.fixture(scope="module")
def stacks_scene(guest):
    return python_scene(guest, "stacks.py", "/tests/bridge.so")


@pytest.fixture(scope="module")
def waits_scene(latest):
    return python_scene(latest, "waits.py")


@checks(python_stacks, "scene")
def test_python_stacks(stacks_scene, check):
    check(stacks_scene)


@checks(python_waits, "scene")
def test_python_waits(waits_scene, check):
    check(waits_scene)


def test_python_with_perf_trampolines(latest):
    with GuestTarget(latest, "python3", "-X", "perf", SCRIPTS / "job.py") as target:
        account = target.report()
        target.wait_blocked()
        (thread,) = latest.snapshot(target.pid)["threads"]
    assert [[name, line] for name, _, line in interpreters.python_stack(thread)] == account
    assert functions_of(thread).count("[python perf trampoline]") == len(account)


def start_perl(guest, script, *arguments):
    scripts = TARGETS / "perl"
    return GuestTarget(guest, "env", f"CALLBACKS=/tests/callbacks-{guest.release}.so", "perl",
                       f"-I{scripts}", scripts / script, *arguments)


def test_perl_scenarios(guest):
    with start_perl(guest, "scenarios.pl", *PERL_SCENARIOS) as target:
        for name in PERL_SCENARIOS:
            report = perl_stacks.reports(target, 1)[name]
            perl_scenarios.check(name, report, guest.snapshot(target.pid))
            if name != PERL_SCENARIOS[-1]:
                target.tell()
        perl_scenarios.check(name, report, guest.snapshot(target.operand("kernel")))


def test_perl_threads(latest):
    with start_perl(latest, "threads.pl") as target:
        found = perl_stacks.reports(target, len(perl_threads.WAITS))
        for source in SOURCES:
            process = latest.snapshot(target.operand(source))
            perl_threads.check_stacks(process, found)
            perl_threads.check_waits(process, found)


def test_running_perl(latest):
    with start_perl(latest, "busy.pl") as target:
        target.report()
        caught_in = set()

        def has_moved():
            snapshots = latest.run("--json", *[target.pid] * SAMPLES).snapshots
            caught_in.update(perl_running.check(process["threads"][0]) for process in snapshots)
            return len(caught_in) > 1

        wait_until(has_moved, "it is caught in several subs")


@pytest.fixture(scope="module")
def chain(guest):
    with GuestTarget(guest, "env", "ADDON=/tests/addon.node", "node", "--allow-natives-syntax",
                     nodes.SCRIPTS / "chain.mjs", "worker") as target:
        worker, main = target.report(), target.report()
        target.report()
        target.wait_blocked(target.pid, worker["tid"])
        process = guest.snapshot(target.pid)
        text = guest.run("--color=never", f"{target.pid}/{target.pid}").stdout
        main_account = nodes.account_of(target)
        worker_account = nodes.expected(target.report()["callers"])
    return SimpleNamespace(
        process=process, text=text, tiers=main["tiers"],
        main=thread_of(process, target.pid), main_account=main_account,
        worker=thread_of(process, worker["tid"]), worker_account=worker_account,
    )


@checks(v8_stack, "chain")
def test_node_stack(chain, check):
    check(chain)


def test_node_core(guest):
    with GuestTarget(guest, "node", SCRIPTS / "job.js") as target:
        account = target.report()
        target.wait_blocked()
        check_job(guest.snapshot(target.operand("kernel")), "js", account)


@pytest.fixture(scope="module")
def node_waits(latest):
    with GuestTarget(latest, "node", v8_hangs.HANGS, *v8_hangs.WAITS) as target:
        reports = [target.report() for _ in v8_hangs.WAITS]

        def arrived():
            target.wait_blocked(*(report["tid"] for report in reports))
            process = latest.snapshot(target.pid, status=None)
            threads = {report["name"]: thread_of(process, report["tid"]) for report in reports}
            return all({"epoll_pwait", "Atomics.wait"} & set(functions_of(thread))
                       for thread in threads.values()) \
                and SimpleNamespace(process=process, **threads)

        return wait_until(arrived, "all threads wait")


@checks(v8_hangs, "waits")
def test_node_waits(node_waits, check):
    check(node_waits)


def test_node_shows_a_catastrophic_pattern(latest):
    with GuestTarget(latest, "node", v8_hangs.HANGS, "regexCompiled") as target:
        target.report()

        def patterns():
            (thread,) = latest.snapshot(f"{target.pid}/{target.pid}", status=None)["threads"]
            return [frame["detail"] for frame in nodes.script_frames(thread) if "detail" in frame]

        assert wait_until(patterns, "the pattern shows") == ["/^(a|a?)+é$/"]


def test_running_node(latest):
    tally = random_stops.Tally()
    with GuestTarget(latest, "node", nodes.SCRIPTS / "busy.js", 1) as target:
        target.report()

        def most_are_complete():
            for _ in range(SAMPLES):
                result = latest.run("--json", f"{target.pid}/{target.pid}", status=None)
                tally.add(result, thread_of(result.snapshots[0], target.pid))
            assert tally.wrong == []
            return tally.complete > len(tally.flagged)

        wait_until(most_are_complete, "most stacks are complete")


def test_php_stacks(latest):
    with GuestTarget(latest, "php8.4", "-n", php_builds.SCRIPTS / "stacks.php") as target:
        for number, account in enumerate(php_stacks.each_pause(target)):
            if number % 3 == 0:
                php_stacks.check(latest.snapshot(target.pid), account)
        php_stacks.check(latest.snapshot(target.operand("kernel")), account)


def test_ruby_is_refused_by_name(latest):
    with GuestTarget(latest, "ruby", "--disable-gems", SCRIPTS / "job.rb") as target:
        target.report()
        target.wait_blocked()
        process = latest.snapshot(target.pid, status=1)
    assert [warning["message"] for warning in process["warnings"]] == \
        ["no ruby frames: Ruby is read only on x86-64"]
    assert "__libc_start_main" in functions_of(thread_of(process, target.pid))
