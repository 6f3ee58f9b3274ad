"""Large sources, source lines and source maps."""

import base64
import json
import os

import pytest

from harness.tool import environment, run, snapshot, thread_of
from v8.nodes import SCRIPTS, SYSTEM_NODE, account_of, builds, callers_of, comparable

PARK = f"require({json.dumps(str(SCRIPTS / 'report.js'))}).park"
BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
COMPILED = f"""const park = {PARK};
function inner() {{ park(); }} function outer() {{ inner(); }}
outer();
"""


def parked(start, node, script, *arguments, **options):
    """The target, its snapshot, and the callers of park() in that."""
    target = start(node, script, **options)
    target.report()
    target.wait_all_blocked()
    process = snapshot(target.pid, *arguments)
    return target, process, callers_of("park", thread_of(process, target.pid))


def vlq(number):
    value = abs(number) << 1 | (number < 0)
    digits = ""
    while value > 31:
        digits, value = digits + BASE64[value & 31 | 32], value >> 5
    return digits + BASE64[value]


def mappings(*lines):
    """Each line is a list of (column, source, original line, original column), all from 0."""
    previous, encoded = [0, 0, 0, 0], []
    for line in lines:
        previous[0], segments = 0, []
        for segment in line:
            segments.append("".join(vlq(now - then) for now, then in zip(segment, previous)))
            previous = list(segment)
        encoded.append(",".join(segments))
    return ";".join(encoded)


SOURCE_MAP = {
    "version": 3,
    "names": ["mappings"],
    "sourcesContent": ['"mappings": "AAAA"\0', None],
    "x_hash": 2 ** 70,
    "sourceRoot": "../src",
    "sources": ["main.ts", "lib/größe 😀.ts"],
    "mappings": mappings([(0, 0, 0, 0)],
                         [(0, 1, 40, 0), (19, 1, 41, 4), (29, 0, 6, 0), (45, 0, 7, 2)],
                         [(0, 0, 999, 0)]),
}


def originals(frames):
    return [tuple(frame["original"].values()) if "original" in frame else None
            for frame in frames[:3]]


@pytest.mark.parametrize("node", builds("official"))
@pytest.mark.parametrize("filler", ["x", "λ"], ids=["latin-1", "utf-16"])
def test_a_bundle_of_ten_megabytes_on_one_line(start, tmp_path, node, filler):
    bundle = tmp_path / "bundle.js"
    bundle.write_text(f"/*{filler * 10_000_000}*/" + COMPILED.replace("\n", ""))
    target, _, frames = parked(start, node, bundle, "--source")
    assert comparable(frames) == account_of(target)
    assert frames[0]["column"] > 10_000_000
    assert "{ park(); }" in frames[0]["source_line"] and len(frames[0]["source_line"]) < 300


def test_source_lines_are_those_that_were_loaded(start, tmp_path):
    script = tmp_path / "replaced.js"
    script.write_text(f"require('fs').writeFileSync(__filename, 'a\\nb');\r\n{PARK}(); // é\r\n")
    _, _, frames = parked(start, SYSTEM_NODE, script, "--source")
    assert frames[0]["source_line"] == f"{PARK}(); // é"


@pytest.mark.parametrize("node", builds(also=["official-18", "official-26"]))
def test_under_coverage(start, tmp_path, node):
    script = tmp_path / "covered.js"
    script.write_text(COMPILED)
    target, _, frames = parked(start, node, script,
                               env=os.environ | {"NODE_V8_COVERAGE": str(tmp_path)})
    assert comparable(frames) == account_of(target)


def test_a_deep_recursion(start, tmp_path):
    script = tmp_path / "deep.js"
    script.write_text(f"function down(n) {{ n ? down(n - 1) : {PARK}(); }}\ndown(3000);")
    target, _, frames = parked(start, SYSTEM_NODE, script, "--max-frames", 10000)
    assert comparable(frames) == account_of(target) and len(frames) > 3000


def compiled_with_map(directory, place, text):
    (directory / "dist").mkdir()
    script = directory / "dist" / "main.js"
    url = None
    if place == "inline":
        url = "data:application/json;charset=utf-8;base64," + base64.b64encode(
            text.encode()).decode()
    elif place == "named":
        url = "my%20map.json"
        (directory / "dist" / "my map.json").write_text(text)
    elif place == "beside":
        (directory / "dist" / "main.js.map").write_text(text)
    else:
        url = "absent.map"
    script.write_text(COMPILED + (f"//# sourceMappingURL={url}\n" if url else ""))
    return script


@pytest.mark.parametrize("node, place, padding", [
    *(pytest.param(*build.values, "inline", 0, id=build.id, marks=build.marks)
      for build in builds("official", also=["other-18", "other-19", "other-21"])),
    (SYSTEM_NODE, "inline", 300_000), (SYSTEM_NODE, "named", 0), (SYSTEM_NODE, "beside", 0),
])
def test_a_source_map_gives_the_original_position(start, tmp_path, node, place, padding):
    text = json.dumps({"padding": [0] * padding} | SOURCE_MAP)
    target, _, frames = parked(start, node, compiled_with_map(tmp_path, place, text), "--source")
    assert originals(frames) == [(f"{tmp_path}/src/lib/größe 😀.ts", 42, 5),
                                 (f"{tmp_path}/src/main.ts", 8, 3),
                                 (f"{tmp_path}/src/main.ts", 1000, 1)]
    plain = callers_of("park", thread_of(snapshot(target.pid), target.pid))
    assert originals(plain) == originals(frames) and comparable(plain) == comparable(frames)


def test_a_timer_is_placed_by_the_source_map(start, tmp_path):
    script = compiled_with_map(tmp_path, "beside", json.dumps(SOURCE_MAP))
    script.write_text("require('fs').writeSync(1, '{}\\n');\nsetInterval(() => {}, 500000);\n")
    target = start(SYSTEM_NODE, script)
    target.report()
    target.wait_all_blocked()
    (finding,) = snapshot(target.pid)["findings"]
    assert (finding["at"]["file"], finding["at"]["line"]) == (f"{tmp_path}/src/lib/größe 😀.ts", 41)


def test_jansson_is_loaded_only_for_a_source_map(start, tmp_path):
    script = compiled_with_map(tmp_path, "beside", json.dumps(SOURCE_MAP))
    target, _, _ = parked(start, SYSTEM_NODE, script)
    loud = environment(LD_DEBUG="files")
    assert "libjansson" in run(target.pid, env=loud).stderr
    script.with_suffix(".js.map").unlink()
    assert "libjansson" not in run("--source", target.pid, env=loud).stderr


def test_text_has_the_original_position_and_never_a_compiled_line(start, tmp_path):
    """One source is in the map and the other in a file, which is too short for the last frame."""
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "main.ts").write_text("\n" * 7 + "  inner(); // from the file\n")
    contents = {"sourcesContent": [None, "\r\n" * 41 + "    park(); // from the map\r\n"]}
    script = compiled_with_map(tmp_path, "named", json.dumps(SOURCE_MAP | contents))
    target, _, frames = parked(start, SYSTEM_NODE, script, "--source")
    assert f"{tmp_path}/src/main.ts:8:3  compiled to {script}:2:" in run(target.pid).stdout
    text = run("--source", target.pid).stdout
    assert "> park(); // from the map\n" in text and "> inner(); // from the file\n" in text
    assert "function inner" not in text and "> outer();" not in text
    assert frames[0]["source_line"] == COMPILED.splitlines()[1]


@pytest.mark.parametrize("directory, padding", [("node_modules", 0), ("app", 5_000_000)])
def test_costly_maps_are_read_only_on_request(start, tmp_path, directory, padding):
    (tmp_path / directory).mkdir()
    text = json.dumps({"padding": " " * padding} | SOURCE_MAP)
    target, process, frames = parked(start, SYSTEM_NODE,
                                     compiled_with_map(tmp_path / directory, "named", text))
    assert originals(frames) == [None] * 3 and not process.get("notes")
    assert "main.ts:8:3" in run("--source", target.pid).stdout


def test_the_original_position_is_the_one_that_node_gives(start, tmp_path):
    script = compiled_with_map(tmp_path, "named", json.dumps(SOURCE_MAP))
    _, _, frames = parked(start, SYSTEM_NODE, script, "--source")
    oracle = start(SYSTEM_NODE, "-e", f"""
        const map = new (require('module').SourceMap)({json.dumps(SOURCE_MAP)});
        console.log(JSON.stringify({json.dumps(frames[:3])}.map((frame) => {{
          const entry = map.findEntry(frame.line - 1, frame.column - 1);
          return [entry.originalLine + 1, entry.originalColumn + 1];
        }})));""")
    assert [list(original[1:]) for original in originals(frames)] == oracle.report()


@pytest.mark.parametrize("place, text, problem", [
    ("absent", "", "cannot be read"),
    ("named", json.dumps(SOURCE_MAP)[:-20], "is not valid"),
    ("inline", "[]", "is not valid"),
    ("named", '{"names": [' + "[]," * 2_200_000 + "[]]}", "has too many values"),
], ids=["absent", "cut", "not a map", "dense"])
def test_a_bad_source_map_costs_only_the_original_position(start, tmp_path, place, text, problem):
    script = compiled_with_map(tmp_path, place, text)
    target, process, frames = parked(start, SYSTEM_NODE, script, "--source")
    assert originals(frames) == [None] * 3 and comparable(frames) == account_of(target)
    assert f"the source map of {script} {problem}" in [note["message"] for note in process["notes"]]
