"""Reading, choosing and publishing a model, on a report and on a finished session."""

import base64
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from browser import assert_is_query
from harness import (
    PENGUINS,
    TUNE_DIABETES,
    Fleet,
    find_program,
    planted,
    run,
    run_json,
    wait_for,
    write_table,
)
from selenium.webdriver import Keys

HOSTILE = ["<img src=x onerror=document.title=1>", "=1+1", "</script><b>"]
LONG = "number_of_times_that_the_customer_called_about_their_bill_in_month_"
FAMILIES = Path(__file__).with_name("families")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A server with no worker left, and each of its sessions as a report."""
    site = Fleet(tmp_path_factory.mktemp("site"))
    site.serve()
    worker = site.worker()
    random = np.random.default_rng(1)
    x = random.normal(size=(300, 40))
    y = x[:, :30] @ np.linspace(3, 1, 30) + random.normal(size=300) * 4
    # Importance is not size, and the target is near 1e9.
    site.units = 10.0 ** random.integers(-2, 3, 40)
    table = np.column_stack([x * site.units, 1e4 * y + 1e9])
    site.names = [f"{LONG}{j}" for j in range(40)]
    site.spreads = dict(zip(site.names, table.std(axis=0), strict=False))
    write_table(site.folder / "long.csv", table, [*site.names, "spend"])
    for name, tune in {
        "net": (*TUNE_DIABETES, "--family=huber"),
        "long": ("tune", site.folder / "long.csv", "--target=spend"),
        "four": (*TUNE_DIABETES, "--penalty=l1,fused,l2", "--max-samples=300"),
    }.items():
        run(*tune, *site.session(name), "--report", site.folder / f"{name}.html")
    worker.terminate()
    worker.wait()
    site.live = lambda name: f"{site.page}/#{name}"
    site.report = lambda name: (site.folder / f"{name}.html").as_uri()
    yield site
    site.close()


@pytest.fixture(params=["live", "report"])
def address(request, site):
    return getattr(site, request.param)


def report_of(folder, *command):
    run(*command, "--report", folder / "report.html")
    assert (folder / "report.html").stat().st_size < 10_000_000
    return (folder / "report.html").as_uri()


def coefficients(model):
    return {name[5:]: value for name, value in model.items() if name[:5] == "coef."}


def svg_of(browser, title):
    return ElementTree.fromstring(browser.download(lambda: browser.press("SVG", title)))


def test_every_nonzero_is_listed_by_importance(browser, site, address):
    browser.visit(address("long"))
    for rule in ("1se", "min"):
        browser.press(rule)
        whole = run_json("select", *site.session("long"), "--rule", rule)[
            "coefficients"
        ]
        kept = [name for name in whole if whole[name]]
        kept.sort(key=lambda name: -abs(whole[name]) * site.spreads[name])
        assert 20 < len(kept) < 40 or rule == "min"
        assert list(coefficients(browser.model()).items()) == [
            (name, whole[name]) for name in kept
        ]
        assert coefficients(browser.table("Download")[0]) == whole
    assert browser.texts(".output span:not(.bar)") == kept

    # A model that no rule selected is whole too, and needs no worker.
    browser.point(-30, 20).click().perform()
    browser.leave()
    (saved,) = browser.table("Download")
    assert len(coefficients(saved)) == 40
    assert_is_query(saved, *site.session("long"))


def test_a_search_picks_the_paths_and_heat_maps(each_browser, site, address):
    browser = each_browser
    browser.visit(address("long"))
    weakest = site.names[39]
    assert weakest not in browser.plotted("Coefficient paths")
    browser.enter("search", "MONTH_39 bill")
    assert list(coefficients(browser.model())) == [weakest]
    browser.one(".output input").click()
    browser.enter("search", "month_38")
    browser.settle()
    assert browser.texts("h3")[:3] == [weakest, site.names[38], "CV error"]
    assert weakest in browser.plotted("Coefficient paths")
    row = browser.table("CSV", weakest)[1000]
    assert f"coef.{weakest}" in row
    assert_is_query(row, *site.session("long"))


def test_no_text_is_cut_or_says_the_same_twice(each_browser, site):
    browser = each_browser
    browser.visit(site.report("long") + "#?search=month_1")
    outside = browser.execute_script(
        """return [...document.querySelectorAll(".plot text")].filter(text => {
          const inner = text.getBoundingClientRect();
          const outer = text.closest("svg").getBoundingClientRect();
          return inner.left < outer.left - 1 || inner.right > outer.right + 1 ||
            inner.top < outer.top - 1 || inner.bottom > outer.bottom + 1;
        }).map(text => text.textContent)"""
    )
    assert outside == []
    ticks = browser.parts("CV curve", "[aria-label='y-axis tick label'] text")
    values = [float(tick.get_attribute("textContent")) for tick in ticks]
    assert len(values) > 2 and min(values) > 1e9 and (np.diff(values) > 0).all()
    assert all(f"{LONG}1{j}" in browser.plotted("Coefficient paths") for j in range(10))


@pytest.mark.parametrize(
    "flags, words",
    [
        (
            (PENGUINS, "--target=sex", "--family=binomial", "--drop-missing"),
            ["Binomial regression of “sex”", "log odds of “male”", "deviance on 10"],
        ),
        (
            (FAMILIES / "iris.csv.gz", "--target=y", "--family=multinomial"),
            ["Multinomial", "5 features", "intercept of cvirginica"],
        ),
        (
            (
                FAMILIES / "states.csv.gz",
                "--target=life,murder",
                "--measure=absolute-error",
            ),
            ["“life”, “murder”", "mean absolute error", "intercept of murder"],
        ),
        (
            (FAMILIES / "lung.csv.gz", "--target=time", "--family=cox")
            + ("--event-column=event",),
            ["Cox regression of “time”", "log hazard of “event” being “1”"],
        ),
    ],
)
def test_the_page_says_what_is_modelled(browser, flags, words, tmp_path):
    source = tmp_path / "map.bezmap"
    tune = ("tune", *flags, "--max-samples=60", "--out", source)
    browser.visit(report_of(tmp_path, *tune))
    for phrase in [*words, "least CV error", "one standard error of min", "least AICc"]:
        assert phrase in browser.text()
    model = run_json("select", source, "--rule=min")
    (saved,) = browser.table("Download")
    assert coefficients(saved) == model["coefficients"]
    intercepts = [value for name, value in saved.items() if name[:9] == "intercept"]
    assert intercepts == (model["intercepts"] or [model["intercept"]])
    assert (saved["cv_mean"], saved["exact"]) == (model["cv_mean"], 1)


def test_a_wide_report_has_its_selected_models_whole(browser, tmp_path):
    names = [*(f"g{j}" for j in range(6000)), "y"]
    data = write_table(tmp_path / "wide.csv", planted(40, 6000, 0), names)
    source = tmp_path / "map.bezmap"
    flags = ("--target=y", "--alpha=0.02", "--max-samples=30", "--out", source)
    browser.visit(report_of(tmp_path, "tune", data, *flags))
    whole = run_json("select", source, "--rule=min")["coefficients"]
    kept = {name: value for name, value in whole.items() if value}
    assert len(kept) > 200
    assert coefficients(browser.table("Download")[0]) == whole

    pdf = tmp_path / "report.pdf"
    pdf.write_bytes(
        base64.b64decode(browser.execute_cdp_cmd("Page.printToPDF", {})["data"])
    )
    printed = subprocess.check_output([find_program("pdftotext"), pdf, "-"], text=True)
    assert set(kept) <= set(printed.split())
    assert coefficients(browser.model()) == kept

    # Any other model is only there in part, and says so.
    browser.enter("alpha", "0")
    browser.see("This report lacks 5,936 of them")
    assert not browser.one(".saving button").is_enabled()
    # So few samples leave the map unsure.
    assert "hatched: may be off by more than 3%" in browser.plotted("CV error")
    assert browser.parts("CV error", "[aria-description=unsure] path")


def test_a_model_is_chosen_by_typing_pointing_or_its_symbol(each_browser, site):
    browser, remote = each_browser, site.session("net")
    browser.visit(site.live("net"))
    browser.enter("lambda", "1.234")
    browser.settle()
    browser.enter("alpha", "0.0123")
    typed = browser.model()
    assert [typed["lambda"], typed["alpha"]] == pytest.approx([1.234, 0.0123])
    assert_is_query(typed, *remote)
    for row in browser.table("CSV", "Coefficient paths"):
        assert row["alpha"] == pytest.approx(0.0123)
    browser.enter("alpha", "2")
    assert "0 to 1" in browser.one("[name=alpha]").get_attribute("validationMessage")
    browser.choose("Axes", "weights")
    assert browser.model() == typed

    for axes in ("weights", "λ and α"):
        browser.choose("Axes", axes)
        seen = []
        for place in ((-40, 30), (30, -20)):
            browser.point(*place).perform()
            seen.append(browser.model())
            assert browser.text("aside h2") == "Under the pointer"
            assert "Read off the map" in browser.text(".trust")
            assert_is_query(seen[-1], *remote)
        # Right is a stronger penalty or more L1, and up is more L1 or more L2.
        for name in ("lambda", "alpha") if axes == "λ and α" else ("w.l1", "w.l2"):
            assert seen[1][name] > seen[0][name]

    browser.point(0, 0).click().perform()
    before = browser.model()
    browser.one(".heat").send_keys(Keys.ARROW_UP)
    assert browser.model()["alpha"] == pytest.approx(before["alpha"] + 0.01)

    selected = run_json("status", *remote)["selected"]
    for rule in ("1se", "min"):
        browser.point_at(browser.one(f"[aria-description='{rule}']")).click().perform()
        browser.leave()
        assert browser.text("aside h2") == f"The {rule} model"
        assert browser.model()["cv_mean"] == selected[rule]["cv_mean"]

    for name in ("samples", "mesh"):
        browser.one(f"input[name={name}]").click()
    browser.settle()
    samples = browser.parts("CV error", "[aria-description=samples] circle")
    assert len(samples) >= run_json("status", *remote)["samples"] - 1
    mesh = browser.one("[aria-description=mesh] path")
    assert mesh.get_attribute("d").count("M") > 100


def test_the_address_brings_back_the_model_and_the_view(each_browser, address):
    browser = each_browser
    browser.visit(address("net"))
    browser.point(-30, 20).click().perform()
    pinned = browser.model()
    browser.choose("Axes", "weights")
    browser.leave()
    assert browser.model() == pinned
    browser.choose("Direction", "up")
    browser.one("input[name=mesh]").click()
    browser.enter("search", "s")
    browser.settle()
    (box,) = browser.parts("Pareto front", ".plot")
    unturned = box.get_attribute("innerHTML")
    browser.point_at(box).click_and_hold().move_by_offset(60, 20).release().perform()
    browser.leave()
    assert box.get_attribute("innerHTML") != unturned

    def shown():
        marks = browser.parts("Pareto front", "[aria-description=cursor] circle")
        ring = [round(float(marks[0].get_attribute(name))) for name in ("cx", "cy")]
        return browser.model(), browser.text(".scene"), ring

    before = shown()
    wait_for(lambda: "Camera" in browser.current_url)
    browser.visit(browser.current_url)
    assert shown() == before
    browser.visit(address("net") + "#?"["#" in address("net") :] + "model=1,2&face=x")
    assert browser.text("aside h2") == "The min model"


def test_on_a_phone_a_swipe_scrolls_and_a_tap_pins(browser, site):
    def touch(kind, *places):
        points = [{"x": x, "y": y} for x, y in places]
        event = {"type": kind, "touchPoints": points}
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", event)

    def middle():
        return browser.execute_script(
            """arguments[0].scrollIntoView({block: "center"});
            return [innerWidth / 3, innerHeight / 2, scrollY]""",
            browser.one(".heat .plot image"),
        )

    phone = {"width": 390, "height": 800, "deviceScaleFactor": 2, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        browser.visit(site.live("long"))
        assert browser.execute_script("return document.body.scrollWidth") == 390
        x, y, top = middle()
        touch("touchStart", (x, y))
        for step in range(1, 10):
            touch("touchMove", (x, y - 15 * step))
        touch("touchCancel")
        wait_for(lambda: browser.execute_script("return scrollY") > top + 50)
        browser.settle()
        assert browser.text("aside h2") == "The min model"
        x, y, _ = middle()
        touch("touchStart", (x, y))
        touch("touchEnd")
        browser.see("The pinned model")
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_a_slice_passes_through_the_pinned_model(browser, site, address):
    remote = site.session("four")
    browser.visit(address("four"))
    off_face = 0
    for rule in ("min", "1se", "aicc"):
        browser.press(rule)
        model = browser.model()
        off_face += model["w.l2"] > 0
        for direction in ("α", "λ"):
            browser.choose("Direction", direction)
            rows = browser.table("CSV", "Coefficient paths")
            assert len(rows) > 10
            for row in rows:
                assert row["w.l2"] == model["w.l2"]
                if direction == "α":
                    assert row["w.loss"] == pytest.approx(model["w.loss"])
                else:
                    share = row["w.l1"] / (row["w.l1"] + row["w.fused"])
                    assert share == pytest.approx(model["α, the share of l1"])
            for title in ("Coefficient paths", "CV curve"):
                curve = browser.parts(title, "[aria-label=line] path")[0]
                assert curve.get_attribute("d").count("L") > 10
    assert off_face > 0

    if address is site.report:
        browser.choose("Face", "loss, fused, l2 alone")
        browser.point(10, 10).perform()
        assert browser.model()["w.l1"] == 0 < browser.model()["w.l2"]
        return
    browser.enter("w.l2", "0.3")
    browser.settle()
    ticks = browser.parts("CV error", "[aria-label='x-axis tick label'] text")
    tick = ticks[1].get_attribute("textContent")
    browser.point_at(ticks[1], 0, -80).click().perform()
    model = browser.model()
    assert "λ of l1 + fused" in browser.plotted("CV error")
    assert model["λ of l1 + fused"] == pytest.approx(float(tick), rel=0.3)
    assert model["w.l2"] == 0.3
    assert_is_query(model, *remote)
    browser.leave()
    browser.choose("Corner 3", "l2")
    assert "λ of l1 + l2" in browser.plotted("CV error")
    assert browser.model()["cv_mean"] == model["cv_mean"]


@pytest.mark.parametrize("from_file", [False, True])
def test_a_fitted_front_shows_its_samples_and_its_gap(browser, from_file, tmp_path):
    t = np.r_[np.linspace(0, 0.3, 40), np.linspace(0.65, 1, 40)]
    points = np.c_[1e9 + 5e8 * t**2, (1 - t) ** 2]
    values = write_table(tmp_path / "front.csv", points, ["cost", "risk"])
    source = tmp_path / "map.bezmap"
    report = report_of(tmp_path, "fit", "--values", values, "--out", source)
    browser.visit(report_of(tmp_path, "export", source) if from_file else report)
    assert not browser.all(".turnable")
    samples = browser.parts("Fitted front", "[aria-description=samples] circle")
    gap = browser.parts("Fitted front", "[aria-description=unsure] circle")
    assert len(samples) == 80
    assert 15 < len(gap) < 40
    assert "1.2e+9" in browser.plotted("Fitted front")
    browser.point_at(gap[len(gap) // 2]).click().perform()
    browser.leave()
    assert "a guess" in browser.text(".trust")
    assert 0.35**2 < browser.model()["value.risk"] < 0.7**2


def test_a_box_has_ticks_and_each_output_a_heat_map(browser, tmp_path):
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], 60)
    names = list("abcdef")
    params = write_table(tmp_path / "w.csv", weights)
    values = write_table(tmp_path / "v.csv", np.c_[weights**2, weights], names)
    fit = ("fit", "--params", params, "--values", values)
    browser.visit(report_of(tmp_path, *fit))
    assert browser.texts("figure:has(.heat) h3") == names
    assert len(browser.parts("Fitted front", "[aria-description=tick]")) >= 9
    middle = browser.model()
    sample = browser.parts("Fitted front", "[aria-description=samples] circle")[0]
    place = [float(sample.get_attribute(axis)) for axis in ("cx", "cy")]
    browser.point_at(sample).click().perform()
    browser.settle()
    (ring,) = browser.parts("Fitted front", "[aria-description=cursor] circle")
    pinned = [float(ring.get_attribute(axis)) for axis in ("cx", "cy")]
    assert pinned == pytest.approx(place, abs=8)
    assert browser.model() != middle


def test_every_plot_is_saved_whole_and_without_the_cursor(each_browser, site):
    browser = each_browser
    browser.visit(site.report("net"))
    loaded = browser.execute_script("return performance.getEntriesByType('resource')")
    assert [entry for entry in loaded if entry["name"].startswith("http")] == []
    alpha = f"α = {browser.model()['alpha']:.3g}"
    titles = browser.texts("h3")
    assert len(titles) == 8
    for title in titles:
        assert browser.parts(title, "[aria-description=cursor] > *")
        svg = svg_of(browser, title)
        text = "".join(svg.itertext())
        assert text.startswith(title)
        assert "Huber regression of “progression”" in text
        assert "min: λ = " in text and alpha in text and "pinned" not in text
        assert svg.findall(".//*[@aria-description='min']/*")
        assert not svg.findall(".//*[@aria-description='cursor']/*")
        if title in ("CV error", "CV curve", "Pareto front"):
            assert "CV error (deviance)" in text
    heat_map = browser.download(lambda: browser.press("SVG", "CV error"))
    assert ' xlink:href="data:image/png' in heat_map
    assert svg_of(browser, "CV curve").findall(".//*[@aria-description='selected']/*")

    browser.point(-30, 20).click().perform()
    browser.point(60, -40).key_down(Keys.SHIFT).click().key_up(Keys.SHIFT).perform()
    browser.settle()
    for title in titles:
        rows = browser.table("CSV", title)
        assert len({row["alpha"] for row in rows}) > 5
        assert_is_query(rows[7], *site.session("net"))


def test_names_stay_text(browser, tmp_path):
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], 30)
    params = write_table(tmp_path / "params.csv", weights, HOSTILE)
    values = write_table(tmp_path / f"{HOSTILE[0]}.csv", weights**2, HOSTILE)
    browser.visit(report_of(tmp_path, "fit", "--params", params, "--values", values))
    assert browser.text("h1") == HOSTILE[0]
    assert all(name in browser.text("aside") for name in HOSTILE)
    assert browser.all("body img, body b") == []
    assert browser.title.endswith("bezmap")
    assert HOSTILE[2] in "".join(svg_of(browser, "Paths").itertext())
    for label, within in [("CSV", "Paths"), ("Download", "")]:
        header = list(browser.table(label, within)[0])
        assert header[:3] == [f"w.{name}" for name in HOSTILE]
        assert not any(cell.startswith(tuple("=+-@")) for cell in header)
