#!/usr/bin/python3
"""Becomes a JVM that runs Subject.java."""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "tests" / "e2e"))

from jvm.jdks import PREDICTABLE, SYSTEM  # noqa: E402

# No thread wakes by itself, and the core leaves out the files.
QUIET = ["-XX:+UseSerialGC", "-XX:+UnlockDiagnosticVMOptions", "-XX:GuaranteedSafepointInterval=0",
         "-XX:-DumpPrivateMappingsInCore", "-XX:-DumpSharedMappingsInCore", "-Xmx8m", "-Xss256k"]
command = SYSTEM.with_options("quiet", *PREDICTABLE, *QUIET).command("Subject")
os.execve(command[0], command, os.environ | {"MALLOC_ARENA_MAX": "1"})
