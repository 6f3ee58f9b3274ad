#!/usr/bin/python3
"""Becomes a JVM that runs Subject.java: the system's, or that of the release in $SUBJECT_JAVA."""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "tests" / "e2e"))

from jvm.jdks import JDKS, PREDICTABLE, SYSTEM  # noqa: E402

release = int(os.environ.get("SUBJECT_JAVA", SYSTEM.release))
jdk = next(each for each in JDKS if each.release == release)
# No thread wakes by itself, and the core leaves out the files.
QUIET = ["-XX:+UseSerialGC", "-XX:+UnlockDiagnosticVMOptions", "-XX:GuaranteedSafepointInterval=0",
         "-XX:-DumpPrivateMappingsInCore", "-XX:-DumpSharedMappingsInCore", "-Xmx8m", "-Xss256k"]
command = jdk.with_options("quiet", *PREDICTABLE, *QUIET).command("Subject")
os.execve(command[0], command, os.environ | {"MALLOC_ARENA_MAX": "1"})
