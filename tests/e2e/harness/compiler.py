"""Builds native test targets, once for each source text and set of flags."""

import hashlib
import os
import subprocess
from pathlib import Path

from harness.tool import BUILD, TARGETS


def build(source, *flags, name=None, compiler="cc"):
    """Compiles tests/targets/SOURCE and returns the file, which is shared: copy it to change it."""
    source = TARGETS / source
    command = [compiler, str(source), *map(str, flags)]
    digest = hashlib.sha256(repr(command).encode())
    for path in [source, *sorted({*source.parent.glob("*.h"), *TARGETS.glob("*/*.h")})]:
        digest.update(path.read_bytes())
    output = BUILD / "targets" / digest.hexdigest()[:16] / (name or source.stem)
    if not output.exists():
        output.parent.mkdir(parents=True, exist_ok=True)
        unfinished = Path(f"{output}.{os.getpid()}")
        subprocess.run([*command, "-o", unfinished], check=True)
        # A parallel test may be running the file already, so the first to finish wins.
        try:
            os.link(unfinished, output)
        except FileExistsError:
            pass
        unfinished.unlink()
    return output
