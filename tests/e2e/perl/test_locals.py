"""--locals writes arguments and lexical variables as Perl source, within bounds."""

import re

import pytest

from harness.tool import frames_of, snapshot
from perl import builds
from perl.stacks import reports

VALUES = {
    "@_": "()",
    "$undefined": "undef",
    "$negative": "-42",
    "$largest": "18446744073709551615",
    "$infinite": "Inf",
    "$empty": '""',
    "$escapes": r'"a\"\$\n\x00\x1b"',
    "$bytes": r'"\xff\xe9"',
    "$größe": '"snow ☃"',
    "$long": f'"{"x" * 120}"...',
    "@list": '(1, "two", [3])',
    "@sparse": "(undef, undef, 1)",
    "@many": f"({', '.join(map(str, range(1, 17)))}, ... 99984 more)",
    "%table": r'(a => {c => undef}, b => 2, "x y" => \1)',
    "$cycle": "[[[[...]]]]",
    "$loop": "\\\\\\\\...",
    "$object": 'bless({name => "db", peer => bless({...}, "Peer")}, "My::Handle")',
    "$code": r"\&main::values_of_each_kind",
    "$glob": r"\*main::STDOUT",
    "$pattern": "qr/(?^i:a+b)/",
    "$route": 'bless(qr/(?^:x)/, "Route")',
    "$tied": "<tied>",
    "%tied": "(<tied>)",
    "$shadowed": '"visible"',
}
INSTANCE = 'bless({$id = 7, $x = 1, @tags = ("a")}, "Point")'


def locals_by_frame(operand):
    (thread,) = snapshot(operand, "--locals")["threads"]
    frames = frames_of(thread, "perl")
    for local in (local for frame in frames for local in frame.get("locals", [])):
        assert local.get("argument", False) == (local["name"] == "@_")
    return [{local["name"]: local["value"] for local in frame.get("locals", [])}
            for frame in frames]


def check(build, frames):
    park, values, *outer = frames
    assert park["@_"] == '("locals")'
    assert f'"{values.pop("$fraction")}"' == values.pop("$printed_fraction")
    assert re.fullmatch(r'\(("\d+" => 1, ){16}\.\.\.\)', values.pop("%large"))
    booleans = values.pop("$true"), values.pop("$false")
    assert booleans == (("!!1", "!!0") if build.minor >= 36 else ('"1"', '""'))
    assert values.pop("$instance") == (INSTANCE if build.minor >= 38 else "undef")
    assert values == VALUES
    assert outer == [
        {"$compiled": "5"},
        {"$inside": '"block"'},
        {"@_": "()", "$before": '"cell"', "$captured": '"cell"'},
        {"@_": '(2, "again")', "$level": "2", "$captured": '"cell"',
         "$closure": r"\&main::__ANON__"},
        {"@_": "(1)", "$level": "1"},
        {"$file_scope": '"outer"'},
    ]


@pytest.mark.parametrize("build", builds.parameters(builds.ALL))
def test_values_and_scopes(perl, build):
    target = perl(build, "locals.pl")
    reports(target, 1)
    check(build, locals_by_frame(target.pid))


@pytest.mark.parametrize("build", builds.parameters([builds.SYSTEM, builds.OLDEST, builds.LATEST]))
def test_values_in_a_core(perl, build):
    target = perl(build, "locals.pl")
    reports(target, 1)
    check(build, locals_by_frame(target.operand("kernel")))


@pytest.mark.parametrize("scenario", ["require_file", "do_file"])
@pytest.mark.parametrize("build", builds.parameters([builds.SYSTEM, builds.OLDEST, builds.LATEST]))
def test_file_being_loaded_has_its_own_variables(perl, build, scenario):
    target = perl(build, "scenarios.pl", scenario)
    reports(target, 1)
    assert locals_by_frame(target.pid)[1] == {"$loading": '"module"'}


def test_freed_argument(start):
    target = start(builds.SYSTEM_PERL, "-e", r"""
        sub loses_argument { syswrite STDOUT, "{}\n"; undef @doomed; sleep }
        @doomed = map { "item $_" } 1;
        loses_argument(@doomed)""")
    target.report()
    target.wait_blocked()
    assert locals_by_frame(target.pid)[0] == {"@_": "(<freed>)"}


def test_values_stay_private_unless_asked_for(perl):
    target = perl(builds.SYSTEM, "locals.pl")
    reports(target, 1)
    (thread,) = snapshot(target.pid)["threads"]
    assert frames_of(thread, "perl")
    assert not any("locals" in frame for frame in thread["frames"])
