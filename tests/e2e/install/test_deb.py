"""The Debian package, installed by apt into a root that is thrown away."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness.runtimes import CACHE
from harness.tool import ROOT, run
from install.builds import PLUGINS, call, needs_root
from install.job import JOBS, SCRIPTS, check_job

pytestmark = [pytest.mark.matrix, pytest.mark.long]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    options = {"DEB_BUILD_OPTIONS": "noopt noautodbgsym parallel=1"}
    log = call(ROOT / "tools" / "build-deb", tmp_path_factory.mktemp("deb"),
               env=os.environ | options)
    return Path(log.splitlines()[-1])


@pytest.fixture(scope="module")
def root(package, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    call("tar", "-xf", CACHE / "install" / "root.tar", "-C", root)
    assert not list(root.glob("usr/lib/*/libdw*"))
    shutil.copy(package, root)
    shutil.copytree(SCRIPTS, root / "scripts")
    call("unshare", "--net", *entering(root), "apt-get", "install", "--yes",
         "--no-install-recommends", f"/{package.name}",
         env=os.environ | {"DEBIAN_FRONTEND": "noninteractive", "TMPDIR": "/tmp"})
    yield root
    shutil.rmtree(root)


def entering(root):
    return ["--mount-proc", f"--root={root}"]


def test_lintian_has_nothing_against_it(package):
    assert not re.findall(r"^[EW]: .*", call("lintian", "--allow-root", package), re.M)


def test_it_has_the_version_of_the_program(package):
    assert call("dpkg-deb", "--field", package, "Version").split() == \
        run("--version").stdout.split()[1:]


def test_it_has_the_licence_of_the_sources(package):
    terms = (ROOT / "LICENSE").read_text().split("\n\n", 2)[2]
    copyright = call("sh", "-c", 'dpkg-deb --fsys-tarfile "$0" | tar -xO "$1"', package,
                     "./usr/share/doc/pyperlstack/copyright")
    assert " ".join(terms.split()) in " ".join(copyright.replace("\n .\n", "\n").split())


def test_it_depends_on_every_library_that_is_loaded_on_first_use(package):
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.c"))
    sonames = re.findall(r'^DEFINE_LIBRARY\([^"]*"(.*)"', sources, re.M)
    assert "libdw.so.1" in sonames
    for soname in sonames:
        owner = call("dpkg-query", "--search", f"*-linux-gnu/{soname}").split(":")[0]
        field = "Recommends" if "debuginfod" in soname else "Depends"
        assert owner in re.split("[ ,\n]", call("dpkg-deb", "--field", package, field))


@needs_root
def test_installed_it_has_every_plugin(root):
    listed = run(*entering(root), "pyperlstack", "--list-plugins", program="unshare").stdout
    assert re.findall(r"^(\w+) \(/usr/", listed, re.M) == PLUGINS


@needs_root
@pytest.mark.parametrize("kind", ["python", "perl"])
def test_installed_it_does_the_main_job(root, start, kind):
    interpreter, script = JOBS[kind]
    target = start("unshare", *entering(root), interpreter, f"/scripts/{script}")
    account = target.report()
    target.wait_blocked()
    result = run(*entering(root), "pyperlstack", "--json", "--source", target.pid,
                 program="unshare")
    check_job(*result.snapshots, kind, account)
