"""Helpers that use the command palette by keyboard."""

from playwright.sync_api import Locator, Page, expect


def open_palette(page: Page, query: str = "") -> Locator:
    page.keyboard.press("Control+Shift+K")
    page.keyboard.type(query)
    palette = page.get_by_role("dialog", name="Search and commands")
    expect(palette.get_by_role("combobox")).to_have_value(query)
    return palette


def run_command(page: Page, title: str) -> None:
    expect(open_palette(page, title).get_by_role("option", selected=True)).to_contain_text(title)
    page.keyboard.press("Enter")
