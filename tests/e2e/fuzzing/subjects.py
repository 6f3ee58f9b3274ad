"""The real processes whose cores get corrupted."""

from harness.target import asleep
from harness.tool import TARGETS

SUBJECTS = {
    "python": ["/usr/bin/python3", TARGETS / "fuzz" / "subject.py"],
    "perl": ["/usr/bin/perl", TARGETS / "fuzz" / "subject.pl"],
    "v8": ["node", "--allow-natives-syntax", "--sparkplug", TARGETS / "fuzz" / "subject.js"],
}


def core_of(start, *command):
    return asleep(start, *command).kernel_core()
