"""Installing from the release tarball, and building on Debian 13."""

import platform
import shutil

import pytest
from harness.runtimes import CACHE
from harness.tool import ROOT, run
from install.builds import PLUGINS, QUICK, Installation, build, call, shared_directory, sysroot_file
from install.job import check_all_jobs

pytestmark = [pytest.mark.matrix, pytest.mark.long]

INSTALLED = {
    "bin/pyperlstack",
    "include/pyperlstack/plugin.h",
    "lib/pkgconfig/pyperlstack.pc",
    "lib/pkgconfig/pyperlstack-kit.pc",
    "lib/libpyperlstack-kit.a",
    *(f"include/pyperlstack/kit/{header.name}" for header in ROOT.glob("interp-plugins/kit/*.h")),
    *(f"lib/pyperlstack/{name}.so" for name in PLUGINS),
    "share/bash-completion/completions/pyperlstack",
    "share/fish/vendor_completions.d/pyperlstack.fish",
    "share/man/man1/pyperlstack.1",
    "share/man/man3/pyperlstack-plugin.3",
    "share/man/man5/pyperlstack-json.5",
    "share/pyperlstack/pyperlstack-watch@.service",
    "share/pyperlstack/pyperlstack.schema.json",
    "share/zsh/site-functions/_pyperlstack",
}


def clone(directory):
    if not (ROOT / ".git").exists():
        pytest.skip("this tree is not a git checkout")
    call("git", "clone", "--quiet", ROOT.as_uri(), directory / "source")
    return directory / "source"


def tarball(directory):
    call("meson", "setup", *QUICK, directory / "dist", clone(directory))
    call("meson", "dist", "--no-tests", "--formats=gztar", "-C", directory / "dist")
    (archive,) = directory.glob("dist/meson-dist/*.tar.gz")
    shutil.rmtree(directory / "source")
    call("tar", "-xf", archive, "-C", directory)
    (source,) = directory.glob("pyperlstack-*")
    return source


def test_an_installation_stands_alone_and_can_be_moved(start, tmp_path):
    """The tarball has just the files of a clone, and every other build is by gcc."""
    trees = tmp_path / "trees"
    prefix = tmp_path / "prefix"
    log = build(trees / "build", f"--prefix={prefix}", "--libdir=lib", source=tarball(trees),
                CC="clang")
    assert "C compiler for the host machine: clang " in log
    call("meson", "install", "-C", trees / "build")
    shutil.rmtree(trees)
    assert {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()} == \
        INSTALLED

    Installation(prefix).build_lua_example(tmp_path / "lua", "install")
    moved = Installation(prefix.rename(tmp_path / "another place"))
    link = tmp_path / "link"
    link.symlink_to(moved.program)
    assert f"lua ({moved.prefix}/" in run("--list-plugins", program=link).stdout
    check_all_jobs(start, link)


def test_it_builds_and_runs_with_the_libraries_of_debian_13(start, tmp_path):
    sysroot = CACHE / "install" / "debian13"
    libraries = sysroot / "usr" / "lib" / f"{platform.machine()}-linux-gnu"
    (loader,) = libraries.glob("ld-linux-*")
    with shared_directory("debian13") as directory:
        machine = sysroot_file(directory / "machine.ini", sysroot, "gcc", platform.machine())
        build(directory / "build", "--cross-file", machine,
              f"-Dc_link_args=-Wl,--dynamic-linker={loader},--disable-new-dtags,-rpath={libraries}")
        program = directory / "build" / "src" / "pyperlstack"
        assert f"{libraries}/libunwind.so" in call(loader, "--list", program)
        check_all_jobs(start, program, "--source")
