"""The main job, by which any way of installing is judged: a script's stack, as it tells it."""

import shutil

from harness.tool import TARGETS, functions_of, snapshot, thread_of
from jvm.jdks import SYSTEM as JDK

SCRIPTS = TARGETS / "install"
JOBS = {
    "python": ("/usr/bin/python3", "job.py"),
    "perl": ("/usr/bin/perl", "job.pl"),
    "js": (shutil.which("node"), "job.js"),
    "ruby": ("/usr/bin/ruby", "job.rb"),
    "php": ("/usr/bin/php", "job.php"),
    "java": (JDK.tool("java"), "Job.java"),
}


def start_job(start, kind):
    """The target, blocked, and its own account of its stack."""
    interpreter, script = JOBS[kind]
    target = start(*(JDK.with_options("still", "-Xint", "-XX:+UseSerialGC").command("Job")
                     if kind == "java" else (interpreter, SCRIPTS / script)))
    account = target.report()
    target.wait_all_blocked()
    return target, account


def check_job(process, kind, account):
    frames = [frame for thread in process["threads"] for frame in thread["frames"]
              if frame.get("file", "").endswith(JOBS[kind][1])]
    # Ruby gives a built-in method its caller's line.
    frames = [frame for frame in frames if not frame["function"].startswith("IO#")]
    assert [[frame["function"], frame["line"]] for frame in frames] == account
    assert {frame["kind"] for frame in frames} == {kind}
    assert "__libc_start_main" in functions_of(thread_of(process, process["pid"]), "native")


def check_all_jobs(start, program, *arguments):
    for kind in JOBS:
        target, account = start_job(start, kind)
        check_job(snapshot(target.pid, *arguments, program=program), kind, account)
