"""Python calls Java, which calls Python, which rests. Prints Java's account of its part."""

import json
import sys

import jpype

# Debian keeps the jar where JPype does not look.
jpype.startJVM(*sys.argv[1:], classpath=["/usr/share/java/org.jpype.jar"])


def inner(item):
    frames = jpype.JClass("java.lang.Throwable")().getStackTrace()
    print(json.dumps([f"{frame.getClassName()}.{frame.getMethodName()}" for frame in frames]),
          flush=True)
    sys.stdin.read()


def outer():
    jpype.JClass("java.util.Optional").of("item").ifPresent(inner)


outer()
