"""The page in headless Chromium, from a server of its own, with no network."""

import http.client
import os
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

LEARNER = "learner:alpha=0.8,beta=1"
PATIENCE = 90_000  # milliseconds; reached only by a failure

if not (find_spec("solara") and find_spec("playwright")):
    pytest.skip('needs the extra app and playwright: ".[dev]"', allow_module_level=True)
if not (CHROMIUM := shutil.which("chromium") or shutil.which("chromium-browser")):
    pytest.skip("needs chromium on the PATH", allow_module_level=True)

from playwright.sync_api import expect, sync_playwright  # noqa: E402

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    # Without pytest's mark, Solara behaves as it does for a user.
    environment = {key: value for key, value in os.environ.items() if key != "PYTEST_CURRENT_TEST"}
    environment["SOLARA_HOME"] = str(tmp_path_factory.mktemp("solara"))
    log = tmp_path_factory.mktemp("server") / "stderr"
    command = [sys.executable, "-m", "ipdsim", "explore", "--port", "0", "--no-browser"]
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
            server.wait(30)
        finally:
            server.kill()
    assert "Traceback" not in log.read_text()


@pytest.fixture(scope="module")
def browser():
    flags = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def page(browser, address):
    page, faults = browser.new_page(viewport={"width": 1280, "height": 860}), []
    page.set_default_timeout(PATIENCE)
    own = address, "data:", "blob:"
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    page.on("response", lambda response: response.status < 500 or faults.append(response.url))
    page.goto(address)
    yield page
    page.close()
    assert not faults


def enter(tab, label, text):
    field = tab.get_by_label(label, exact=True).first
    field.fill(text)
    field.press("Enter")


def exact_row(**setting):
    exact = ipdsim.solve(ipdsim.Match(LEARNER, **setting)).frequencies
    return ["exact long run", *map(show, exact.values())]


def cells(tab, row):
    return tab.locator(".current tr").nth(row).locator("td")


def test_a_new_payoff_changes_the_exact_values_and_the_command_reproduces_the_run(page, cli):
    tab = page.locator(".match")
    expect(cells(tab, 2)).to_have_text(exact_row())
    enter(tab, "T", "1.5")
    changed = exact_row(game="R=1,S=-2,T=1.5,P=0")
    assert changed != exact_row()
    expect(cells(tab, 2)).to_have_text(changed)

    tab.locator(".slider-noise [role=slider]").press("ArrowRight")
    expect(cells(tab, 2)).to_have_text(exact_row(game="R=1,S=-2,T=1.5,P=0", noise=0.01))
    for rounds in 1000, 2000:
        tab.get_by_role("button", name="Step", exact=True).click()
        expect(tab.locator(".current pre").last).to_contain_text(f"--rounds {rounds} ")
    for command, row in zip(tab.locator("pre").all_inner_texts(), (2, 1), strict=True):
        frequencies = cli(command.removeprefix("ipdsim"), "--json").data["frequencies"]
        expect(cells(tab, row)).to_contain_text(list(map(show, frequencies.values())))


def test_bad_entries_and_lock_in_are_explained_in_place(page):
    tab = page.locator(".match")
    field = tab.get_by_label("S", exact=True)
    field.fill("<b>two</b>")
    expect(cells(tab, 2)).to_have_text(exact_row())  # its arrival must not wipe what is being typed
    field.press("Enter")
    expect(tab.locator(".v-input.error--text")).to_contain_text("number, got '<b>two</b>'")
    expect(tab.get_by_role("button", name="Step", exact=True)).to_be_disabled()
    for label, payoff in zip("RTPS", "9090", strict=True):
        enter(tab, label, payoff)
    expect(tab.locator(".current .notices")).to_contain_text("Play is locked in")


def test_the_lattice_plays_and_its_command_reproduces_it(page, cli, tmp_path, monkeypatch):
    page.get_by_role("tab", name="Lattice").click()
    tab = page.locator(".lattice")
    tab.get_by_role("button", name="Play", exact=True).click()
    expect(tab.locator("pre")).to_be_visible()
    first = tab.locator(".round").inner_text()
    expect(tab.locator(".round")).not_to_have_text(first)
    tab.get_by_role("button", name="Pause").click()
    expect(tab.get_by_role("button", name="Play", exact=True)).to_be_visible()
    tab.locator(".slider-alld [role=slider]").press("ArrowRight")
    expect(tab.locator(".current .round")).to_have_text("Round 0")
    tab.get_by_role("button", name="Step", exact=True).click()
    expect(tab.locator(".current pre")).to_contain_text("--shares 0.99,0.01 --rounds 1 ")
    monkeypatch.chdir(tmp_path)
    data = cli(tab.locator("pre").inner_text().removeprefix("ipdsim"), "--json").data
    expect(cells(tab, 3)).to_have_text(["all", "1,024", show(data["cooperation"])])
    assert (tmp_path / "lattice.png").exists()


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Host": "other.example"}, 403), ({"Origin": "http://other.example"}, 403)],
)
def test_only_the_pages_own_requests_are_served(address, headers, status):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
    connection.request("GET", "/readyz", headers=headers)
    assert connection.getresponse().status == status
    connection.close()


def test_a_port_in_use_is_refused(address, cli):
    assert "Choose another" in cli(f"explore --port {urlsplit(address).port}").refusal()
