"""The JDKs that the tests run, and how to start a program of tests/targets/jvm on one."""

import contextlib
import fcntl
import hashlib
import os
import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from harness import compiler
from harness.runtimes import CACHE, matrix_parameter
from harness.target import Target
from harness.tool import BUILD, TARGETS, frames_of

SOURCES = TARGETS / "jvm"
# Small, so that it starts soon and leaves a small core. Later options override these.
MODEST = ("-Xmx32m", "-Xss512k", "-XX:ReservedCodeCacheSize=16m",
          "-XX:CompressedClassSpaceSize=16m", "-XX:-UsePerfData")
# The same is compiled in each run, by the same threads.
PREDICTABLE = ("-XX:+IgnoreUnrecognizedVMOptions", "-Xbatch", "-XX:CompileCommand=quiet",
               "-XX:CompileCommand=dontinline,Account::rest",
               "-XX:-UseDynamicNumberOfCompilerThreads")


def compiled(directory, jdk, release):
    return compiled_together(sorted(directory.glob("*.java")), jdk, release)


def compiled_together(sources, jdk, release, libraries=None):
    """The directory of their classes, made once for each text of them."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    output = BUILD / "targets" / f"java{release}-{digest.hexdigest()[:16]}"
    output.mkdir(parents=True, exist_ok=True)
    with open(output / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if sources and not (output / "done").exists():
            subprocess.run([jdk.tool("javac"), "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC",
                            "-encoding", "UTF-8", "-nowarn", "-g", "--release", str(release),
                            "-cp", libraries or (SYSTEM.classpath if release > 8 else output),
                            "-d", output, *sources], check=True)
            (output / "done").touch()
    return output


def bridge():
    """The option that Bridge.java finds its library by."""
    headers = SYSTEM.home / "include"
    library = compiler.build("jvm/bridge.c", "-O2", "-fno-optimize-sibling-calls", "-shared",
                             "-fPIC", f"-I{headers}", f"-I{headers}/linux", name="libbridge.so")
    return f"-Dbridge={library}"


@dataclass(frozen=True)
class Jdk:
    name: str
    release: int
    home: Path
    options: tuple = ()

    def with_options(self, label, *options):
        return replace(self, name=f"{self.name}-{label}", options=(*self.options, *options))

    def tool(self, name):
        return self.home / "bin" / name

    @property
    def classpath(self):
        """The sources are for Java 8, but for those in since21/."""
        newer = [compiled(SOURCES / "since21", JDK_21, 21)] if self.release >= 21 else []
        return ":".join(map(str, [compiled(SOURCES, SYSTEM, 8), *newer]))

    def command(self, main, *arguments):
        return [self.tool("java"), *MODEST, *self.options, "-cp", self.classpath, main, *arguments]

    @contextlib.contextmanager
    def running(self, directory, main, *arguments, **options):
        options.setdefault("env", os.environ | {"LC_ALL": "C.UTF-8", "MALLOC_ARENA_MAX": "1"})
        target = Target(self.command(main, *arguments), directory, **options)
        try:
            yield target
        finally:
            target.end()


def installed(release):
    return Jdk(f"conda-{release}", release, CACHE / "jvm" / f"conda-{release}")


def of_the_system():
    """Debian's, whatever else /usr/bin/java may lead to."""
    home = Path("/usr/lib/jvm/default-java").resolve()
    return Jdk("system", int(re.search(r"java-(\d+)", home.name)[1]), home)


SYSTEM = of_the_system()
JDK_8, JDK_11, JDK_21, JDK_25 = map(installed, (8, 11, 21, 25))
JDKS = [JDK_8, JDK_11, SYSTEM, JDK_21, JDK_25]


def parameters(jdks):
    """Only the system's JDK, with no options of its own, is in the quick tier."""
    return [pytest.param(jdk, id=jdk.name) if jdk == SYSTEM else matrix_parameter(jdk, jdk.name)
            for jdk in jdks]


def on(jdks):
    return pytest.mark.parametrize("jdk", parameters(jdks))


def backtrace(owner):
    """The Java frames of a thread or a task that a Throwable would show."""
    return [[frame["function"], frame.get("file"), frame.get("line", 0)]
            for frame in frames_of(owner, "java") if not frame.get("internal")]
