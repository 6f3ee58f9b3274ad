"""Event loops and heaps equal Node's own account of them."""

import json
import os
import re
import time
from collections import Counter
from types import SimpleNamespace

import pytest

from harness.schema import VALIDATOR
from harness.target import Target, wait_until
from harness.tool import run, snapshot
from v8.nodes import SCRIPTS, SYSTEM_NODE, builds

OTHERS = [f"other-{major}" for major in (18, 19, 21, 22, 23, 25)]
SCRIPT = SCRIPTS / "loops.js"
REQUESTS = {"FSReqCallback": "fs", "FSReqPromise": "fs", "GetAddrInfoReqWrap": "getaddrinfo",
            "SimpleWriteWrap": "write"}
YOUNG_PAGES = 1 << 20  # by which the estimate of a heap may be off


def now_ms():
    return time.monotonic() * 1000


def start_loops(start, directory, node):
    """The target, and the accounts of its main thread and its worker."""
    os.mkfifo(directory / "fifo")
    target = start(node, "--expose-gc", SCRIPT, directory / "fifo",
                   env=os.environ | {"UV_THREADPOOL_SIZE": "2"})
    worker, main = target.report(), target.report()
    target.wait_all_blocked()
    return target, main, worker


@pytest.fixture(scope="module", params=builds("official", "stripped", "shared", also=OTHERS))
def scene(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("loops")
    target, main, worker = start_loops(
        lambda *command, **options: Target(command, directory, **options), directory, request.param)
    try:
        before = now_ms()
        live = snapshot(target.pid)
        after = now_ms()
        core = snapshot(target.kernel_core())
    finally:
        target.end()
    return SimpleNamespace(main=main, worker=worker, live=live, core=core, before=before,
                           after=after, fifo=str(directory / "fifo"),
                           is_other="other-" in str(request.param))


def loop_of(process, account):
    (loop,) = [loop for loop in process["loops"] if loop["tid"] == account["tid"]]
    return loop


def each_loop(scene):
    return [(loop_of(process, account), account)
            for process in (scene.live, scene.core) for account in (scene.main, scene.worker)]


def select(items, **wanted):
    return [item for item in items if wanted.items() <= item.items()]


def test_handles_equal_the_diagnostic_report(scene):
    assert len(scene.live["loops"]) == len(scene.core["loops"]) == 2
    for loop, account in each_loop(scene):
        # The report has one timer for all of JavaScript's, and V8's own come and go.
        ours = [(handle["type"], handle["keeps_alive"], handle.get("fd"),
                 handle.get("unwritten", 0), handle.get("path"),
                 handle.get("pid") if handle["type"] == "process" else None)
                for handle in loop["handles"] if handle["type"] not in ("timer", "async")]
        nodes = [(handle["type"], handle["is_active"] and handle["is_referenced"], handle.get("fd"),
                  handle.get("writeQueueSize", 0), handle.get("filename"), handle.get("pid"))
                 for handle in account["libuv"] if handle["type"] not in ("timer", "async", "loop")]
        assert ours == nodes and "more_handles" not in loop


def test_a_worker_keeps_the_main_thread_alive(scene):
    for loop, account in each_loop(scene):
        found = [handle["what"] for handle in select(loop["handles"], type="async",
                                                     keeps_alive=True)]
        assert found == (["running Worker"] if account is scene.main else [])


def test_sockets_have_their_addresses(scene):
    server, client, spare, udp = (f"127.0.0.1:{scene.main[key]}"
                                  for key in ("port", "clientPort", "spare", "udp"))
    assert [(handle["local"], handle.get("remote"), "listening" in handle, "accepted" in handle)
            for handle in loop_of(scene.live, scene.main)["handles"] if "local" in handle] == [
        (server, None, True, False), (client, server, False, False), (server, client, False, True),
        (spare, None, True, False), ("socket", None, True, False), (udp, None, False, False)]
    (listener,) = select(loop_of(scene.live, scene.worker)["handles"], listening=True)
    assert listener["local"] == f"127.0.0.1:{scene.worker['port']}"
    assert len(select(loop_of(scene.core, scene.main)["handles"], listening=True)) == 3


def test_a_pipe_that_is_not_read_leads_to_the_child(scene):
    (pipe,) = [handle for handle in loop_of(scene.live, scene.main)["handles"]
               if "unwritten" in handle]
    assert pipe["pid"] == scene.main["child"] and pipe["stall"]["second_look"] == "same"


def line_of(function, script=SCRIPT):
    return script.read_text().partition(f"function {function}()")[0].count("\n") + 1


def test_timers_have_their_callbacks(scene):
    for loop, account in each_loop(scene):
        timers = [timer for timer in select(loop["handles"], type="timer") if "callback" in timer]
        assert Counter((timer["callback"], timer["keeps_alive"], timer.get("interval_ms"))
                       for timer in timers) == (
            {("flush", True, 500000): 1, ("expire", True, None): 3, ("forgotten", False, None): 1}
            if account is scene.main else {("inWorker", True, 400000): 1})
        assert all((timer["file"], timer["line"]) == (str(SCRIPT), line_of(timer["callback"]))
                   for timer in timers)
        assert len(select(loop["handles"], type="timer", keeps_alive=True)) == \
            account["resources"].count("Timeout")


def test_timers_have_their_time_left(scene):
    first, last = scene.main["armed"]
    slack = 20  # for the coarse clock that libuv may use
    for name, length in {"flush": 500000, "expire": 700000, "forgotten": 900000}.items():
        live, core = (select(loop_of(process, scene.main)["handles"], callback=name)[0]["due_ms"]
                      for process in (scene.live, scene.core))
        assert first - scene.after - slack <= live - length <= last - scene.before + slack
        assert first - now_ms() - slack <= core - length <= slack


def test_requests_equal_the_active_resources(scene):
    for loop, account in each_loop(scene):
        assert [request["type"] for request in loop.get("requests", [])
                if request["type"] != "work"] == \
            [REQUESTS[name] for name in account["resources"] if name in REQUESTS]


def test_requests_have_their_operations_and_places_in_the_queue(scene):
    for process in (scene.live, scene.core):
        loop = loop_of(process, scene.main)
        assert [(request["operation"], request.get("path", request.get("fd")), "queued" in request)
                for request in loop["requests"]] == [
            ("write", None, False), ("open", scene.fifo, False), ("open", scene.fifo, False),
            ("stat", str(SCRIPT), True), ("fstat", 1, True), ("getaddrinfo", "localhost", True),
            ("crypto, zlib or addon", None, True)]
        assert (loop["queued"], loop_of(process, scene.worker)["queued"]) == (4, 0)
        (pool,) = select(process["resources"], kind="pool")
        assert (pool["size"], pool["queued"]) == (2, 4)


def test_heaps_equal_the_statistics(scene):
    for loop, account in each_loop(scene):
        if scene.is_other and "heap" not in loop:
            continue
        assert loop["heap"]["limit"] == account["heap"]["heap_size_limit"]
        assert loop["heap"]["used"] == pytest.approx(account["heap"]["used_heap_size"], rel=0.1,
                                                     abs=YOUNG_PAGES)
    for process in (scene.live, scene.core):
        own = loop_of(process, scene.main).get("heap", {})
        assert process["runtimes"][0].get("heap", {}) == \
            {key: own[key] for key in ("used", "limit") if key in own}


def test_the_snapshots_fit_the_schema_and_can_be_read_back(scene):
    for process in (scene.live, scene.core):
        VALIDATOR.validate(process)
        assert snapshot("-", input=json.dumps(process).encode())["loops"] == process["loops"]


def test_text_sums_a_loop_up_and_lists_it_on_request(start, tmp_path):
    target, main, worker = start_loops(start, tmp_path, SYSTEM_NODE)
    text = run(target.pid).stdout
    assert re.search(rf"loop of thread {worker['tid']}: kept alive by .*:{worker['port']} .*"
                     rf"inWorker \(loops.js:{line_of('inWorker')}\)", text)
    assert "--tasks" in text and "forgotten" not in text
    text = run("--tasks", target.pid).stdout
    assert re.search(r"\n  \* 3 timers .*expire", text)
    assert re.search(r"\n    a timer .*forgotten", text)


def test_a_crowd_of_timers_is_cut_short_unless_all_are_asked_for(start):
    target = start(SYSTEM_NODE, "-e", "for (let i = 0; i < 600; i++) setTimeout(function wake() {},"
                                      " 500000 + i); fs.writeSync(1, '{}\\n')")
    target.report()
    target.wait_all_blocked()
    (loop,) = snapshot(target.pid)["loops"]
    assert (len(select(loop["handles"], callback="wake")), loop["more_handles"]) == (512, 88)
    (loop,) = snapshot(target.pid, "--tasks")["loops"]
    assert len(select(loop["handles"], callback="wake")) == 600 and "more_handles" not in loop


def test_timers_that_keep_nothing_alive_do_not_hide_the_one_that_does(start):
    target = start(SYSTEM_NODE, "-e", """
        for (let i = 0; i < 2000; i++) setTimeout(() => {}, 500000 + i).unref();
        setInterval(function flush() {}, 900000);
        fs.writeSync(1, '{}\\n')""")
    target.report()
    target.wait_all_blocked()
    assert "kept alive by an interval of 15 min, flush" in run(target.pid).stdout


def start_with_fifo(start, directory, *command):
    os.mkfifo(directory / "fifo")
    target = start(*command, directory / "fifo", env=os.environ | {"UV_THREADPOOL_SIZE": "2"})
    target.report()
    return target


def test_the_stat_of_a_polling_watcher_is_not_taken_for_work(start, tmp_path):
    target = start_with_fifo(start, tmp_path, SYSTEM_NODE, "-e", """
        for (const _ of [1, 2]) fs.open(process.argv[1], () => {});
        fs.watchFile('.', () => {});
        fs.writeSync(1, '{}\\n')""")
    target.wait_all_blocked()
    (loop,) = snapshot(target.pid)["loops"]
    assert [request["operation"] for request in loop["requests"]] == ["open", "open"]
    assert len(select(loop["handles"], type="fs_poll", keeps_alive=True)) == 1


@pytest.mark.parametrize("node", builds("stripped", also=["shared-20"]))
def test_running_work_is_told_from_queued(start, tmp_path, node):
    target = start_with_fifo(start, tmp_path, node, "-e", """
        fs.open(process.argv[1], () => {});
        for (const _ of [1, 2, 3]) require('crypto').pbkdf2('', '', 2e9, 640, 'sha1', () => {});
        fs.writeSync(1, '{}\\n')""")

    def with_full_pool():
        process = snapshot(target.pid, status=None)
        return select(process.get("resources", []), kind="pool", size=2, queued=2) and process

    (loop,) = wait_until(with_full_pool, "both threads of the pool have work")["loops"]
    assert [(request["type"], "queued" in request) for request in loop["requests"]] == [
        ("fs", False), ("work", False), ("work", True), ("work", True)]


@pytest.mark.parametrize("node", builds("official", also=["shared-24"]))
def test_a_loop_that_turns_while_it_is_read_gives_nothing_false(start, tmp_path, node):
    script = SCRIPTS / "bustle.js"
    target = start_with_fifo(start, tmp_path, node, script)
    lasting = {("open", str(tmp_path / "fifo")), ("flush", line_of("flush", script), 500000)}
    # A request that has finished has neither path nor descriptor.
    passing = {("stat", str(script)), ("access", str(SCRIPTS)), ("fstat", 1),
               ("tick", line_of("tick", script), None)} | {
        (operation, None) for operation in ("stat", "access", "fstat", "connect", "shutdown")}
    seen = set()

    def look():
        process = snapshot(target.pid, status=None)
        assert not select(process.get("findings", []), verdict="starved")
        assert all(pool["size"] == 2 for pool in process.get("resources", []))
        for loop in process.get("loops", []):
            timers = [timer for timer in loop["handles"] if "callback" in timer]
            seen.update((request["operation"], request.get("path", request.get("fd")))
                        for request in loop.get("requests", []))
            seen.update((timer["callback"], timer.get("line"), timer.get("interval_ms"))
                        for timer in timers)
            assert seen <= lasting | passing
            assert all(timer.get("due_ms", 0) <= 500000 for timer in timers)
            assert len(select(timers, callback="flush")) <= 1
            assert len(select(loop["handles"], listening=True)) == 1
            assert not [handle for handle in loop["handles"] if "unwritten" in handle]
        return lasting <= seen

    for _ in range(int(os.environ.get("PYPERLSTACK_CHURN", 10))):
        look()
    wait_until(look, "what lasts has been seen")
