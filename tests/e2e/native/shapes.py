"""Starting the native targets."""

import shutil
import subprocess

from harness import compiler
from harness.tool import TARGETS, functions_of, in_order

CHAIN = ["hang", "inner", "outer", "main"]
WORKER_CHAIN = ["hang", "inner", "outer", "worker"]
LIBRARY_CHAIN = ["library_wait", "library_entry", "main"]


def program(*flags, **options):
    return compiler.build("native/shapes.c", "-O2", "-pthread", *flags, **options)


def hung(start, *command, threads=1, **options):
    """A target once all its threads have announced themselves and fallen asleep."""
    target = start(*command, **options)
    for _ in range(threads):
        target.report()
    target.wait_all_blocked()
    return target


def shape(start, name, *arguments, flags=(), **options):
    return hung(start, program(*flags), name, *arguments, **options)


def has_chain(thread, chain=CHAIN):
    return in_order(chain, functions_of(thread))


def line_of(marker):
    lines = (TARGETS / "native" / "shapes.c").read_text().split("\n")
    (number,) = [n for n, text in enumerate(lines, 1) if text.endswith(f"/* line: {marker} */")]
    return number


def copy(source, destination):
    """In another process: a file that this one had open for writing might not be executable yet."""
    subprocess.run(["cp", source, destination], check=True)
    return destination


def library(*flags):
    return compiler.build("native/library.c", "-O2", "-shared", "-fPIC", *flags, name="libhang.so")


def program_with_library(directory):
    """A program and its library, as private copies."""
    built = compiler.build("native/library.c", "-DPROGRAM", f"-L{library().parent}", "-lhang",
                           "-Wl,-rpath,$ORIGIN")
    return copy(built, directory / "program"), copy(library(), directory / "libhang.so")


def split_debug_file(source, stripped, debug_file, link=False):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["objcopy", "--only-keep-debug", "--compress-debug-sections", source,
                    debug_file], check=True)
    options = [f"--add-gnu-debuglink={debug_file}"] if link else []
    subprocess.run(["objcopy", "--strip-all", *options, source, stripped], check=True)


def store_by_build_id(directory, build_id, source, suffix=""):
    path = directory / ".build-id" / build_id[:2] / (build_id[2:] + suffix)
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(source, path)
