"""The page and the report, in headless Chromium."""

import contextlib
import csv
import http.server
import os
import threading
import time
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import (
    DIABETES,
    TUNE_DIABETES,
    find_program,
    run,
    run_csv,
    run_json,
    wait_for,
    write_table,
)
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.select import Select

HOSTILE = ["<img src=x onerror=document.title=1>", "=1+1", "</script><b>"]


class Browser(webdriver.Chrome):
    def all(self, selector):
        return self.find_elements("css selector", selector)

    def one(self, selector):
        return wait_for(lambda: self.all(selector), 20)[0]

    def text(self, selector="body"):
        return self.execute_script(
            "return document.querySelector(arguments[0])?.textContent ?? ''", selector
        )

    def press(self, label, within="body"):
        (found,) = [b for b in self.all(f"{within} button") if b.text == label]
        self.execute_script("arguments[0].click()", found)

    def choose(self, name, option):
        Select(self.one(f"select[name='{name}']")).select_by_value(option)

    def point(self, right, down):
        """Moves the pointer to this many pixels from the first heat map's middle."""
        self.one(".heat svg")
        return ActionChains(self, duration=0).move_to_element_with_offset(
            self.one(".heat"), right, down
        )

    def model(self):
        """The panel's numbers, at the full precision that their tooltips have."""
        rows = "[...document.querySelectorAll('aside tr')]"
        return dict(
            self.execute_script(
                f"return {rows}.map(r => [r.cells[0].title, +r.cells[1].title])"
            )
        )

    def download(self, action):
        # Chromium drops downloads that come faster than ten a second.
        time.sleep(0.12)
        action()
        (path,) = wait_for(
            lambda: [*self.folder.glob("*.csv"), *self.folder.glob("*.svg")], 20
        )
        text = wait_for(path.read_text)
        path.unlink()
        return text

    def errors(self):
        return [
            entry for entry in self.get_log("browser") if entry["source"] != "network"
        ]


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    options, folder = webdriver.ChromeOptions(), tmp_path_factory.mktemp("downloads")
    for flag in [
        "headless",
        "disable-gpu",
        "disable-quic",
        "no-first-run",
        "disable-background-networking",
        "disable-component-update",
        "disable-sync",
        "no-proxy-server",
        "disable-dev-shm-usage",
    ]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.add_argument("--window-size=1400,1100")
    allow = {"profile.default_content_setting_values.automatic_downloads": 1}
    options.add_experimental_option(
        "prefs", {"download.default_directory": str(folder)} | allow
    )
    with Browser(
        service=Service(find_program("chromedriver")), options=options
    ) as driver:
        driver.folder = folder
        yield driver


@pytest.fixture
def browser(chromium):
    yield chromium
    chromium.get("about:blank")
    assert chromium.errors() == []


def assert_is_query(model, *source):
    weight = ",".join(
        repr(value) for name, value in model.items() if name.startswith("w.")
    )
    (row,) = run_csv("query", *source, "--weight", weight)
    assert len(model) > 4
    assert model == {name: pytest.approx(float(row[name]), rel=1e-12) for name in model}


def test_a_session_is_followed_live_and_reads_as_query_does(browser, fleet):
    browser.get(fleet.page)
    wait_for(lambda: "no sessions yet" in browser.text("main"))
    remote = fleet.session("d")
    fleet.spawn(*TUNE_DIABETES, *remote)
    wait_for(lambda: "waiting for workers" in browser.text("main"))
    browser.execute_script("document.querySelector('.sessions a').click()")
    wait_for(lambda: "no map yet" in browser.text("main"))
    fleet.worker()
    wait_for(
        lambda: (
            "converged" in browser.text(".summary")
            and "The min model" in browser.text("aside")
        )
    )
    selected = run_json("status", *remote)["selected"]
    for rule, model in selected.items():
        browser.press(rule, "aside")
        assert browser.model()["cv_mean"] == model["cv_mean"]

    for axes in ("λ and α", "weights"):
        browser.choose("Axes", axes)
        seen = []
        for place in ((-40, 30), (30, -20)):
            browser.point(*place).perform()
            assert "Under the pointer" in browser.text("aside h3")
            assert "Read off the map" in browser.text(".trust")
            seen.append(browser.model())
            assert_is_query(seen[-1], *remote)
        # Right is a stronger penalty or more L1, and up is more L1 or more L2.
        for name in ("lambda", "alpha") if axes == "λ and α" else ("w.l1", "w.l2"):
            assert seen[1][name] > seen[0][name]

    browser.choose("Axes", "λ and α")
    browser.point(0, 0).click().perform()
    before = browser.model()
    browser.one(".heat").send_keys(Keys.ARROW_UP)
    pinned = browser.model()
    assert pinned["alpha"] == pytest.approx(before["alpha"] + 0.01)
    solved = browser.download(lambda: browser.press("Solve exactly and download"))
    (row,) = csv.DictReader(solved.splitlines())
    wait_for(lambda: "Solved exactly" in browser.text(".trust"))
    assert float(row["coef.bmi"]) == browser.model()["coef.bmi"] != pinned["coef.bmi"]
    assert_is_query(browser.model(), *remote, "--exact")

    for name in ("samples", "mesh"):
        browser.one(f"input[name={name}]").click()
    samples = browser.all("figure:first-child .heat [aria-description=samples] circle")
    assert len(samples) >= run_json("status", *remote)["samples"] - 1
    assert (
        browser.one("[aria-description=mesh] path").get_attribute("d").count("M") > 100
    )


def test_a_report_works_offline_and_every_plot_downloads(browser, tmp_path):
    report, source = tmp_path / "report.html", tmp_path / "map.bezmap"
    run(*TUNE_DIABETES, "--out", source, "--report", report)
    assert report.stat().st_size < 10_000_000
    browser.get(report.as_uri())
    browser.point(-30, 20).click().perform()
    assert_is_query(browser.model(), source)
    browser.point(60, -40).key_down(Keys.SHIFT).click().key_up(Keys.SHIFT).perform()
    loaded = browser.execute_script("return performance.getEntriesByType('resource')")
    assert [entry for entry in loaded if entry["name"].startswith("http")] == []

    figures = browser.all("figure")
    assert len(figures) == 8
    for figure in figures:
        svg, table = figure.find_elements("css selector", "figcaption button")
        assert ElementTree.fromstring(browser.download(svg.click)).tag.endswith("svg")
        rows = list(csv.DictReader(browser.download(table.click).splitlines()))
        assert len({row["alpha"] for row in rows}) > 5
        assert_is_query(
            {name: float(text) for name, text in rows[7].items() if name != "exact"},
            source,
        )

    turnable = browser.one(".turnable")
    before = turnable.get_attribute("innerHTML")
    ActionChains(browser, duration=0).drag_and_drop_by_offset(
        turnable, 60, 20
    ).perform()
    assert turnable.get_attribute("innerHTML") != before


def test_more_objectives_are_shown_a_slice_at_a_time(browser, fleet, tmp_path):
    fleet.worker()
    remote, report = fleet.session("many"), tmp_path / "report.html"
    run(
        *TUNE_DIABETES,
        *remote,
        "--penalty",
        "l1,l2,fused,smooth",
        "--max-samples",
        200,
        "--report",
        report,
    )
    assert report.stat().st_size < 10_000_000

    def pointed():
        # The plots are replaced when a new slice arrives.
        with contextlib.suppress(StaleElementReferenceException):
            browser.point(10, 10).perform()
        return browser.model()

    for address in (report.as_uri(), f"{fleet.page}/#many"):
        browser.get(address)
        browser.choose("Corner 3", "fused")
        wait_for(lambda: pointed().get("w.fused", 0) > 0)
        assert browser.model()["w.l2"] == 0
        assert_is_query(browser.model(), *remote)
    browser.one("input[name=l2]").send_keys(Keys.CONTROL, "a", Keys.NULL, "0.25\n")
    wait_for(lambda: pointed()["w.l2"] == 0.25)
    assert_is_query(browser.model(), *remote)


def test_names_stay_text(browser, tmp_path):
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], 30)
    params = write_table(tmp_path / "params.csv", weights, HOSTILE)
    values = write_table(tmp_path / f"{HOSTILE[0]}.csv", weights**2, HOSTILE)
    run(
        "fit",
        "--params",
        params,
        "--values",
        values,
        "--report",
        tmp_path / "report.html",
    )
    browser.get((tmp_path / "report.html").as_uri())
    browser.point(0, 0).perform()
    assert browser.text("h1") == HOSTILE[0]
    assert all(name in browser.text("aside") for name in HOSTILE)
    assert browser.all("body img, body b") == []
    assert browser.title.endswith("bezmap")
    header = next(
        csv.reader(
            browser.download(browser.all("figcaption button")[1].click).splitlines()
        )
    )
    assert header[:3] == [f"w.{name}" for name in HOSTILE]
    assert not any(cell.startswith(tuple("=+-@")) for cell in header)


def test_the_page_asks_for_a_token(browser, idle_fleet, monkeypatch):
    monkeypatch.setenv("BEZMAP_TOKEN", "secret")
    idle_fleet.serve("--workers", 1)
    run(
        "tune",
        DIABETES,
        "--target",
        "progression",
        "--penalty",
        "lasso",
        *idle_fleet.session("one"),
    )
    browser.get(f"{idle_fleet.page}/#one")
    browser.one("input").send_keys("wrong\n")
    wait_for(lambda: "not one of the server's" in browser.text(".trouble"))
    browser.one("input").send_keys("secret\n")
    wait_for(lambda: len(browser.all("figure .plot > svg")) == 8)


def test_another_site_can_neither_read_nor_act(chromium, fleet, tmp_path):
    weights = write_table(tmp_path / "w.csv", np.eye(2))
    run("submit", *fleet.session("s"), "--params", weights, "--values", weights)

    class Blank(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Blank) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        chromium.get(f"http://localhost:{site.server_port}/")
        outcomes = chromium.execute_async_script(
            """const [server, done] = arguments;
            const body = '{"name": "s"}', method = "POST";
            const json = {"Content-Type": "application/json"};
            Promise.all([
              fetch(server + "/metrics"),
              fetch(server + "/v1/GetSession", {method, body, headers: json}),
              fetch(server + "/v1/DeleteSession", {method, body, headers: json}),
              fetch(server + "/v1/DeleteSession", {method, body, mode: "no-cors"}),
            ].map(call => call.then(reply => reply.text(), () => ""))).then(done)""",
            fleet.page,
        )
        site.shutdown()
    chromium.errors()
    assert outcomes == [""] * 4
    assert run_json("status", *fleet.session("s"))["samples"] == 2
