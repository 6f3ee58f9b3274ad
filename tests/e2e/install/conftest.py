import pytest

pytest.register_assert_rewrite("install")

from harness.tool import BUILD  # noqa: E402
from install.builds import Installation, call  # noqa: E402
from install.guest import RELEASES, Guest, add_targets, install_into  # noqa: E402


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    """The build under test, installed under a DESTDIR."""
    destination = tmp_path_factory.mktemp("destdir")
    call("meson", "install", "--no-rebuild", "-C", BUILD, "--destdir", destination)
    (program,) = destination.glob("**/bin/pyperlstack")
    return Installation(program.parents[1], destination)


@pytest.fixture(scope="session")
def boot(tmp_path_factory):
    """The arm64 guest of a release, which stays up for later tests."""
    overlay = tmp_path_factory.mktemp("overlay")
    install_into(overlay)
    add_targets(overlay)
    guests = {}

    def guest_of(release):
        if release not in guests:
            guests[release] = Guest(release, overlay, tmp_path_factory.mktemp("guest"))
        return guests[release]

    yield guest_of
    for machine in guests.values():
        machine.end()


@pytest.fixture(scope="module", params=RELEASES)
def guest(request, boot):
    return boot(request.param)


@pytest.fixture(scope="module")
def latest(boot):
    """For what takes too long to emulate twice."""
    return boot(RELEASES[-1])
