"""What the tool asks of the kernel."""

import tempfile
from pathlib import Path

from harness.tool import PROGRAM, environment, run


def traced(*arguments, strace=(), status=0):
    """Runs the tool and its worker under strace, and gives the result and the trace."""
    with tempfile.TemporaryDirectory() as directory:
        trace = Path(directory, "trace")
        # LeakSanitizer needs ptrace for itself.
        result = run("-f", "-qq", "-o", trace, *strace, PROGRAM, *arguments, program="strace",
                     status=status, env=environment(ASAN_OPTIONS="detect_leaks=0"))
        return result, trace.read_text()
