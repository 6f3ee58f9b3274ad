"""Runs the C unit tests."""

import subprocess

import pytest

from harness.tool import BUILD, PATIENCE

PROGRAMS = sorted(path for path in (BUILD / "tests" / "unit").rglob("test_*")
                  if path.is_file() and not path.suffix)


def test_unit_tests_were_built():
    assert PROGRAMS


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.name)
def test_unit(program):
    done = subprocess.run([program], capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
