"""An abbreviation of an option means for ever what it meant when it was released."""

import pytest

from harness.target import asleep
from harness.tool import run

FIRST = """color debug-dir exe format frames group help json kernel list-plugins locals
    max-frames max-unpacked no-stop output plugin-dir rate samples source sysroot tasks thread
    timeout tree version""".split()
SECOND = FIRST + """all-threads brief check duration each failed no-follow off-cpu on-cpu reread
    run save-core slower trace weight""".split()
LATEST = SECOND + "after all cgroup max-cores name watch".split()


def meaning_of(prefix):
    for release in FIRST, SECOND, LATEST:
        fitting = [name for name in release if name.startswith(prefix)]
        if len(fitting) == 1:
            return fitting[0]
    return None


@pytest.mark.parametrize("name", [name for name in LATEST if name != "all"])
def test_every_prefix_that_was_unambiguous_still_means_the_same(name):
    """An option needs a value or takes none, and either complaint has its whole name."""
    prefixes = [name[:size] for size in range(1, len(name) + 1) if meaning_of(name[:size]) == name]
    takes_none = "takes no value" in run(f"--{name}=", status=64).stderr
    for prefix in prefixes:
        if name == "trace":
            assert "only a process can be traced" in run(f"--{prefix}", "-", status=64).stderr
            continue
        complaint = run(f"--{prefix}=" if takes_none else f"--{prefix}", status=64).stderr
        assert complaint.startswith(f"pyperlstack: --{name} "), prefix


def test_a_prefix_that_was_ambiguous_still_is():
    assert "ambiguous option --t\n" in run("--t", "1", status=64).stderr


def test_all_beside_a_target_is_still_short_for_all_threads(start):
    pid = asleep(start, "node", "-e", "console.log('{}'); process.stdin.resume()").pid

    def is_folded(*arguments):
        text = run(*arguments, status=None).stdout
        assert text.startswith(f"{pid}: node") and text.count("(v8 ") == 1
        return "idle helper threads" in text

    assert is_folded(pid)
    assert not any(is_folded(*words) for words in (["--all", pid], [pid, "--all"], ["--a", pid]))
    run("--all", "--trace", "--run", "true")
    assert "name a process" in run("--al", status=64).stderr
