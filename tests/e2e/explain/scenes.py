"""Plays the scenes under tests/targets/explain, and puts snapshots in terms of their roles."""

import re
import shutil
from dataclasses import dataclass

from harness.compiler import build
from harness.tool import TARGETS, run, thread_of, timeless

SCRIPTS = TARGETS / "explain"


def program(name):
    return [build(f"explain/{name}.c", "-D_GNU_SOURCE", "-O1", "-pthread")]


def perl():
    return ["/usr/bin/perl", SCRIPTS / "scenes.pl"]


def node():
    return [shutil.which("node") or "node", SCRIPTS / "scenes.js"]


def python_scenes(interpreter="/usr/bin/python3"):
    return [interpreter, "-B", SCRIPTS / "scenes.py"]


@dataclass
class Scene:
    target: object
    ids: dict  # the pid and tid of each role

    def pid(self, role):
        return self.ids[role][0]

    def tid(self, role):
        return self.ids[role][1]

    def settle(self):
        self.target.wait_all_blocked(*{pid for pid, _ in self.ids.values()})

    def tree(self, *options, **keywords):
        """The snapshots of all its processes, by pid."""
        result = run("--json", "--tree", *options, self.target.pid, **keywords)
        return {process["pid"]: process for process in result.snapshots}

    def text(self, *options):
        """The output with each id replaced by its role."""
        text = timeless(run(*options, self.target.pid).stdout)
        roles = {str(tid): role.upper() for role, (_, tid) in self.ids.items()}
        return re.sub(r"(?<![:\w])\d+", lambda number: roles.get(number[0], number[0]), text)

    def wait(self, processes, role):
        return thread_of(processes[self.pid(role)], self.tid(role)).get("wait", {})

    def role_of(self, party):
        """A thread goes by its role, and a whole process by "@" and that of its main thread."""
        wanted = party["pid"], party.get("tid", party["pid"])
        (role,) = [role for role, ids in self.ids.items() if ids == wanted]
        return role if "tid" in party else f"@{role}"

    def edge(self, processes, role):
        """Such as "mutex b", "pipe @child @parent", "mutex exited" or "sleep"."""
        wait = self.wait(processes, role)
        parties = sorted(map(self.role_of, wait.get("on", [])))
        return " ".join([wait.get("kind", "none"), *parties, wait.get("owner_state", "")]).strip()

    def cycles(self, process):
        """Such as "a b c", from the first role in the alphabet on; a probable one ends in "?"."""
        found = []
        for cycle in process.get("deadlocks", []):
            roles = [self.role_of(link) for link in cycle]
            first = roles.index(min(roles))
            doubt = any(link["wait"]["inferred"] or "caveat" in link["wait"] for link in cycle)
            found.append(" ".join(roles[first:] + roles[:first]) + "?" * doubt)
        return found


def play(start, command, name, count, settle=True, **options):
    """Starts a scene, and waits until `count` threads have named their roles and blocked."""
    scene = Scene(start(*command, name, **options), {})
    for _ in range(count):
        role, path = scene.target.report()
        pid, _, tid = path.split("/")
        scene.ids[role] = int(pid), int(tid)
    if settle:
        scene.settle()
    return scene
