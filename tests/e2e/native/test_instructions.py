"""The instruction decoder against objdump, over a whole C library and every opcode."""

import random
import re
import subprocess

from harness import compiler
from harness.tool import ROOT
from native.shapes import program

NO_OPERATION = b"\x90"
SLOT = 32


def disassemble(*arguments):
    """The address, bytes and text of each instruction."""
    listing = subprocess.check_output(
        ["objdump", "--insn-width=15", "-M", "intel64", *arguments], text=True)
    # objdump counts a wait prefix as part of the floating-point instruction after it.
    return re.findall(r"^ +(\w+):\t(?!(?:6[67] |4. )*9b)([0-9a-f ]+?) *\t(.*)", listing, re.M)


def decoded_lengths(codes):
    """Of those that the decoder takes."""
    decoder = ROOT / "interp-plugins" / "kit" / "x86.c"
    lengths = compiler.build("native/instruction_lengths.c", decoder, f"-I{ROOT}/interp-plugins",
                             f"-I{ROOT}/include", f"-DDECODER_TIME={decoder.stat().st_mtime_ns}")
    found = subprocess.check_output([lengths], input="\n".join(codes), text=True).split()
    return {code: int(length) for code, length in zip(codes, found) if length != "0"}


def misjudged(decoded):
    return [code for code, length in decoded.items() if length != len(code.split())]


def test_a_c_library():
    codes = {code for _, code, _ in disassemble("-d", program("-static"))}
    decoded = decoded_lengths(sorted(codes))
    assert len(decoded) > 0.999 * len(codes) > 10_000
    assert misjudged(decoded) == []


def beginnings():
    """What may stand before an opcode's last byte."""
    yield from ("", "66", "67", "48", "66 48")
    for implied, prefix in enumerate(["", "66", "f3", "f2"]):
        yield from (f"{prefix} {escape}" for escape in ("0f", "0f 38", "0f 3a"))
        yield f"c5 {0xf8 | implied:x}"
        for opcode_map in 1, 2, 3:
            yield f"c4 e{opcode_map} {0x7c | implied:x}"
            yield f"62 f{opcode_map} {0x7c | implied:x} 48"


def test_every_opcode_with_random_operands(tmp_path):
    """Each has a slot of its own, in which objdump finds its footing again."""
    generator = random.Random(1)
    code = tmp_path / "code"
    code.write_bytes(b"".join(
        (bytes.fromhex(beginning) + bytes([opcode]) + generator.randbytes(2))
        .ljust(SLOT, NO_OPERATION) for beginning in beginnings() for opcode in range(256)))
    # objdump gives a prefix that has no effect a line of its own.
    codes = {code for address, code, text in disassemble("-D", "-bbinary", "-mi386:x86-64", code)
             if int(address, 16) % SLOT == 0 and not re.search(r"bad|rex\S*\s*$", text)}
    decoded = decoded_lengths(sorted(codes))
    assert len(decoded) > 0.85 * len(codes) > 2000
    assert misjudged(decoded) == []
