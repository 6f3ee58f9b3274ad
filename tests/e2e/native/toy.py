from harness import compiler
from harness.tool import ROOT


def toy_plugin(walk="orderly", *flags):
    """The options that load tests/targets/native/plugin.c."""
    header = (ROOT / "include" / "pyperlstack" / "plugin.h").stat().st_mtime_ns
    built = compiler.build("native/plugin.c", "-shared", "-fPIC", f"-I{ROOT}/include",
                           f"-DWALK={walk}", f"-DHEADER_TIME={header}", *flags, name="toy.so")
    return "--plugin-dir", built.parent
