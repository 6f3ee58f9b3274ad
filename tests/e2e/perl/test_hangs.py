"""The evidence behind findings, on each build. The gallery's own tests use the system's Perl."""

import time

import pytest

from gallery.scene import GALLERY, Scene
from harness.runtimes import matrix_parameter
from harness.target import wait_until
from harness.tool import PATIENCE, frames_of, snapshot
from perl import builds

READY = r'syswrite STDOUT, "{}\n";'
WITH_THREADS = [
    "queue_never_ended", "producer_died", "detached_producer", "queue_full", "semaphore_leaked",
    "lost_signal", "fork_lock", "end_joins_worker", "destructor_awaits_child",
    "pipe_closed_at_exit",
]
MATCHES = ["match_backtracks", "substitution_backtracks"]
ENDLESS = r"my $slow = qr/^(?:a+b?){1,40}$/; my $text = 'a' x 90 . '!';"


def scene(kind, name):
    return Scene(GALLERY / kind / f"perl_{name}.pl")


@pytest.fixture
def program(perl, tmp_path):
    """Starts a program that is given as text, and waits for its report."""
    def start_program(build, text):
        (tmp_path / "program.pl").write_text(text)
        target = perl(build, tmp_path / "program.pl")
        target.report()
        return target

    return start_program


def first_finding(pid, *options):
    return next(iter(snapshot(pid, *options, status=None).get("findings", [])), {})


def finding_of_cause(pid, cause):
    deadline = time.monotonic() + PATIENCE
    while (finding := first_finding(pid)).get("cause") != cause and time.monotonic() < deadline:
        time.sleep(0.1)
    assert finding.get("cause") == cause, finding
    return finding


def check_scene(perl, build, name):
    hang = scene("hangs", name)
    target = perl(build, hang.path)
    target.report()
    finding_of_cause(target.pid, hang.value("cause"))
    deadline = time.monotonic() + PATIENCE
    while (judged := hang.judge(target.pid))[0] and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not judged[0], judged[1]


@pytest.mark.parametrize("name", WITH_THREADS)
@pytest.mark.parametrize("build", builds.parameters(builds.WITH_MODULES))
def test_waits_and_exits(perl, build, name):
    if name == "queue_full" and build.minor < 24:
        pytest.skip("its Thread::Queue has no limit")
    check_scene(perl, build, name)


@pytest.mark.parametrize("name", MATCHES)
@pytest.mark.parametrize("build", builds.parameters(builds.ALL))
def test_a_lasting_match_is_named(perl, build, name):
    check_scene(perl, build, name)


@pytest.mark.parametrize("statement, what", [
    ("my @parts = split $slow, $text", "a split with /^(?:a+b?){1,40}$/"),
    ('package Path; use overload q{""} => sub { $text }; bless([]) =~ $slow',
     "a match with /^(?:a+b?){1,40}$/"),
    (r"$text = qq{x$text}; $text =~ s/^x|(?:a+b?){1,40}$/length $&/ge",
     "a substitution with /^x|(?:a+b?){1,40}$/"),
])
@pytest.mark.parametrize("build", builds.parameters([builds.SYSTEM, builds.OLDEST, builds.LATEST]))
def test_other_ops_that_match(program, build, statement, what):
    target = program(build, f"{ENDLESS} {READY} {statement}")
    assert finding_of_cause(target.pid, "spin")["message"].endswith(what)


@pytest.mark.parametrize("build", builds.parameters([builds.SYSTEM, builds.OLDEST, builds.LATEST]))
def test_the_subject_is_shown_only_with_locals(program, build):
    target = program(build, f"{ENDLESS} {READY} lc($text) =~ $slow")
    finding_of_cause(target.pid, "spin")
    assert "aaaa" not in str(snapshot(target.pid))
    (frame,) = frames_of(snapshot(target.pid, "--locals")["threads"][0], "perl")
    values = {local["name"]: local["value"] for local in frame["locals"]}
    assert values["(subject)"] == '"' + "a" * 90 + '!"'


@pytest.mark.parametrize("loop", [
    "for (1 .. 1e15) { $text =~ $slow }",
    "my $tries = 0; $tries++ until $text =~ $slow",
    "my @texts = map { qq{$text$_} } 1 .. 9; 1 until grep { /$slow/ } @texts",
    "1 until $text =~ /a+[bc]/ or $text =~ /a+[de]/",
    "my @texts = map { 'a' x 1e6 } 1 .. 9; 1 until grep { /ab/ } @texts",
])
def test_many_quick_matches_are_no_spell(program, loop):
    target = program(builds.SYSTEM, f"{ENDLESS} $text = substr $text, -15; {READY} {loop}")
    assert [first_finding(target.pid) for _ in range(10)] == [{}] * 10


@pytest.mark.parametrize("ending", ["", "exit 1", "die"])
@pytest.mark.parametrize("build", builds.parameters([builds.SYSTEM, builds.OLDEST, builds.LATEST]))
def test_a_destructor_at_the_end_is_part_of_the_exit(program, build, ending):
    target = program(build, f"sub DESTROY {{ {READY} sleep }} my $it = bless []; {ending}")
    target.wait_blocked()
    assert snapshot(target.pid)["threads"][0]["flags"] == ["exiting"]


@pytest.mark.parametrize("text", [
    "if (@ARGV == 0) { my $it = bless []; my $other } print 1",
    "use threads; threads->create(sub { our $it = bless []; 1 })->join",
])
def test_an_earlier_destructor_is_not(program, text):
    target = program(builds.SYSTEM, f"sub DESTROY {{ {READY} sleep }} {text}")
    target.wait_blocked()
    assert not any("flags" in thread for thread in snapshot(target.pid)["threads"])


@pytest.mark.parametrize("build", builds.parameters(builds.WITH_MODULES))
def test_only_installed_modules_are_library_code(program, tmp_path, build):
    (tmp_path / "lib" / "perl").mkdir(parents=True)
    (tmp_path / "lib" / "perl" / "Own.pm").write_text(f"sub visit {{ {READY} sleep }} 1")
    target = program(build, f"use lib '{tmp_path}/lib/perl'; use Own; use File::Find;"
                            r"find(\&visit, '.')")
    target.wait_blocked()
    frames = frames_of(snapshot(target.pid)["threads"][0], "perl")
    assert len(frames) > 2
    for frame in frames:
        assert frame.get("library", False) == frame["file"].endswith("File/Find.pm")


def in_matrix(names):
    return [matrix_parameter(name, name) for name in names]


@pytest.mark.parametrize("name", in_matrix(
    [f"{name}{loop}" for loop in ("", "_ev") for name in (
        "anyevent_server", "anyevent_periodic", "anyevent_until_signal", "mojolicious_idle")]
    + ["starman_idle", "queue_pool_idle"]))
def test_a_service_with_no_work_is_idle(tmp_path, name):
    with scene("healthy", name).playing(tmp_path) as (_, pid):
        assert finding_of_cause(pid, "no-work")["verdict"] == "idle"


@pytest.mark.parametrize("source", ["live", "gcore"])
@pytest.mark.parametrize("model", in_matrix(["Perl", "EV"]))
def test_watchers_are_listed_with_their_callbacks(program, model, source):
    target = program(builds.SYSTEM, f"""BEGIN {{ $ENV{{PERL_ANYEVENT_MODEL}} = '{model}' }}
        use AnyEvent; AnyEvent::detect; pipe my $out, my $in; my $cv = AE::cv;
        sub on_data {{ $cv->send }}
        sub on_time {{ $cv->send }}
        sub on_signal {{ $cv->send }}
        my @guards = (AE::io($out, 0, \\&on_data), AE::timer(900, 900, \\&on_time),
                      AE::signal(USR1 => \\&on_signal));
        {{ my $dropped = AE::timer(800, 0, \\&on_time) }}
        {READY} $cv->recv""")
    wait_until(lambda: snapshot(target.pid)["threads"][0].get("wait", {}).get("kind") == "condvar",
               "the loop rests")
    (loop,) = snapshot(target.operand(source))["loops"]
    assert sorted((handle["type"], handle["callback"]) for handle in loop["handles"]) == [
        ("reader", "main::on_data (program.pl:3)"), ("signal", "main::on_signal (program.pl:5)"),
        ("timer", "main::on_time (program.pl:4)")]


@pytest.mark.parametrize("holder", in_matrix([
    "sub { $promise->resolve }",
    "do { weaken(my $weak = $promise); sub { $weak->resolve } }",
    "do { my $box = [$promise]; sub { $box->[0]->resolve } }",
]))
def test_a_promise_that_a_callback_can_reach_is_not_given_up(program, holder):
    target = program(builds.SYSTEM, f"""use Mojo::Promise; use Scalar::Util 'weaken';
        my $promise = Mojo::Promise->new; Mojo::IOLoop->timer(900 => {holder});
        {READY} $promise->then(sub {{ }})->wait""")
    assert finding_of_cause(target.pid, "holder")["verdict"] == "waiting"


def test_a_thread_that_wakes_another_is_not_waiting(tmp_path):
    with scene("healthy", "queue_pool_busy").playing(tmp_path) as (_, pid):
        for _ in range(100):
            for thread in snapshot(pid, status=None)["threads"]:
                wait = thread.get("wait", {})
                assert not wait.get("object", "").startswith("room"), "these queues have no limit"
                assert thread["tid"] not in [party["tid"] for party in wait.get("on", [])]
