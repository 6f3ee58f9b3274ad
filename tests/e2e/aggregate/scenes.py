"""The targets and the made-up snapshots that the tests of aggregation share."""

import json

from harness.compiler import build
from harness.schema import VALIDATOR
from harness.tool import TARGETS, run

HERE = TARGETS / "aggregate"
PYTHON = "/usr/bin/python3"
INTERPRETERS = {"py": [PYTHON], "pl": ["/usr/bin/perl"], "js": ["node", "--expose-gc"]}


def start_pool(start, workers, *odd, **options):
    target = start(PYTHON, HERE / "pool.py", workers, *odd, **options)
    target.roles = target.report()
    target.wait_blocked(*target.tids())
    return target


def phases_program(*flags):
    return build("aggregate/phases.c", "-O0", "-pthread", "-ldl", *flags)


def start_phases(start, *arguments, program=None, **options):
    target = start(program or phases_program(), *arguments, **options)
    target.roles = target.report()
    return resting(target)


def resting(phases):
    """Also after a snapshot, which wakes both sleepers since their frames need all registers."""
    phases.wait_blocked(phases.pid, phases.roles["sleeper"])
    return phases


def enter(target, phase):
    target.tell(phase)
    target.report()
    target.wait_blocked()


def checked(*arguments, **options):
    """The objects that --json prints, each valid by the schema."""
    objects = run("--json", *arguments, **options).snapshots
    for each in objects:
        VALIDATOR.validate(each)
    return objects


def names(stack):
    return [frame.get("function") for frame in stack["frames"]]


def with_function(stacks, function):
    (only,) = [stack for stack in stacks if function in names(stack)]
    return only


def frame(name):
    """A native frame for "module`function", and otherwise a Python one for "function[:line]"."""
    if "`" in name:
        module, function = name.split("`")
        return {"kind": "native", "module": module, "function": function, "offset": "0x10"}
    function, _, line = name.partition(":")
    return {"kind": "python", "function": function, "file": "app.py", "line": int(line or 1)}


def made_up(*stacks, pid=100, **keys):
    """A snapshot with a thread for each stack, which lists frames or names, innermost first."""
    threads = [
        {"tid": pid + index, "state": "sleeping",
         "frames": [frame(each) if isinstance(each, str) else each for each in stack]}
        for index, stack in enumerate(stacks)
    ]
    return {"schema": 1, "pid": pid, "host": "node1", "source": "process", "command": ["app"],
            "pause_us": 0, "runtimes": [], "modules": [], "threads": threads} | keys


def profile_of(*threads, pid=100, **keys):
    """100 samples at 50 Hz. A thread lists its stacks, each as count, on CPU, and frames' names."""
    sampling = {"samples": 100, "missed": 92, "failed": 0, "rate": 97, "duration_us": 1_980_000}
    process = made_up(*[[]] * len(threads), pid=pid, sampling=sampling, **keys)
    for thread, stacks in zip(process["threads"], threads):
        del thread["state"]
        thread["stacks"] = [
            {"count": count, "on_cpu": on_cpu, "frames": [frame(name) for name in frames]}
            for count, on_cpu, *frames in stacks]
    return process


def saved(*snapshots):
    return "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in snapshots).encode()
