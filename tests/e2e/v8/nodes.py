"""The Node.js builds under test, and what the tests of this area share."""

import os
import shutil

from harness.compiler import build
from harness.runtimes import CACHE, matrix_parameter
from harness.tool import TARGETS, frames_of

import pytest

SCRIPTS = TARGETS / "v8"
MAJORS = (18, 20, 22, 24, 26)
SYSTEM_NODE = os.environ.get("PYPERLSTACK_NODE") or shutil.which("node") or "node"


def installed(name):
    return CACHE / "v8" / name / "bin" / "node"


def builds(*kinds, also=()):
    """Test parameters: the system's node, and in the matrix every major of each kind."""
    names = [f"{kind}-{major}" for kind in kinds for major in MAJORS] + list(also)
    return [pytest.param(SYSTEM_NODE, id="system")] + [
        matrix_parameter(installed(name), name) for name in names
    ]


def chain_command(node, *arguments, flags=()):
    """The command and the options that start chain.mjs."""
    addon = build("v8/addon.c", "-shared", "-fPIC", "-O1", name="addon.node")
    command = [node, "--allow-natives-syntax", *flags, SCRIPTS / "chain.mjs", *arguments]
    return command, {"env": os.environ | {"ADDON": str(addon)}}


def script_frames(thread):
    return frames_of(thread, "js", "wasm")


def callers_of(function, thread):
    frames = script_frames(thread)
    return frames[[frame.get("function") for frame in frames].index(function) + 1:]


def comparable(frames):
    """Our frames, reduced to what V8's account has as well."""
    return [
        ("wasm",) if frame["kind"] == "wasm"
        else (frame["function"].split(".")[-1],) if "file" not in frame
        else (frame["function"], frame["file"], frame.get("line"), frame.get("column"))
        for frame in frames
    ]


def expected(account):
    """V8's account in the same form. It names a builtin with or without its receiver."""
    return [
        ("wasm",) if (site.get("file") or "").startswith("wasm:")
        else (site["function"].split(".")[-1],) if site["line"] is None
        else (site["function"] or "<anonymous>", site.get("file") or "<anonymous>",
              site["line"], site["column"])
        for site in account
        if site["function"] or site["line"] is not None
    ]


def account_of(target):
    """Lets a target in park() go on, and returns V8's account of the callers."""
    target.tell()
    return expected(target.report()["callers"])
