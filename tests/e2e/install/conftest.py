import pytest

pytest.register_assert_rewrite("install")

from harness.tool import BUILD  # noqa: E402
from install.builds import Installation, call  # noqa: E402


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    """The build under test, installed under a DESTDIR."""
    destination = tmp_path_factory.mktemp("destdir")
    call("meson", "install", "--no-rebuild", "-C", BUILD, "--destdir", destination)
    (program,) = destination.glob("**/bin/pyperlstack")
    return Installation(program.parents[1], destination)
