"""The page in headless Chromium, from a server of its own, with no network."""

import http.client
import os
import re
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import ipdsim
from ipdsim.core.results import show

DILEMMA = "R=3&S=0&T=5&P=1"
PATIENCE = 240_000  # milliseconds; reached only by a failure

if not (find_spec("solara") and find_spec("playwright")):
    pytest.skip('needs the extra app and playwright: ".[dev]"', allow_module_level=True)
if not (CHROMIUM := shutil.which("chromium") or shutil.which("chromium-browser")):
    pytest.skip("needs chromium on the PATH", allow_module_level=True)

from playwright.sync_api import expect, sync_playwright  # noqa: E402

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def address(tmp_path_factory, rules_file):
    # Without pytest's mark, Solara behaves as it does for a user.
    environment = {key: value for key, value in os.environ.items() if key != "PYTEST_CURRENT_TEST"}
    environment["SOLARA_HOME"] = str(tmp_path_factory.mktemp("solara"))
    log = tmp_path_factory.mktemp("server") / "stderr"
    command = [sys.executable, "-m", "ipdsim", "explore", "--port", "0", "--no-browser"]
    command += ["--rules", str(rules_file)]
    folder = Path(ipdsim.__file__).parents[1]
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, text=True, env=environment, cwd=folder
        ) as server,
    ):
        try:
            printed = server.stdout.readline().strip()
            assert printed.startswith("http://127.0.0.1:"), log.read_text()
            yield printed
            server.send_signal(signal.SIGINT)
            server.wait(120)
        finally:
            server.kill()
    assert "Traceback" not in log.read_text()


@pytest.fixture(scope="module")
def browser():
    flags = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield chromium.new_context(viewport={"width": 1280, "height": 720})  # one cache for all


@pytest.fixture
def page(browser, address):
    page, faults = browser.new_page(), []
    page.set_default_timeout(PATIENCE)
    own = address, "data:", "blob:"
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    page.on("response", lambda response: response.status < 500 or faults.append(response.url))
    page.on("pageerror", faults.append)
    yield page
    page.close()
    assert not faults


def field(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def type_in(page, name, text):
    """Over what is there, and without Enter."""
    field(page, name).click(click_count=3)
    page.keyboard.type(text)


def press(page, name):
    """One click, at once, of a mouse whose button is down for as long as a finger holds it."""
    box = page.get_by_role("button", name=name, exact=True).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=100)


def drag(page, name, value):
    """Take the slider's thumb, and move it until the field beside it reads the value."""
    slider = page.get_by_role("slider", name=name, exact=True)
    slider.scroll_into_view_if_needed()
    low, high, now = slider.evaluate("range => [+range.min, +range.max, +range.value]")
    box, thumb = slider.bounding_box(), 16

    def place(number):
        return box["x"] + thumb / 2 + (box["width"] - thumb) * (number - low) / (high - low)

    middle = box["y"] + box["height"] / 2
    page.mouse.move(place(now), middle)
    page.mouse.down()
    for pixels in 0, -1, 1, -2, 2:
        page.mouse.move(place(value) + pixels, middle, steps=2)
        if float(field(page, name).input_value()) == value:
            break
    page.mouse.up()
    expect(field(page, name)).to_have_value(f"{value:g}")


def cells(page, row):
    return page.locator(".current .run tr").nth(row).locator("td")


def commands(page):
    return page.locator(".current pre")


def output(cli, command):
    return cli(command.inner_text().removeprefix("ipdsim"), "--json").data


def assert_exact_values_hold(page, solved):
    """Each is within a unit of its last digit, even at the solver's largest error."""
    expect(cells(page, 2).last).not_to_be_empty()
    shown = cells(page, 2).all_inner_texts()[1:]
    for text, value in zip(shown, solved["frequencies"].values(), strict=True):
        unit = 10.0 ** -len(text.partition(".")[2])
        assert abs(float(text) - value) + solved["error"] <= unit <= max(1e-6, 20 * solved["error"])


def test_what_is_typed_counts_without_enter_and_the_notice_is_in_sight(page, address, cli):
    page.goto(address)
    for name, payoff in zip("RSTP", "3051", strict=True):
        type_in(page, name, payoff)
    drag(page, "alpha of the row player", 0.9)
    notice = page.locator(".current .notices")
    expect(notice).to_contain_text(re.compile(r"2 states: mostly DD \(7[56].*mostly CC \(2[34]"))
    expect(commands(page)).to_contain_text("alpha=0.9,beta=1 --game R=3,S=0,T=5,P=1")
    for part in notice, page.locator("img[alt^=Chart]"), page.locator(".run"):
        expect(part).to_be_in_viewport(ratio=1)

    drag(page, "alpha of the row player", 0.8)
    page.get_by_label("column player", exact=True).select_option("pavlov")
    expect(commands(page)).to_contain_text("alpha=0.8,beta=1 pavlov")
    assert_exact_values_hold(page, output(cli, commands(page)))

    page.get_by_label("column player", exact=True).select_option("extort")
    type_in(page, "further parameters of the column player", "chi=3")
    drag(page, "noise", 0.05)
    expect(commands(page)).to_contain_text("extort:chi=3 --game R=3,S=0,T=5,P=1 --noise 0.05")
    for rounds in 1000, 2000:
        press(page, "Step")
        expect(commands(page).last).to_contain_text(f"--rounds {rounds} ")
    frequencies = output(cli, commands(page).last)["frequencies"]
    expect(cells(page, 1)).to_have_text(["so far", *(f"{p:.6f}" for p in frequencies.values())])

    before = commands(page).first.inner_text()
    page.reload()
    expect(commands(page)).to_have_text(before)
    expect(field(page, "further parameters of the column player")).to_have_value("chi=3")


def test_bad_links_and_entries_are_explained_and_one_click_then_plays(page, address):
    page.goto(f"{address}/?row=<b>mine</b>.py")
    expect(page.locator(".link")).to_contain_text("cannot be used: its row is '<b>mine</b>.py'")
    expect(field(page, "R")).to_have_value("1")
    for text, message in ("<b>two</b>", "got '<b>two</b>'"), ("0,5", "decimals with a point"):
        type_in(page, "S", text)
        expect(page.locator(".view")).not_to_have_class(re.compile("current"))
        expect(field(page, "S")).to_have_accessible_description(re.compile(message))
    type_in(page, "S", "0.5")
    press(page, "Play")
    expect(commands(page).last).to_contain_text("S=0.5,T=2,P=0 --rounds")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()


def test_rules_have_sliders_and_exact_values_on_a_telephone(page, address, cli):
    page.set_viewport_size({"width": 400, "height": 800})
    page.goto(f"{address}/?{DILEMMA}&row=bush-mosteller&row.aspiration=2&column=tft&noise=0.01")
    expect(commands(page)).to_contain_text("bush-mosteller:rate=0.5,aspiration=2 tft")
    assert_exact_values_hold(page, output(cli, commands(page)))

    page.get_by_label("row player", exact=True).select_option("follower")
    expect(page.locator(".controls")).to_contain_text("the <b>other's</b> last move")
    drag(page, "rate of the row player", 0.9)
    page.get_by_label("mood of the row player").select_option("keen")
    type_in(page, "pull of the row player", "12")  # beyond its slider, but not its range
    press(page, "Step")
    expect(commands(page).last).to_contain_text("simulate follower:rate=0.9,pull=12,mood=keen tft")
    assert_exact_values_hold(page, output(cli, commands(page).first))

    expect(page.locator(".many")).to_contain_text("16 runs of 1,000 rounds")
    chart = page.get_by_role("img", name="running frequency over 1,000 rounds")
    expect(chart).to_be_in_viewport()
    assert (
        chart.evaluate("image => image.naturalWidth") == chart.bounding_box()["width"]
    )  # unshrunk
    edges = "parts => parts.map(part => part.getBoundingClientRect().right)"
    assert max(page.locator(".explorer :is(td, input, select, button)").evaluate_all(edges)) <= 400


def test_the_lattice_shows_its_work_and_stays_where_it_is_paused(
    page, address, cli, tmp_path, monkeypatch
):
    page.goto(f"{address}/?tab=lattice&lattice.step=100")
    drag(page, "side", 64)
    menu = page.get_by_label("player", exact=True)
    listed = set(menu.locator("option").all_inner_texts())
    assert {"ewa", "tiring"} <= listed
    assert not {"tft", "follower"} & listed
    for _ in range(5):
        press(page, "Step")
    expect(page.get_by_role("progressbar", name="Playing to round 500")).to_be_visible()
    press(page, "Pause")
    assert int(page.locator(".settled .round").inner_text().removeprefix("Round ")) < 500
    press(page, "Play")
    expect(page.locator(".settled")).to_be_hidden()
    expect(page.locator(".round")).not_to_have_text(page.locator(".round").inner_text())
    press(page, "Pause")
    rounds = page.locator(".settled .round").inner_text().removeprefix("Round ")
    expect(page.locator(".many")).to_contain_text(f"16 runs of {rounds} rounds")  # comes last
    page.get_by_label("rounds a step").select_option("1")
    press(page, "Step")
    expect(page.locator(".settled .round")).to_have_text(f"Round {int(rounds) + 1}")

    drag(page, "side", 10)
    drag(page, "allc", 0.1)
    drag(page, "alld", 0.2)
    menu.select_option("alld")
    press(page, "Step")
    expect(commands(page)).to_contain_text("--shares 0.9,0.1 --rounds 1 ")
    expect(page.locator(".run td:first-child")).to_have_text(["alld", "allc", "all"])
    expect(page.get_by_role("img", name="10% of the agents cooperated")).to_be_visible()
    monkeypatch.chdir(tmp_path)
    cooperation = output(cli, commands(page))["cooperation"]
    expect(cells(page, 3)).to_have_text(["all", "100", show(cooperation)])


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/readyz", {}, 200),
        ("/readyz", {"Host": "other.example"}, 403),
        ("/readyz", {"Origin": "http://other.example"}, 403),
        ("/?modelid=1", {}, 400),
    ],
)
def test_only_the_pages_own_requests_are_served(address, path, headers, status):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
    connection.request("GET", path, headers=headers)
    assert connection.getresponse().status == status
    connection.close()


def test_a_port_in_use_is_refused(address, cli):
    assert "Choose another" in cli(f"explore --port {urlsplit(address).port}").refusal()
