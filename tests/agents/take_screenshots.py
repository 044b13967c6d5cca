"""Makes the README's pictures from the running product.

The agents' symbols need a font such as Debian's fonts-noto-core.

.venv/bin/python -m tests.agents.offline .venv/bin/python -m tests.agents.take_screenshots
"""

import tempfile
from contextlib import closing
from pathlib import Path

from playwright.sync_api import expect

from tests.agents.model_server import ModelServer
from tests.agents.scene import Scene
from tests.e2e.driver import Node, box_of, frame_of, zoom_to
from tests.e2e.phone import TOUCH, Phone
from tests.support.browser import DESKTOP, Tabs, launch_chromium
from tests.support.server import Server

IMAGES = Path(__file__).parents[2] / "docs" / "images"
WINDOW = {"width": 1660, "height": 1040}
MARGIN, SCALE = 24, 2


def photograph(page, server, name):
    expect(page.locator("body")).not_to_contain_text(server.root.name)
    page.evaluate("document.fonts.ready")
    page.screenshot(path=IMAGES / f"{name}.png", animations="disabled")


def on_a_laptop(tabs, server, scene, nodes):
    page = tabs.signed_in(server, viewport=WINDOW, color_scheme="dark", device_scale_factor=SCALE)
    page.locator(".project-row").get_by_text("shop").first.click()
    zoom_to(page, 100)
    first, pane = box_of(frame_of(page, nodes["rounding"])), box_of(page.locator("main"))
    page.mouse.move(pane["x"] + pane["width"] / 2, pane["height"] / 2)
    page.mouse.wheel(*(round(first[axis] - pane[axis] - MARGIN) * SCALE for axis in "xy"))
    for name, text in {"rounding": "to a cent", "release": "Do you want to proceed?", "coupons": "coupon"}.items():
        Node(page, nodes[name]).shows(text)
    expect(frame_of(page, nodes["diff"])).to_contain_text("quantize")
    page.mouse.move(WINDOW["width"] - 1, 0)
    photograph(page, server, "canvas")

    scene.sort_into_groups(nodes)
    page.set_viewport_size(DESKTOP)
    expect(page.get_by_text("Checkout", exact=True)).to_be_attached()
    page.get_by_role("button", name="Fit all").click()
    expect(page.locator(".card")).to_have_count(len(nodes))
    page.mouse.move(DESKTOP["width"] - 1, 0)
    photograph(page, server, "cards")


def on_a_phone(tabs, server):
    page = tabs.signed_in(server, **TOUCH, color_scheme="dark", device_scale_factor=2)
    phone = Phone(page)
    expect(phone.button("Allow")).to_be_enabled()
    photograph(page, server, "phone")

    page.locator("html").evaluate("html => html.style.webkitTapHighlightColor = 'transparent'")  # It outlasts a tap.
    phone.open("Rounding")
    phone.tap("Conversation")
    expect(page.get_by_text("Totals now round to a cent.").last).to_be_visible()
    phone.box.fill("Add a test for half a cent")
    photograph(page, server, "phone-conversation")


def main():
    with tempfile.TemporaryDirectory() as root, ModelServer() as model, closing(Server(Path(root))) as server:
        scene = Scene(server, model)
        server.start()
        nodes = scene.play()
        with launch_chromium() as browser, closing(Tabs(browser)) as tabs:
            on_a_laptop(tabs, server, scene, nodes)
            on_a_phone(tabs, server)


if __name__ == "__main__":
    main()
