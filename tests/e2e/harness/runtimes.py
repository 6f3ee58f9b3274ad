"""Where the runtime matrix is, and whether this run covers it."""

import os
from pathlib import Path

import pytest

_CACHE_HOME = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
CACHE = Path(os.environ.get("PYPERLSTACK_RUNTIMES", _CACHE_HOME / "pyperlstack" / "runtimes"))
MATRIX = os.environ.get("PYPERLSTACK_MATRIX") == "1"


def matrix_parameter(value, label):
    """A test parameter that counts only when the matrix is asked for; then it has to exist."""
    return pytest.param(value, id=label, marks=pytest.mark.matrix)
