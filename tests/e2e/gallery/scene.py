"""The scenes of tests/gallery: real hangs with their true causes, and healthy services.

A scene is one program. It prints a line of JSON once it is about to hang, or is serving: {} or,
if another process than itself is to be inspected, {"pid": PID}. Its opening comment has lines of
the form "key: value":

    verdict, cause   of the first finding. A hang must have both; "a|b" allows either.
    says             a regular expression to be found in the first lines of text; may be repeated.
                     Of a healthy service, in its default output, which must then fit in 30 lines
    probable         "no" if the finding must be certain
    core             "yes" if a core must give the same verdict, cause and line; "at rest" if one
                     that catches a timer's work cannot, so that the scene may be played again
    pythons          "3.8-" or "3.8-3.12": it needs the standard library only, and is also played
                     on the oldest and the newest of the matrix in that range or, with
                     PYPERLSTACK_EVERY_PYTHON=1, on all
    nodes            "18-": likewise for Node's official builds, or PYPERLSTACK_EVERY_NODE=1
    rubies           "yes": it is also played on the newest Ruby or, with PYPERLSTACK_EVERY_RUBY=1,
                     on all
    jdk              "21", and any options of the JVM, where the system's Java does not do. A scene
                     in Java is the class Main of a package with its file's name
    options          those that it takes to explain the hang, such as --tasks
    environment      NAME=VALUE; may be repeated
    build            the compiler and its flags, for C and C++, where the default does not do
    quick            "yes" if tools/test is to play it without --matrix

A comment "<- here" marks each line that the finding's `at` may point to. The scene runs in an empty
directory and a session of its own, whose processes all end with it.
"""

import contextlib
import os
import re
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness.compiler import build
from harness.runtimes import CACHE, matrix_parameter
from harness.target import Target
from harness.tool import ROOT, run
from jvm import jdks
from python.interpreters import LATEST, SYSTEM
from ruby.builds import BUILDS as RUBIES
from v8.nodes import MAJORS, SYSTEM_NODE, installed

GALLERY = ROOT / "tests" / "gallery"
FIRST_LINES = 6  # after the heading
HEALTHY_SNAPSHOTS = 200
EVERY_PYTHON = os.environ.get("PYPERLSTACK_EVERY_PYTHON") == "1"
EVERY_NODE = os.environ.get("PYPERLSTACK_EVERY_NODE") == "1"
EVERY_RUBY = os.environ.get("PYPERLSTACK_EVERY_RUBY") == "1"
NODE_PACKAGES = CACHE / "v8" / "packages" / "node_modules"
COMPILERS = {".c": "cc -D_GNU_SOURCE -O1 -g -pthread", ".cc": "c++ -O1 -g -pthread"}
INTERPRETERS = {".py": [SYSTEM.program, "-B"], ".pl": ["/usr/bin/perl"], ".js": [SYSTEM_NODE],
                ".rb": ["/usr/bin/ruby"], ".php": ["/usr/bin/php"]}
KEY = re.compile(r"^(?:#|//| \*) (verdict|cause|says|probable|core|pythons|nodes|rubies|jdk|"
                 r"options|environment|build|quick): (.*)$", re.MULTILINE)


def members_of(session):
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getsid(int(entry.name)) == session:
                yield int(entry.name)


@dataclass(frozen=True)
class Scene:
    path: Path

    @property
    def name(self):
        return self.path.stem

    def values(self, wanted):
        return [value for key, value in KEY.findall(self.path.read_text()) if key == wanted]

    def value(self, key):
        return next(iter(self.values(key)), None)

    def other_pythons(self):
        if not self.value("pythons"):
            return []
        oldest, newest = (tuple(map(int, (end or "4").split(".")))
                          for end in self.value("pythons").split("-"))
        fitting = sorted((python for python in LATEST if oldest <= python.version <= newest),
                         key=lambda python: python.version)
        return fitting if EVERY_PYTHON else sorted({*fitting[:1], *fitting[-1:]}, key=fitting.index)

    def other_nodes(self):
        if not self.value("nodes"):
            return []
        oldest, newest = (int(end or MAJORS[-1]) for end in self.value("nodes").split("-"))
        fitting = [major for major in MAJORS if oldest <= major <= newest]
        return [f"official-{major}" for major in fitting
                if EVERY_NODE or major in (fitting[0], fitting[-1])]

    def other_rubies(self):
        return RUBIES[1 if EVERY_RUBY else -1:] if self.value("rubies") else []

    def other_runtimes(self):
        """The name and the program of each."""
        return ([(each.name, each.program) for each in self.other_pythons() + self.other_rubies()] +
                [(name, installed(name)) for name in self.other_nodes()])

    @property
    def options(self):
        return (self.value("options") or "").split()

    @property
    def jdk(self):
        release, *options = (self.value("jdk") or str(jdks.SYSTEM.release)).split()
        by_release = {jdk.release: jdk for jdk in jdks.JDKS}
        return by_release.get(int(release), jdks.SYSTEM).with_options("scene", *options)

    def java_command(self):
        """All the scenes are compiled at once, in one batch for old JDKs and one for new."""
        is_new = self.jdk.release >= 21
        sources = [scene.path for scene in map(Scene, sorted(GALLERY.glob("*/*.java")))
                   if (scene.jdk.release >= 21) == is_new]
        classes = jdks.compiled_together(sources, jdks.JDK_21, 21 if is_new else 8)
        return [self.jdk.tool("java"), *jdks.MODEST, *self.jdk.options, "-cp", classes,
                f"{self.name}.Main"]

    def command(self, runtime):
        if self.path.suffix in COMPILERS:
            compiler, *flags = (self.value("build") or COMPILERS[self.path.suffix]).split()
            return [build(self.path, *flags, compiler=compiler)]
        if self.path.suffix == ".java":
            return self.java_command()
        program, *options = INTERPRETERS[self.path.suffix]
        return [runtime or program, *options, self.path]

    @contextlib.contextmanager
    def playing(self, directory, runtime=None):
        """Yields the target, and the id of the process to inspect."""
        settings = dict(setting.split("=", 1) for setting in self.values("environment"))
        target = Target(self.command(runtime), directory,
                        env=os.environ | {"NODE_PATH": str(NODE_PACKAGES)} | settings)
        try:
            yield target, target.report().get("pid", target.pid)
        finally:
            # Servers put their workers in groups of their own.
            for pid in members_of(target.pid):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            target.end()

    def misses(self, process):
        """How a snapshot's first finding falls short of the truth; empty if it does not."""
        if not process.get("findings"):
            return ["there is no finding"]
        finding = process["findings"][0]
        found = [f"the {key} is {finding[key]}" for key in ("verdict", "cause")
                 if finding[key] not in self.value(key).split("|")]
        marked = [(self.path.name, number)
                  for number, line in enumerate(self.path.read_text().split("\n"), 1)
                  if "<- here" in line]
        at = finding.get("at", {})
        if marked and (Path(at.get("file", "")).name, at.get("line")) not in marked:
            found.append(f"it points at {at}")
        return found

    def judge(self, pid):
        """Takes one snapshot with its options. Returns what it misses, and its text."""
        options = ["--source"] * (self.path.suffix in COMPILERS) + self.options
        result = run("--json", *options, pid, status=None)
        (process,) = result.snapshots
        text = run("--brief", "-", input=result.stdout.encode(), status=None).stdout
        first_lines = "\n".join([line for line in text.split("\n")[1:] if line][:FIRST_LINES])
        misses = self.misses(process) + [f"it does not say {pattern}" for pattern in
                                         self.values("says") if not re.search(pattern, first_lines)]
        if not misses and self.value("probable") == "no" and process["findings"][0].get("probable"):
            misses.append("it is only probable")
        return misses, text


def false_alarms(pid, snapshots):
    """The text of each snapshot that --check counts."""
    results = (run("--check", "--brief", *["--tree"] * (turn % 10 == 9), pid, status=None)
               for turn in range(snapshots))
    return [result.stdout + result.stderr for result in results if result.status not in (0, 1)]


def scenes(kind):
    return [Scene(path) for path in sorted((GALLERY / kind).glob("*.*"))]


def parameters(kind):
    """For a test: each scene, with None for the system's runtime, and with each other one."""
    for scene in scenes(kind):
        yield (pytest.param((scene, None), id=scene.name) if scene.value("quick")
               else matrix_parameter((scene, None), scene.name))
        for name, runtime in scene.other_runtimes():
            yield matrix_parameter((scene, runtime), f"{scene.name}-{name}")
