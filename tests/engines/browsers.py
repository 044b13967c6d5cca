"""Starts Firefox and WebKit, each behind its WebDriver server and with its own home folder.

We start the drivers ourselves and only connect Selenium to them. So its manager, which would download drivers and
send statistics, never runs.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
from selenium import webdriver
from selenium.webdriver.common.proxy import Proxy, ProxyType
from selenium.webdriver.remote.client_config import ClientConfig
from selenium.webdriver.remote.remote_connection import RemoteConnection
from websockets.sync.client import connect as connect_socket

from tests.support.server import is_alive
from tests.support.wait import wait_until

START_SECONDS = 120
# geckodriver already switches off updates, telemetry and studies.
QUIET_FIREFOX = {
    "browser.region.network.url": "",
    "browser.safebrowsing.provider.mozilla.updateURL": "",
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    # The server's address is a number, so whatever else wants to call out finds no host.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}
# These processes would be started for pages that no test opens.
LEAN_FIREFOX = {"dom.ipc.processPrelaunch.enabled": False, "browser.newtab.preload": False}
# As it comes, the toolbar of WebKit's own browser is wider than a phone.
NARROW_TOOLBAR = "* { min-width: 0; margin: 0; padding: 0; border-width: 0; } button image { margin: 0 -4px; }"
COARSE_POINTER, FINE_POINTER_THAT_HOVERS = 1, 6


def find_program(name):
    path = shutil.which(name, path=f"{os.environ['PATH']}:{sys.prefix}/geckodriver/bin")
    assert path, f"{name} is missing. `make test-slow` installs it."
    return path


@contextmanager
def running(command, folder, **env):
    """Runs a program in a process group of its own, and in the end stops it with all that it has started."""
    # Without a bus, GTK starts no helpers that would outlive it.
    env |= {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "DBUS_SESSION_BUS_ADDRESS": "disabled:", "NO_AT_BRIDGE": "1"}
    env |= dict.fromkeys(("HOME", "TMPDIR", "XDG_RUNTIME_DIR"), str(folder))
    with (folder / f"{command[0]}.log").open("w") as log:
        process = psutil.Popen(
            [find_program(command[0]), *command[1:]],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        processes = [process, *process.children(recursive=True)]
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        try:
            process.wait(START_SECONDS)
            wait_until(lambda: not any(map(is_alive, processes)), explain=lambda: processes)
        finally:
            for member in processes:
                with suppress(psutil.NoSuchProcess):
                    member.kill()


def connect(driver, options):
    def port():
        return next((each.laddr.port for each in driver.net_connections() if each.status == psutil.CONN_LISTEN), None)

    address = f"http://127.0.0.1:{wait_until(port, START_SECONDS)}"
    config = ClientConfig(address, proxy=Proxy({"proxyType": ProxyType.DIRECT}), timeout=START_SECONDS)
    return webdriver.Remote(RemoteConnection(client_config=config), options=options)


def set_viewport(browser, size):
    """Sets the viewport over BiDi.

    Firefox's window can't be as narrow as a phone, and Selenium's own BiDi client takes ten seconds to close.
    """
    params = {"context": browser.current_window_handle, "viewport": size}
    with connect_socket(browser.capabilities["webSocketUrl"], proxy=None, open_timeout=START_SECONDS) as socket:
        socket.send(json.dumps({"id": 1, "method": "browsingContext.setViewport", "params": params}))
        assert json.loads(socket.recv(START_SECONDS))["type"] == "success"


@contextmanager
def firefox(folder, size, has_touch):
    options = webdriver.FirefoxOptions()
    options.binary_location = find_program("firefox-esr")
    options.add_argument("--headless")
    options.enable_bidi = True
    pointer = COARSE_POINTER if has_touch else FINE_POINTER_THAT_HOVERS
    pointers = {"ui.primaryPointerCapabilities": pointer, "ui.allPointerCapabilities": pointer}
    for name, value in (QUIET_FIREFOX | LEAN_FIREFOX | pointers).items():
        options.set_preference(name, value)
    command = ["geckodriver", "--port=0", "--websocket-port=0"]
    with running(command, folder) as driver:
        browser = connect(driver, options)
        set_viewport(browser, size)
        yield browser


@contextmanager
def display(folder):
    """Xvfb chooses a free display, and prints its number once it is ready."""
    log = folder / "Xvfb.log"
    with running(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1600x1100x24"], folder):
        numbers = wait_until(
            lambda: [*filter(str.isdigit, log.read_text().split("\n")[:-1])], START_SECONDS, log.read_text
        )
        yield f":{numbers[0]}"


@contextmanager
def webkit(folder, size, has_touch):
    """Starts WebKitGTK under Xvfb. It has no headless mode, and no way to emulate a touch screen."""
    styles = folder / ".config" / "gtk-3.0" / "gtk.css"
    styles.parent.mkdir(parents=True)
    styles.write_text(NARROW_TOOLBAR)
    command = ["WebKitWebDriver", "--port=0"]
    with display(folder) as number, running(command, folder, DISPLAY=number, GSETTINGS_BACKEND="memory") as driver:
        browser = connect(driver, webdriver.WebKitGTKOptions())
        wait_until(lambda: browser.execute_script("return innerHeight"), START_SECONDS)
        toolbar = browser.execute_script("return outerHeight - innerHeight")
        browser.set_window_size(size["width"], size["height"] + toolbar)
        yield browser
