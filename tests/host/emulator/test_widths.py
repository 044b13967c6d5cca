"""The page and the emulator agree on character widths."""

from scripts import write_widths


def test_the_page_has_the_emulators_widths():
    assert write_widths.TABLE.read_text() == write_widths.table(), "Run scripts/write_widths.py."
