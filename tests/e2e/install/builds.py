"""What the tests of building and packaging share."""

import contextlib
import fcntl
import os
import subprocess

from harness.tool import BUILD, ROOT

# These builds are about linking and installing, so they spend no time on optimising.
QUICK = ["--buildtype=plain", "-Dwerror=true", "-Dunit_tests=disabled"]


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
