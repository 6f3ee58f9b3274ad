"""--help, the man page and the completions, run by their own shells, agree with the parser."""

import os
import re
import shlex

import pytest
from harness.tool import ROOT, run
from install.builds import call, options_in_help


def complete_in_bash(share, *words):
    script = (f"source {share}/bash-completion/completions/pyperlstack; "
              'COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); '
              '_pyperlstack "$1" "${@: -1}" "${@: -2:1}"; printf "%s\\n" "${COMPREPLY[@]}"')
    return set(call("bash", "-c", script, "bash", "pyperlstack", *words).split())


def complete_in_fish(share, *words):
    line = shlex.quote(" ".join(["pyperlstack", *words]))
    script = f"source {share}/fish/vendor_completions.d/pyperlstack.fish; complete -C {line}"
    output = call("fish", "--no-config", "-c", script, env=os.environ | {"HOME": str(share)})
    return {line.split("\t")[0] for line in output.splitlines()}


def complete_in_zsh(share, *words):
    """Presses the tab key in a zsh on a pseudo-terminal, which prints what it is offered."""
    script = (ROOT / "tests" / "targets" / "install" / "complete.zsh")
    return set(call("zsh", "-f", script, share / "zsh" / "site-functions",
                    " ".join(["pyperlstack", *words]), timeout=120).split())


@pytest.fixture(params=[complete_in_bash, complete_in_fish, complete_in_zsh],
                ids=["bash", "fish", "zsh"])
def complete(request, staged):
    return lambda *words: request.param(staged.prefix / "share", *words)


def test_help_has_every_option_of_the_parser():
    table = re.search(r"specs\[\] = \{(.*?)\n\};", (ROOT / "src/cli/options.c").read_text(), re.S)
    names = re.findall(r'\{[^,]+,\s*"([\w-]+)"', table[1])
    assert {f"--{name}" for name in names} == {name for name in options_in_help() if name[1] == "-"}
    assert "help" in names


def test_the_man_page_has_every_option_and_no_other():
    page = (ROOT / "man" / "pyperlstack.1").read_text().replace("\\-", "-")
    section = re.search(r"^\.SH OPTIONS\n(.*?)^\.SH ", page, re.M | re.S)[1]
    entries = " ".join(re.findall(r"^\.TP\n(.*)", section, re.M))
    assert set(re.findall(r"(?<![\w-])--?\w[\w-]*", entries)) == set(options_in_help())


def test_completion_offers_every_option(complete):
    assert complete("-") == set(options_in_help())


@pytest.mark.parametrize("option", ["--frames", "--format", "--color"])
def test_completion_offers_the_choices_that_the_parser_takes(complete, option):
    refusal = run(option, "?", status=64).stderr
    assert complete(option, "") == set(re.search("one of (.*), not", refusal)[1].split(", "))


def test_completion_offers_files_as_targets_but_only_directories_for_some_options(
        complete, tmp_path, monkeypatch):
    (tmp_path / "core.1").touch()
    (tmp_path / "cores").mkdir()
    monkeypatch.chdir(tmp_path)
    assert {name.rstrip("/") for name in complete("cor")} == {"core.1", "cores"}
    assert {name.rstrip("/") for name in complete("--sysroot", "cor")} == {"cores"}
