"""What the tests of building and packaging share."""

import contextlib
import fcntl
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness.tool import BUILD, ROOT, run

# These builds are about linking and installing, so they spend no time on optimising.
QUICK = ["--buildtype=plain", "-Dwerror=true", "-Dunit_tests=disabled"]

PLUGINS = sorted(path.parent.name for path in ROOT.glob("interp-plugins/*/meson.build")
                 if path.parent.name != "kit")

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="changing root or user takes root")


def call(*command, **options):
    """Runs a command that must succeed, and returns what it printed."""
    options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        ["nice", *map(str, command)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
    )
    output = done.stdout.decode(errors="replace")
    assert done.returncode == 0, f"{command} ended with {done.returncode}:\n{output[-6000:]}"
    return output


@contextlib.contextmanager
def shared_directory(name):
    """A directory that outlives the run, for one test process at a time."""
    directory = BUILD / "install-tests" / name
    directory.mkdir(parents=True, exist_ok=True)
    with open(f"{directory}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield directory


def build(directory, *options, source=ROOT, **environment):
    """Builds without a warning, and returns the log of setting up, if that was needed."""
    log = ""
    if not (directory / "build.ninja").exists():
        log = call("meson", "setup", *QUICK, *options, directory, source,
                   env=os.environ | environment)
    log += call("ninja", "-j1", "-C", directory)
    assert "warning:" not in log.lower(), log
    return log


def options_in_help():
    """Every spelling, such as -o and --output, with the name of its value or an empty one."""
    lines = re.findall(r"(?<=  )(?:(-\w), )?(--[\w-]+) ?([A-Z]*)", run("--help").stdout)
    return {name: value for *names, value in lines for name in names if name}


@dataclass
class Installation:
    prefix: Path
    destdir: Path = None

    @property
    def program(self):
        return self.prefix / "bin" / "pyperlstack"

    def environment(self):
        """That in which pkg-config finds this installation and no other."""
        (description,) = self.prefix.glob("**/pkgconfig/pyperlstack.pc")
        return os.environ | {"PKG_CONFIG_LIBDIR": str(description.parent),
                             "PKG_CONFIG_SYSROOT_DIR": str(self.destdir or "")}

    def build_lua_example(self, directory, *goals):
        shutil.copytree(ROOT / "examples" / "lua", directory, ignore=shutil.ignore_patterns("*.so"))
        call("make", "CFLAGS=-O1 -Wall -Wextra -Werror", *goals, cwd=directory,
             env=self.environment())
        return directory


def sysroot_file(path, sysroot, compiler, cpu):
    """Writes a meson cross file for building against the packages unpacked in sysroot."""
    libraries = sysroot / "usr" / "lib" / f"{cpu}-linux-gnu"
    path.write_text(f"""\
[binaries]
c = ['{compiler}', '--sysroot={sysroot}', '-B{libraries}', '-Wl,-rpath-link,{libraries}']
ar = '{cpu}-linux-gnu-ar'
strip = '{cpu}-linux-gnu-strip'
pkgconfig = 'pkg-config'
pkg-config = 'pkg-config'

[properties]
needs_exe_wrapper = true
sys_root = '{sysroot}'
pkg_config_libdir = ['{libraries}/pkgconfig', '{sysroot}/usr/share/pkgconfig']

[host_machine]
system = 'linux'
cpu_family = '{cpu}'
cpu = '{cpu}'
endian = 'little'
""")
    return path
