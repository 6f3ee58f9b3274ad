"""Names, lines and inlined calls, wherever a binary keeps them."""

import re
import subprocess

import pytest

from harness import compiler
from harness.peers import build_id
from harness.tool import TARGETS, run, snapshot
from native.shapes import (CHAIN, copy, has_chain, hung, line_of, program, shape,
                           split_debug_file, store_by_build_id)

SOURCE = str(TARGETS / "native" / "shapes.c")
POSITIONS = [(name, SOURCE, line_of(name), name.startswith("inlined"))
             for name in ["inlined_twice", "inlined_once", "inner", "outer", "main"]]


def own_frames(process, module="shapes"):
    return [frame for frame in process["threads"][0]["frames"] if frame["module"] == module]


def positions(process):
    return [(frame.get("function"), frame.get("file"), frame.get("line"), "inlined" in frame)
            for frame in own_frames(process)[1:-1]]


def test_demangles_cxx_and_rust(start):
    target = hung(start, compiler.build("native/names.cc", "-O1", compiler="c++"))
    assert has_chain(snapshot(target.pid)["threads"][0], [
        "queue::Worker::wait", "queue::pool::drain", "store::Table<int>::lookup(int const&)"])


def test_stripped_function_gets_its_address_and_no_neighbours_name(start, tmp_path):
    whole = program("-g", "-rdynamic")
    subprocess.run(["strip", "-o", tmp_path / "shapes", whole], check=True)
    target = hung(start, tmp_path / "shapes", "plain")
    frames = own_frames(snapshot(target.pid))
    assert [frame.get("function") for frame in frames] == ["hang", None, "outer", "main", "_start"]

    call = hex(int(frames[1]["offset"], 16) - 1)
    resolved = subprocess.check_output(["addr2line", "-fi", "-e", whole, call], text=True)
    assert resolved.split("\n")[-3] == "inner"
    assert f"  native  shapes`{frames[1]['offset']}\n" in run(target.pid).stdout


def test_offsets_and_modules_agree_with_the_file(start):
    process = snapshot(shape(start, "plain").pid)
    (module,) = [module for module in process["modules"] if module["path"] == str(program())]
    assert module["build_id"] == build_id(program())
    symbols = subprocess.check_output(["nm", program()], text=True)
    for frame in own_frames(process):
        address = int(re.search(rf"(\w+) [tT] {frame['function']}\n", symbols)[1], 16)
        assert int(frame["pc"], 16) == int(module["base"], 16) + address + int(frame["offset"], 16)


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5", "-g -gz", "-g -flto"])
def test_source_adds_lines_and_inlined_calls(start, flags):
    target = shape(start, "plain", flags=flags.split())
    assert positions(snapshot(target.pid, "-s")) == POSITIONS
    assert not any("line" in frame for frame in snapshot(target.pid)["threads"][0]["frames"])
    assert re.search(rf"`inlined_once +{SOURCE}:{line_of('inlined_once')}  \[inlined\]",
                     run("-s", target.pid).stdout)


def test_lines_without_an_address_index(start, tmp_path):
    subprocess.run(["objcopy", "-R", ".debug_aranges", program("-g"), tmp_path / "shapes"],
                   check=True)
    assert positions(snapshot(hung(start, tmp_path / "shapes", "plain").pid, "-s")) == POSITIONS


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)], ids=["build-id", "checksum"])
@pytest.mark.parametrize("place", ["shapes.debug", ".debug/shapes.debug"])
def test_debug_file_by_link(start, tmp_path, place, flags):
    split_debug_file(program("-g", *flags), tmp_path / "shapes", tmp_path / place, link=True)
    target = hung(start, tmp_path / "shapes", "plain")
    assert positions(snapshot(target.pid, "-s")) == POSITIONS

    split_debug_file(program("-g", "-O0", *flags), tmp_path / "other", tmp_path / place)
    assert not any("function" in frame for frame in own_frames(snapshot(target.pid, "-s")))


def test_debug_file_by_build_id(start, tmp_path):
    split_debug_file(program("-g"), tmp_path / "shapes", tmp_path / "split")
    store_by_build_id(tmp_path / "store", build_id(program("-g")), tmp_path / "split", ".debug")
    target = hung(start, tmp_path / "shapes", "plain")
    assert not has_chain(snapshot(target.pid)["threads"][0])
    assert has_chain(snapshot(target.pid, "--debug-dir", tmp_path / "store")["threads"][0])
    assert positions(snapshot(target.pid, "-s", "--debug-dir", tmp_path / "store")) == POSITIONS


def test_debug_information_shared_by_dwz(start, tmp_path):
    copies = [copy(program("-gdwarf-4"), tmp_path / name) for name in ("shapes", "twin")]
    subprocess.run(["dwz", "-m", tmp_path / "shared.debug", *copies], check=True)
    assert positions(snapshot(hung(start, copies[0], "plain").pid, "-s")) == POSITIONS


def test_gnu_debugdata(start, tmp_path):
    split_debug_file(program(), tmp_path / "shapes", tmp_path / "mini")
    subprocess.run(["xz", tmp_path / "mini"], check=True)
    subprocess.run(["objcopy", "--add-section", f".gnu_debugdata={tmp_path}/mini.xz",
                    tmp_path / "shapes"], check=True)
    assert has_chain(snapshot(hung(start, tmp_path / "shapes", "plain").pid)["threads"][0], CHAIN)


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_exports_without_section_headers(start, tmp_path, style):
    subprocess.run(["eu-strip", "--strip-sections", "-o", tmp_path / "shapes",
                    program("-rdynamic", f"-Wl,--hash-style={style}")], check=True)
    thread = snapshot(hung(start, tmp_path / "shapes", "plain").pid)["threads"][0]
    assert has_chain(thread, ["hang", None, "outer", "main"])
