"""Views of a thread's frames that the Perl tests compare."""

from harness.tool import frames_of

LOOPS = ("Perl_runops_standard", "Perl_runops_debug", "profiling_loop")
LANDMARKS = {
    "Perl_call_sv", "Perl_eval_sv", "Perl_amagic_call", "Perl_pp_sort", "Perl_regexec_flags",
    "perl_parse", "perl_run", "perl_destruct",
}


def is_xs(frame):
    return frame.get("detail") == "XS"


def as_caller(thread):
    """The frames that caller() knows of, in the form that Account.pm reports."""
    return [[frame["function"], frame["file"], frame.get("line", 0)]
            for frame in frames_of(thread, "perl") if not is_xs(frame)]


def shape(thread):
    """The order of the frames, innermost first.

    Perl frames go by their last name, XS subs are in [brackets], and the interpreter's entry points
    in <angles>. "|" is a run loop that has Perl frames directly above it.
    """
    words = []
    after_perl = False
    for frame in thread["frames"]:
        function = frame.get("function", "")
        if frame["kind"] == "perl":
            assert not frame.get("unplaced") and not frame.get("undecoded"), frame
            name = function.rpartition("::")[2]
            words.append(f"[{name}]" if is_xs(frame) else name)
        elif frame.get("signal"):
            words.append("<signal>")
        elif function in LANDMARKS:
            words.append(f"<{function.removeprefix('Perl_')}>")
        elif function in LOOPS and after_perl:
            words.append("|")
        after_perl = frame["kind"] == "perl" and not is_xs(frame)
    return " ".join(words)


def reports(target, count):
    """The next reports of a target by name, once their threads have all blocked."""
    found = {report["name"]: report for report in (target.report() for _ in range(count))}
    target.wait_blocked(*(report["tid"] for report in found.values()))
    return found
