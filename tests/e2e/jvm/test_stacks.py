"""Resting threads of every release against their Throwables and jstack, live and from cores."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness.privileges import needs_namespaces
from harness.schema import VALIDATOR
from harness.target import Target, wait_until
from harness.tool import PATIENCE, frames_of, functions_of, in_order, run, snapshot
from jvm.jdks import (JDK_8, JDK_21, JDK_25, JDKS, MODEST, PREDICTABLE, SOURCES, SYSTEM, backtrace,
                      bridge, on, parameters)
from jvm.random_stops import stop

pytestmark = pytest.mark.long

RESTING = r"Unsafe\.park|readBytes|EPoll.*ait$|Object\.wait|Nest\.enter"


def nest(jdk, *options):
    return jdk.with_options("nest", *PREDICTABLE, bridge(), *options)


def by_name(process):
    return {thread["name"]: thread for thread in process["threads"] if frames_of(thread, "java")}


def await_rest(pid, names):
    def rests():
        threads = by_name(snapshot(pid, "--no-follow", status=None))
        return all(name in threads and threads[name]["state"] == "sleeping" and
                   re.search(RESTING, functions_of(threads[name], "java")[0]) for name in names)

    wait_until(rests, "the threads rest")


def settled(target, pid=None, others=("selector", "stub", "Finalizer")):
    """Its account, once each thread that gave one has gone on to park, and main to read."""
    account = target.report()
    await_rest(pid or target.pid, {*account, "main", *others})
    return account


def assert_equal_to_account(process, account):
    threads = by_name(process)
    for name, frames in account.items():
        assert backtrace(threads[name])[-len(frames):] == frames, name
        assert backtrace(threads[name])[-len(frames) - 1][0] == "Account.parkForEver"
        assert "truncated" not in threads[name]
        assert not any(frame.keys() & {"unplaced", "approximate"}
                       for frame in threads[name]["frames"]), threads[name]


@pytest.fixture(scope="module", params=parameters(JDKS))
def scene(request, tmp_path_factory):
    jdk = request.param
    with nest(jdk).running(tmp_path_factory.mktemp("jvm"), "Nest") as target:
        account = settled(target)
        yield jdk, target, account, snapshot(target.pid, "--frames", "all")


def test_frames_equal_those_of_a_throwable(scene):
    jdk, _, account, process = scene
    (runtime,) = process["runtimes"]
    assert runtime["name"] == "jvm" and re.match(rf"(1\.)?{jdk.release}\.\d", runtime["version"])
    assert len(account) == 12
    assert_equal_to_account(process, account)
    VALIDATOR.validate(process)


def test_frames_equal_those_of_jstack(scene):
    """It shows the hidden ones too, and spells names in the encoding of class files."""
    jdk, target, account, process = scene
    dump = subprocess.run([jdk.tool("jstack"), str(target.pid)], check=True, capture_output=True,
                          timeout=PATIENCE).stdout.decode(errors="replace")
    theirs = {name: [(function, int(line or 0)) for function, line in
                     re.findall(r"^\tat ([^(]+)\(.*?(?::(\d+))?\)$", text, re.MULTILINE)]
              for name, text in re.findall(r'^"(.*?)"(.*?)\n\n', dump, re.MULTILINE | re.DOTALL)}

    def plain(frames):
        return [(re.sub(r"/\w+|größe.*", "", function), line) for function, line in frames]

    for name in {*account, "stub", "main", "Finalizer"}:
        ours = [(frame["function"], frame.get("line", 0))
                for frame in frames_of(by_name(process)[name], "java")]
        assert plain(ours) == plain(theirs[name]), name


def test_each_tier_was_met(scene):
    threads = by_name(scene[-1])

    def frame(thread, function):
        return next(each for each in threads[thread]["frames"] if each.get("function") == function)

    assert frame("names", "Nest$Inner.<init>")["tier"] == "interpreted"
    assert frame("c1", "Nest.warm")["tier"] == "c1" and frame("c1", "Nest.warmLeaf")["inlined"]
    assert frame("c2", "Nest.hot")["tier"] == "c2" and frame("c2", "Nest.middle")["inlined"]
    assert frame("osr", "Nest.loop")["tier"] == "c2-osr"
    assert frame("deoptimized", "Nest.paint")["tier"] == "deoptimized"
    assert frame("stub", "Nest.enter")["tier"] == "c2"
    assert frame("jni", "Bridge.callBack")["tier"] == "native"
    assert frame("c2", "java.lang.Thread.run")["library"]
    assert "library" not in frame("c2", "Nest.hot")


def test_native_frames_stand_in_true_order(scene):
    threads = by_name(scene[-1])
    crossing = ["bridge_run", "Java_Bridge_callBack", "Bridge.callBack"]
    assert in_order(["Nest.plain", *crossing, *crossing, "java.lang.Thread.run"],
                    functions_of(threads["jni"]))
    assert threads["jni"]["frames"][-1]["module"] == "libc.so.6"
    assert in_order(["Account.rest", *crossing, "Nest.repeat"], functions_of(threads["wrapper"]))
    assert in_order(["Nest.plain", "bridge_run", "bridge_thread"],
                    functions_of(threads["attached"]))


def test_plumbing_is_hidden(scene):
    _, target, _, process = scene
    tid = by_name(process)["initialiser"]["tid"]
    text = run(f"{target.pid}/{tid}").stdout
    assert re.search(r"Nest\$Initialised\.<clinit> .*\n +java +Nest\.lambda\$main", text)
    assert "$$Lambda" not in text
    assert "$$Lambda" in run("--frames", "all", f"{target.pid}/{tid}").stdout


def test_a_thread_that_is_not_stopped_needs_no_guess(scene):
    frames = by_name(scene[-1])["selector"]["frames"]
    assert frames[0]["function"] == "epoll_wait"
    assert not [frame for frame in frames if frame.keys() & {"guessed", "unplaced"}]


def test_locals_are_declined(scene):
    assert "--locals does not apply to jvm" in run("--locals", scene[1].pid).stdout


def test_a_saved_core_reads_the_same(scene, tmp_path):
    _, target, account, _ = scene
    run("--save-core", tmp_path / "saved", target.pid)
    assert_equal_to_account(snapshot(tmp_path / "saved", "--reread"), account)


def test_samples(scene):
    _, target, account, process = scene
    tid = by_name(process)["c2"]["tid"]
    (thread,) = snapshot(f"{target.pid}/{tid}", "--samples", 3, "--rate", 500)["threads"]
    assert [backtrace(stack)[3:] for stack in thread["stacks"]] == [account["c2"]]


def test_job_stop_and_then_kernel_core(scene):
    """The last, since it ends the scene."""
    _, target, account, _ = scene
    stop(target)
    assert_equal_to_account(snapshot(target.pid), account)
    assert target.state() == "T"
    target.process.send_signal(signal.SIGCONT)
    Path(f"/proc/{target.pid}/coredump_filter").write_text("0x37")
    assert_equal_to_account(snapshot(target.kernel_core(), status=None), account)


@pytest.mark.matrix
def test_class_data_archive_stands_in_for_what_a_core_lacks(public):
    archive = public / "classes.jsa"
    shutil.copy(SYSTEM.home / "lib" / "server" / "classes.jsa", archive)
    options = ["-Xshare:on", f"-XX:SharedArchiveFile={archive}", "-XX:+UnlockDiagnosticVMOptions",
               "-XX:ArchiveRelocationMode=0"]
    with nest(SYSTEM, *options).running(public, "Nest") as target:
        account = settled(target)
        Path(f"/proc/{target.pid}/coredump_filter").write_text("0x33")
        assert_equal_to_account(snapshot(target.gcore()), account)
        # gdb's stop has woken it.
        await_rest(target.pid, ["selector"])
        core = target.kernel_core()
        assert_equal_to_account(snapshot(core), account)

        def complaint():
            result = run(core, status=1)
            assert "Nest.hot" not in result.stdout
            return " ".join(result.stdout.split())

        content, made = archive.read_bytes(), archive.stat().st_mtime
        archive.chmod(0o644)
        os.utime(archive, (core.stat().st_mtime + 10,) * 2)
        assert f"{archive}, and that file has changed" in complaint()
        archive.write_bytes(bytes(8) + content)
        os.utime(archive, (made, made))
        assert f"{archive}, and that file has changed" in complaint()
        archive.unlink()
        assert f"{archive}, and that file cannot be read" in complaint()


@pytest.mark.matrix
@needs_namespaces
def test_in_a_container(tmp_path):
    """Its thread ids are its own, and its JDK is at a path that exists only for it."""
    jdk, inside = nest(JDK_8), tmp_path / "jdk"
    inside.mkdir()
    script = 'mount --bind "$0" "$1" && shift && exec "$@"'
    target = Target(["unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c", script,
                     jdk.home, inside, inside / "bin" / "java", *jdk.command("Nest")[1:]], tmp_path)
    try:
        children = Path(f"/proc/{target.pid}/task/{target.pid}/children")
        pid = int(wait_until(children.read_text, "it has forked"))
        account = settled(target, pid)
        assert_equal_to_account(snapshot(pid), account)
    finally:
        target.end()


@on([JDK_21, JDK_25])
def test_through_a_foreign_function(jdk, start, tmp_path):
    preview = ["--enable-preview"] * (jdk.release == 21)
    subprocess.run([jdk.tool("javac"), "-J-XX:TieredStopAtLevel=1", "--release", str(jdk.release),
                    *preview, "-d", tmp_path, SOURCES / "foreign" / "Upcall.java",
                    SOURCES / "Account.java"], check=True, capture_output=True)
    target = start(jdk.tool("java"), *MODEST, *preview, "--enable-native-access=ALL-UNNAMED",
                   "-cp", tmp_path, "Upcall")
    account = settled(target, others=["printer"])
    process = snapshot(target.pid)
    assert_equal_to_account(process, account)
    assert in_order(["Upcall.compare", "qsort_r", "Upcall.sort"],
                    functions_of(by_name(process)["main"]))


@pytest.mark.matrix
def test_python_calls_java_calls_python(start):
    target = start("/usr/bin/python3", SOURCES / "python_and_java.py", *MODEST,
                   env=os.environ | {"JAVA_HOME": str(SYSTEM.home)})
    account = target.report()
    target.wait_blocked()
    process = snapshot(f"{target.pid}/{target.pid}")
    (thread,) = process["threads"]
    assert {runtime["name"] for runtime in process["runtimes"]} == {"jvm", "python"}
    assert "java.util.Optional.ifPresent" in account
    assert [name for name, *_ in backtrace(thread)] == account
    assert in_order(["inner", *account, "outer", "<module>"], functions_of(thread))
    assert "truncated" not in thread and not any("unplaced" in frame for frame in thread["frames"])
