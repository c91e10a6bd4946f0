"""Drives the page in real browsers, and puts a real proxy before it."""

import contextlib
import csv
import os
import socket
import subprocess
import time

import pytest
from harness import find_program, lacking, run_csv, wait_for
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select


class Reader:
    """What a reader does on the page."""

    def all(self, selector):
        return self.find_elements("css selector", selector)

    def one(self, selector):
        return wait_for(lambda: self.all(selector), 30)[0]

    def texts(self, selector):
        return self.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            ".map(each => each.textContent)",
            selector,
        )

    def text(self, selector="#data ~ div"):
        return " ".join(self.texts(selector))

    def see(self, words, selector="#data ~ div"):
        wait_for(lambda: words in self.text(selector), 30)

    def settle(self):
        """Waits until the model and the plots are those that were asked for."""
        drawn = ":not(:has(.plot:empty, .plot[aria-busy=true]))"
        ready = f"aside[aria-busy=false] ~ .scene[aria-busy=false]{drawn}"
        # The page takes in an event by the next frame.
        self.execute_async_script("requestAnimationFrame(arguments[0])")
        self.one(ready)

    def visit(self, address):
        self.get("about:blank")
        self.get(str(address))
        self.settle()

    def press(self, label, within=""):
        button = f".//button[text()='{label}']"
        (self.figure(within) if within else self).find_element("xpath", button).click()

    def choose(self, name, option):
        Select(self.one(f"select[name='{name}']")).select_by_visible_text(option)
        self.settle()

    def enter(self, name, text):
        field = self.one(f"input[name='{name}']")
        field.send_keys(Keys.CONTROL, "a")
        field.send_keys(Keys.BACKSPACE, text, Keys.ENTER)

    def figure(self, title):
        return self.find_element("xpath", f"//figure[.//h3='{title}']")

    def parts(self, title, selector):
        return self.figure(title).find_elements("css selector", selector)

    def plotted(self, title):
        (plot,) = self.parts(title, ".plot")
        return plot.get_attribute("textContent")

    def point_at(self, element, right=0, down=0):
        """Moves the pointer to this many pixels from an element's middle."""
        x, y = self.execute_script(
            """arguments[0].scrollIntoView({block: "center"});
            const {x, y, width, height} = arguments[0].getBoundingClientRect();
            return [x + width / 2, y + height / 2]""",
            element,
        )
        actions = ActionChains(self, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(x + right, y + down)
        actions.w3c_actions.key_action.pause()
        return actions

    def point(self, right, down):
        return self.point_at(self.one(".heat .plot image"), right, down)

    def leave(self):
        self.point_at(self.one("h1")).perform()
        self.settle()

    def model(self):
        """The panel's numbers, at the full precision that their tooltips have."""
        self.settle()
        return dict(
            self.execute_script(
                """return [...document.querySelectorAll("aside tr")].map(({cells}) =>
                [cells[0].title || cells[0].textContent, +cells[1].title])"""
            )
        )

    def download(self, action):
        # Chromium drops downloads that come faster than ten a second.
        time.sleep(0.12)
        action()

        def finished():
            paths = list(self.folder.iterdir())
            with contextlib.suppress(FileNotFoundError):
                if len(paths) == 1 and paths[0].suffix in (".csv", ".svg"):
                    return paths[0].read_text()

        text = wait_for(finished, 30)
        next(self.folder.iterdir()).unlink()
        return text

    def table(self, label, within=""):
        text = self.download(lambda: self.press(label, within))
        return [
            {name: float(cell or "nan") for name, cell in row.items()}
            for row in csv.DictReader(text.splitlines())
        ]


class Chromium(Reader, webdriver.Chrome):
    def __init__(self, folder):
        self.folder = folder
        options = webdriver.ChromeOptions()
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
            "window-size=1400,1100",
        ]:
            options.add_argument(f"--{flag}")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        allow = {"profile.default_content_setting_values.automatic_downloads": 1}
        options.add_experimental_option(
            "prefs", {"download.default_directory": str(folder)} | allow
        )
        service = webdriver.chrome.service.Service(find_program("chromedriver"))
        super().__init__(service=service, options=options)

    def errors(self):
        return [
            entry for entry in self.get_log("browser") if entry["source"] != "network"
        ]


class Firefox(Reader, webdriver.Firefox):
    def __init__(self, folder):
        self.folder = folder
        options = webdriver.FirefoxOptions()
        options.binary_location = find_program("firefox-esr")
        for flag in ["--headless", "--width=1400", "--height=1100"]:
            options.add_argument(flag)
        for name, value in {
            "browser.download.folderList": 2,
            "browser.download.dir": str(folder),
            "browser.download.alwaysOpenPanel": False,
            "browser.download.viewableInternally.enabledTypes": "",
            "network.dns.disabled": True,
            "network.proxy.type": 0,
        }.items():
            options.set_preference(name, value)
        service = webdriver.firefox.service.Service(
            find_program("geckodriver"), log_path=os.devnull
        )
        super().__init__(service=service, options=options)


def assert_is_query(model, *source):
    weight = ",".join(
        repr(value) for name, value in model.items() if name.startswith("w.")
    )
    (row,) = run_csv("query", *source, "--weight", weight)
    row["exact"] = row["exact"] == "true"
    shared = {name: value for name, value in model.items() if name in row}
    assert len(shared) > max(4, len(model) - 3)
    assert shared == {
        name: pytest.approx(float(row[name]), rel=1e-12) for name in shared
    }


@contextlib.contextmanager
def proxy(folder, target):
    """Yields the address of nginx, which has `target` under a prefix."""
    if not os.path.exists("/usr/sbin/nginx"):
        lacking("nginx")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    (folder / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
          access_log off; proxy_buffering off;
          {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
          server {{
            listen 127.0.0.1:{port};
            location /tools/bezmap/ {{
              proxy_pass {target}/;
              proxy_set_header Host $http_host;
            }}
          }}
        }}"""
    )
    command = ["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"]
    with subprocess.Popen(command) as nginx:
        try:
            wait_for((folder / "nginx.pid").exists)
            yield f"http://127.0.0.1:{port}/tools/bezmap"
        finally:
            nginx.kill()
