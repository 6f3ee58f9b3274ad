"""Independent accounts of native stacks."""

import re
import subprocess

from harness.tool import PATIENCE, environment


def eu_stack(*arguments):
    """The addresses that eu-stack finds, innermost first, by thread id."""
    output = subprocess.run(
        ["eu-stack", "-q", "-n", "0", *map(str, arguments)],
        capture_output=True, text=True, timeout=PATIENCE, env=environment(),
    ).stdout
    return {
        int(tid): [int(address, 16) for address in re.findall(r"#\d+ +(0x\w+)", frames)]
        for tid, frames in re.findall(r"TID (\d+):\n((?:#.*\n)*)", output)
    }


def native_addresses(process):
    return {
        thread["tid"]: [int(frame["pc"], 16) for frame in thread["frames"]
                        if frame["kind"] == "native" and not frame.get("inlined")]
        for thread in process["threads"]
    }


def build_id(path):
    notes = subprocess.run(["readelf", "-n", path], check=True, capture_output=True, text=True)
    return re.search(r"Build ID: (\w+)", notes.stdout)[1]
