"""--format folded and svg."""

import subprocess
from xml.etree import ElementTree

import pytest

from aggregate.scenes import frame, made_up, saved, start_pool
from harness.tool import run

SVG = "{http://www.w3.org/2000/svg}"
FLAMEGRAPH_PL = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"

PROFILE = saved(made_up(
    *[["libc.so`read", "load:7", "main:2"]] * 3,
    [{"kind": "kernel", "function": "schedule"}, "libc.so`poll", "main:2"],
    *[[{"kind": "perl", "function": "Report::render"}, "draw:9", "main:3"]] * 2,
    *[[{"kind": "js", "function": "render"}, {"kind": "js", "function": "render"}]] * 2,
))
HOSTILE = ['</text><script>window.hacked = 1</script>', '"><img src="x" onerror="hacked = 1"/>',
           "]]>&amp;", "a;b 12", "two\nlines \x1b[0m \uffff"]
HOSTILE_PROFILE = saved(made_up(*[[{"kind": name, "function": name}] for name in HOSTILE]))


def folded(*arguments, **options):
    return run("--format", "folded", *arguments, **options).stdout.splitlines()


def svg(profile):
    return run("--format", "svg", "-", input=profile).stdout


def boxes_of(page):
    return [box for box in ElementTree.fromstring(page).iter(f"{SVG}svg")
            if "box" in box.get("class", "")]


def test_folded_stacks_run_from_the_outermost_frame_and_end_in_a_count():
    assert folded("-", input=PROFILE) == [
        "main (app.py:2);libc.so`poll;schedule_[k] 1",
        "main (app.py:2);load (app.py:7);libc.so`read 3",
        "main (app.py:3);draw (app.py:9);Report::render 2",
        "render;render 2",
    ]


def test_every_sample_of_every_thread_and_task_is_in_a_line(start):
    lines = folded("-n", 4, "--tasks", start_pool(start, 3).pid)
    counts = {path: int(count) for path, _, count in (line.rpartition(" ") for line in lines)}
    assert sorted(count for path, count in counts.items() if "[task];" not in path) == [4, 12]
    assert sorted(count for path, count in counts.items() if "[task];" in path) == [4, 24]


def test_calls_from_one_native_function_are_one_frame():
    process = made_up(["app`main"], [frame("app`main") | {"offset": "0x99"}])
    assert folded("-", input=saved(process)) == ["app`main 2"]


def test_doubts_are_not_drawn_as_facts():
    process = made_up(["app`cut"], ["app`work", frame("lost") | {"unplaced": True}], [])
    process["threads"][0]["truncated"] = "no unwind tables"
    assert folded("-", input=saved(process)) == [
        "[no frames] 1", "[truncated];app`cut 1", "lost (app.py:1) [unplaced];app`work 1"]


def test_names_stay_text():
    lines = folded("-", input=HOSTILE_PROFILE)
    assert len(lines) == len(HOSTILE) and not any(";" in line or "\x1b" in line for line in lines)
    assert "a\\x3bb\\x2012 1" in lines

    shown = {box.find(f"{SVG}text").text for box in boxes_of(svg(HOSTILE_PROFILE))}
    assert shown == {"all", *HOSTILE[:4], "two\\nlines \\x1b[0m \\uffff"}


def test_the_graph_is_drawn_without_its_script_and_needs_no_other_file():
    page = svg(PROFILE)
    places = {box.find(f"{SVG}text").text: (box.get("x"), box.get("width"), int(box.get("y")))
              for box in boxes_of(page)}
    assert places["load (app.py:7)"][:2] == ("12.5000%", "37.5000%")
    assert places["all"][2] > places["main (app.py:2)"][2] > places["load (app.py:7)"][2]
    assert not any(word in page for word in ("href", "src=", "url(", "@import"))


def test_a_very_deep_stack_keeps_both_ends():
    deep = saved(made_up(["leaf", *["recurse"] * 100_000, "main"]))
    shown = [box.find(f"{SVG}text").text for box in boxes_of(svg(deep))]
    assert len(shown) < 600 and {"leaf (app.py:1)", "[frames left out]"} <= set(shown)
    assert folded("-", input=deep)[0].count(";") == 100_001


@pytest.mark.matrix
def test_flamegraph_pl_reads_the_folded_stacks():
    lines = "\n".join(folded("-", input=PROFILE + HOSTILE_PROFILE.replace(b"\\uffff", b"")))
    drawn = subprocess.run(["/usr/bin/perl", FLAMEGRAPH_PL], input=lines, text=True,
                           capture_output=True, check=True)
    assert not drawn.stderr
    assert "all (13 samples" in drawn.stdout and "load (app.py:7) (3 samples" in drawn.stdout


@pytest.fixture(scope="module")
def browser():
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    for argument in ("--headless=new", "--no-sandbox", "--disable-gpu", "--window-size=1200,600",
                     "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield driver


class Page:
    def __init__(self, browser, directory, profile):
        self.browser = browser
        path = directory / "flame.svg"
        path.write_text(svg(profile))
        browser.get(path.as_uri())

    def element(self, name):
        return self.browser.find_element("css selector", f"#{name}")

    def rectangle(self, name):
        return self.browser.execute_script(
            "return boxes.find((box) => box.name === arguments[0]).element.querySelector('rect')",
            name)

    def share(self, name):
        """Of the graph's width, as it is drawn."""
        ours, whole = (
            self.browser.execute_script("return arguments[0].getBoundingClientRect().width", each)
            for each in (self.rectangle(name), self.rectangle("all")))
        return pytest.approx(ours / whole, abs=0.01)

    def colour(self, name):
        return self.rectangle(name).value_of_css_property("fill")

    def _hands(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.browser, duration=0)

    def click(self, name):
        self._hands().click(self.rectangle(name)).perform()

    def type(self, keys):
        self._hands().send_keys(keys).perform()


@pytest.mark.matrix
def test_each_language_has_its_colour(browser, tmp_path):
    page = Page(browser, tmp_path, PROFILE)
    examples = ("load (app.py:7)", "Report::render", "render", "libc.so`read", "schedule")
    assert len({page.colour(name) for name in examples}) == len(examples)
    assert page.colour("load (app.py:7)") == page.colour("main (app.py:3)")


@pytest.mark.matrix
def test_a_click_zooms_and_the_button_resets(browser, tmp_path):
    page = Page(browser, tmp_path, PROFILE)
    assert page.share("load (app.py:7)") == 3 / 8
    page.click("main (app.py:2)")
    assert page.share("load (app.py:7)") == 3 / 4 and page.share("draw (app.py:9)") == 0
    assert "main (app.py:2): 4 samples (50.00%)" in page.element("status").text
    page.element("reset").click()
    assert page.share("load (app.py:7)") == 3 / 8 and page.share("draw (app.py:9)") == 2 / 8
    assert not browser.get_log("browser")


@pytest.mark.matrix
@pytest.mark.parametrize("words, boxes, share", [
    ("RENDER", 3, "50.0%"), ("load (app", 1, "37.5%"), ("read$|poll", 2, "50.0%")])
def test_search_marks_frames_and_counts_each_stack_once(browser, tmp_path, words, boxes, share):
    page = Page(browser, tmp_path, PROFILE)
    page.type(f"/{words}")
    assert len(browser.find_elements("css selector", ".match")) == boxes
    assert share in page.element("matched").text


@pytest.mark.matrix
def test_names_stay_text_in_a_browser(browser, tmp_path):
    page = Page(browser, tmp_path, HOSTILE_PROFILE)
    for name in HOSTILE[:2]:
        page.click(name)
        assert name in page.element("status").text
        page.element("reset").click()
    assert browser.execute_script("return window.hacked") is None
    assert len(browser.find_elements("css selector", "script, img")) == 1
    assert not browser.get_log("browser")
