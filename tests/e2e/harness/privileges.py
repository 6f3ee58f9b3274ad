"""Running things as an ordinary user, or in namespaces, where the machine allows it."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness.tool import BUILD, PROGRAM

NOBODY = 65534


def can(*command, **options):
    return subprocess.run([*command, "true"], capture_output=True, **options).returncode == 0


needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="changing users takes root")
needs_namespaces = pytest.mark.skipif(
    not can("unshare", "--mount", "--pid", "--fork"), reason="this user cannot create namespaces"
)


def as_user(uid=NOBODY):
    """Options for subprocess that drop root."""
    return {"user": uid, "group": uid, "extra_groups": []}


@pytest.fixture
def public():
    """A directory that anybody can use, with a copy of the tool, since the tree may be private."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        directory = Path(name)
        directory.chmod(0o777)
        (directory / "src").mkdir()
        (directory / "interp-plugins").mkdir()
        (directory / "build.ninja").touch()
        shutil.copy(PROGRAM, directory / "src")
        for plugin in (BUILD / "interp-plugins").glob("*.so"):
            shutil.copy(plugin, directory / "interp-plugins")
        yield directory


def program_in(directory):
    return directory / "src" / PROGRAM.name
