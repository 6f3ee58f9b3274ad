"""The instruction decoder against objdump, over a whole C library."""

import re
import subprocess

from harness import compiler
from harness.tool import ROOT
from native.shapes import program


def test_lengths_equal_objdumps():
    decoder = ROOT / "src" / "unwind" / "instruction_x86_64.c"
    lengths = compiler.build("native/instruction_lengths.c", decoder, f"-I{ROOT}/src",
                             f"-DDECODER_TIME={decoder.stat().st_mtime_ns}")
    listing = subprocess.check_output(["objdump", "-d", "--insn-width=15", program("-static")],
                                      text=True)
    # objdump counts a wait prefix as part of the floating-point instruction after it.
    codes = sorted(set(re.findall(r"^ +\w+:\t(?!9b)([0-9a-f ]+?) *\t", listing, re.MULTILINE)))
    found = subprocess.check_output([lengths], input="\n".join(codes), text=True).split()

    decoded = {code: int(length) for code, length in zip(codes, found) if length != "0"}
    assert len(decoded) > 0.9 * len(codes) > 10_000
    assert [code for code, length in decoded.items() if length != len(code.split())] == []
