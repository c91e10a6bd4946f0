"""The page stays true while sessions, the server and the way to it change."""

import http.server
import json
import shlex
import signal
import threading

import numpy as np
import pytest
from browser import assert_is_query, proxy
from harness import DIABETES, TUNE_DIABETES, run, run_json, wait_for, write_table
from selenium.webdriver import ActionChains

# Its exact answers need a worker.
TUNE_HUBER = (*TUNE_DIABETES, "--family=huber")
SOLVE = "Solve exactly and download"


def submit(fleet, name, weights):
    params = write_table(fleet.folder / "w.csv", weights)
    values = write_table(fleet.folder / "v.csv", weights**2)
    run("submit", *fleet.session(name), "--params", params, "--values", values)


def test_the_hints_lead_from_an_empty_server_to_a_model(each_browser, fleet):
    browser = each_browser

    def follow_hint(index, **names):
        _, *words = shlex.split(browser.texts("code")[index])
        fleet.spawn(*(names.get(word, word) for word in words))

    browser.get(fleet.page)
    browser.see("no sessions yet")
    follow_hint(0, DATA=DIABETES, COLUMN="progression", NAME="d")
    browser.see("waiting for workers")
    browser.one(".sessions a").click()
    browser.see("no map yet")
    follow_hint(0)
    browser.see("converged", ".summary")
    browser.see("The min model")
    assert browser.texts("code") == []
    for rule, model in run_json("status", *fleet.session("d"))["selected"].items():
        browser.press(rule)
        assert browser.model()["cv_mean"] == model["cv_mean"]


def test_a_slow_solve_keeps_to_its_own_model(browser, fleet):
    remote, worker = fleet.session("d"), fleet.worker()
    run(*TUNE_HUBER, *remote)
    browser.visit(f"{fleet.page}/#d?model=0.9,0.05,0.05")
    approximate = browser.model()
    browser.execute_script(
        """const plain = fetch, held = new Promise(go => window.release = go);
        window.fetch = async (address, request) => {
          if (request.body.includes('"exact":true')) await held;
          return plain(address, request);
        }"""
    )
    browser.press(SOLVE)
    browser.see("Solving")
    browser.enter("lambda", "0.5")
    moved = browser.model()
    text = browser.download(lambda: browser.execute_script("release()"))
    assert text.splitlines()[1].startswith("0.9,0.05,0.05,")
    assert browser.model() == moved != approximate
    assert "Read off the map" in browser.text(".trust")

    (row,) = browser.table(SOLVE)
    browser.see("Solved exactly")
    assert row["coef.bmi"] == browser.model()["coef.bmi"] != moved["coef.bmi"]
    assert_is_query(browser.model(), *remote, "--exact")

    # A failure says what to do, and goes when that is done.
    worker.terminate()
    wait_for(lambda: "worker" not in browser.text(".summary"))
    browser.enter("lambda", "0.7")
    browser.settle()
    browser.press(SOLVE)
    browser.see(f"bezmap worker --session d --server {fleet.address}", "[role=status]")
    fleet.worker()
    wait_for(lambda: browser.text("[role=status]") == "")


def test_nothing_outlives_its_session_or_its_visit(each_browser, fleet):
    browser, remote = each_browser, fleet.session("d")
    fleet.worker()
    run(*TUNE_HUBER, *remote)
    browser.visit(f"{fleet.page}/#d")
    for place in ("#", "#d", "#", "#d"):
        browser.execute_script("location.hash = arguments[0]", place)
    browser.settle()
    browser.enter("lambda", "0.5")
    pinned, panel = browser.model(), browser.one("aside")
    polls = "return performance.getEntriesByName(arguments[0]).length"
    address = f"{fleet.page}/v1/GetSession"
    first = browser.execute_script(polls, address)
    wait_for(lambda: browser.execute_script(polls, address) > first + 1)
    assert browser.all("aside") == [panel]
    sizes = browser.execute_script(
        "return performance.getEntriesByName(arguments[0]).map(e => e.decodedBodySize)",
        address,
    )
    assert 0 < sizes[-1] < sizes[0] / 4
    assert browser.table(SOLVE)[0]["w.l1"] == pinned["w.l1"]

    # The page does not see the moment between the two sessions.
    browser.execute_script(
        """const plain = fetch, held = new Promise(go => window.release = go);
        window.fetch = async (...call) => (await held, plain(...call))"""
    )
    run("delete", *remote)
    run("tune", DIABETES, "--target=bmi", "--family=huber", *remote)
    browser.execute_script("release()")
    browser.see("regression of “bmi”")
    assert "coef.progression" in browser.model()
    assert "Read off the map" in browser.text(".trust")
    assert_is_query(browser.model(), *remote)

    run("delete", *remote)
    browser.see("'d'", ".trouble")
    assert browser.all("aside, figure") == []


def test_news_moves_neither_the_scroll_the_focus_nor_a_link(each_browser, fleet):
    browser, random = each_browser, np.random.default_rng(0)
    submit(fleet, "s", random.dirichlet([1, 1, 1], 20))
    browser.get(fleet.page)
    ActionChains(browser).click_and_hold(browser.one(".sessions a")).perform()
    submit(fleet, "s", random.dirichlet([1, 1, 1], 20))
    browser.see("40", ".sessions")
    ActionChains(browser).release().perform()

    browser.settle()
    heat = browser.all(".heat")[-1]
    browser.execute_script("arguments[0].focus()", heat)
    top, drawn = (
        browser.execute_script("return scrollY"),
        heat.get_attribute("innerHTML"),
    )
    submit(fleet, "s", np.eye(3))
    wait_for(lambda: heat.get_attribute("innerHTML") != drawn)
    browser.see("43 samples")
    assert browser.switch_to.active_element == heat
    assert browser.execute_script("return scrollY") == pytest.approx(top, abs=40)
    assert top > 300


def test_behind_a_proxy_trouble_is_named_while_it_lasts(each_browser, fleet):
    browser = each_browser
    submit(fleet, "s", np.random.default_rng(0).dirichlet([1, 1, 1], 20))
    with proxy(fleet.folder, fleet.page) as address:
        browser.get(address)
        browser.one(".sessions a").click()
        assert_is_query(browser.model(), *fleet.session("s"))

        fleet.server.send_signal(signal.SIGSTOP)
        browser.see("stopped answering. What is below may be out of date", ".trouble")
        fleet.server.send_signal(signal.SIGCONT)
        wait_for(lambda: browser.all(".trouble") == [])

        fleet.server.kill()
        browser.see("a proxy sent “502 Bad Gateway”", ".trouble")
        browser.point(10, 10).click().perform()
        fleet.serve("--http", fleet.page.removeprefix("http://"))
        browser.leave()
        wait_for(lambda: browser.all(".trouble") == [])
        assert_is_query(browser.model(), *fleet.session("s"))


def test_a_token_is_asked_for_and_can_be_changed(browser, idle_fleet, monkeypatch):
    monkeypatch.setenv("BEZMAP_TOKENS", "admin secret\nread narrow other")
    monkeypatch.setenv("BEZMAP_TOKEN", "secret")
    idle_fleet.serve("--workers", 1)
    run(*TUNE_DIABETES, "--penalty=lasso", *idle_fleet.session("one"))
    browser.get(f"{idle_fleet.page}/#one")
    browser.one("input").send_keys("wrong\n")
    browser.see("not one of the server's", ".trouble")
    browser.one("input").send_keys("narrow\n")
    browser.one(".banner")
    browser.press("Change the token")
    browser.one("header input").send_keys("secret\n")
    browser.settle()
    assert len(browser.all(".plot > svg")) == 8
    assert browser.all(".trouble") == []


def test_a_session_without_a_map_shows_its_models(browser, fleet):
    fleet.worker()
    run(*TUNE_DIABETES, *fleet.session("whole"))
    spec = json.loads(fleet.http("/v1/GetSession", {"name": "whole"})[1])["spec"]
    session = {"name": "d", "spec": spec | {"skipMap": True}}
    assert fleet.http("/v1/CreateSession", {"session": session})[0] == 200
    browser.get(f"{fleet.page}/#d?model=1se")
    browser.see("The 1se model")
    assert "has no map" in browser.text()
    chosen = run_json("status", *fleet.session("d"))["selected"]["1se"]
    assert browser.table("Download")[0]["cv_mean"] == chosen["cv_mean"]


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
