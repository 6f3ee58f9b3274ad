"""The cores for `tests/fuzz/run jvm=SCENE`. Subject.java is kept small, for the tests' sake."""

import signal

from harness.target import wait_until
from harness.tool import frames_of, snapshot
from jvm.jdks import JDK_8, JDK_11, JDK_21, JDK_25, SYSTEM, bridge
from jvm.random_stops import stop
from jvm.test_virtual import CARRIERS
from jvm.test_waits import BIASED, COMPACT, G1, SERIAL, WAITS, ZGC, once_waiting

SCENES = {
    "8-waits": (JDK_8, "Waits", *BIASED),
    "11-waits-zgc": (JDK_11, "Waits", *ZGC),
    "17-waits-zgc": (SYSTEM, "Waits", *ZGC),
    "25-waits-compact": (JDK_25, "Waits", G1, COMPACT),
    "21-virtual": (JDK_21, "Virtual", CARRIERS),
    "25-virtual-zgc": (JDK_25, "Virtual", CARRIERS, *ZGC, "-Xbatch"),
    "8-running": (JDK_8, "Rush", SERIAL),
    "17-running": (SYSTEM, "Rush", G1),
    "25-running": (JDK_25, "Rush", G1),
}


def play_waits(target):
    once_waiting(target.pid, ["derived"])
    target.tell()
    target.report()
    once_waiting(target.pid, WAITS)


def play_rush(target):
    def is_stopped_in_compiled_code():
        target.process.send_signal(signal.SIGCONT)
        snapshot(target.pid, status=None)
        stop(target)
        return 4 <= sum(frame.get("approximate", False)
                        for thread in snapshot(target.pid, status=None)["threads"]
                        for frame in frames_of(thread, "java")[:1])

    wait_until(is_stopped_in_compiled_code, "several are between safepoints")


def core_of(scene, directory):
    def abort():
        target.process.send_signal(signal.SIGABRT)
        target.process.send_signal(signal.SIGCONT)

    jdk, main, *options = SCENES[scene]
    with jdk.with_options(scene, "-Xmx128m", bridge(), *options).running(directory, main) as target:
        target.report()
        {"Waits": play_waits, "Virtual": stop, "Rush": play_rush}[main](target)
        return target.crash_core(abort).rename(directory / "core")
