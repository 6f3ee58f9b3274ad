"""--trace counts system calls by the line of Ruby that makes them."""

from collections import Counter

from harness.tool import frames_of, run
from harness.tracer import attached, calls_of
from ruby.builds import BUILDS, NEWEST, on, settled


@on([*BUILDS, NEWEST.with_jit("yjit")])
def test_calls_are_counted_by_line(build, tmp_path):
    with build.running(tmp_path, "counted.rb") as target:
        settled(target)
        with attached(target, "--json") as tracer:
            target.tell()
            lines = target.report()
            (process,) = tracer.result(status=None).snapshots
    calls = [*calls_of(process, "write", about="/dev/null"),
             *(each for each in process["calls"] if "no-such-file" in each.get("objects", []))]
    places = Counter()
    for each in calls:
        places[each["at"]["function"], each["at"]["line"]] += each["count"]
    assert places == {("block in Object#miss", lines["Object#miss"]): 37,
                      ("block in Object#fill", lines["Object#fill"]): 150}
    # YJIT makes its code writable while it compiles, and mappings may be listed just then.
    assert build.options or not [each["truncated"] for each in calls if "truncated" in each]


@on(BUILDS[:1])
def test_the_moments_before_its_vm_exists_are_no_loss(build, tmp_path):
    run("--json", "--trace", "-o", tmp_path / "trace", "--run", build.program, "--disable-gems",
        "-e", "File.exist?('/no-such-file')")
    (process,) = run("--json", tmp_path / "trace").snapshots
    (call,) = [each for each in process["calls"] if "/no-such-file" in each.get("objects", [])]
    assert frames_of(call, "ruby")[-1]["function"] == "<main>"
    assert "warnings" not in process
