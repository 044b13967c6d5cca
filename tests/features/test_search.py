"""Searching the screens and scrollback of all sessions."""

from termyard.features.search import SearchableText, fold
from tests.e2e.driver import Program


def test_a_search_is_literal_ignores_case_and_accents_and_reaches_scrollback(server):
    old, new = Program(server), Program(server)
    old.print("\r\nCAFÉ   Straße closed\r\n" + "filler\r\n" * 500 + "end")
    new.print("\r\ncafe\u0301 strasse (a.*b) end")
    for program in (old, new):
        server.wait_for_text(program.id, "end")

    def search(text):
        found = server.api.post("/api/search", json={"text": text}).raise_for_status().json()
        return [(hit["session"], hit["line"], hit["in_scrollback"]) for hit in found["hits"]]

    on_screen = (new.id, "cafe\u0301 strasse (a.*b) end", False)
    assert search(" Café STRASSE") == [on_screen, (old.id, "CAFÉ Straße closed", True)]
    assert search(".*") == [on_screen]
    assert search("f.ller") == []
    for text in (" ", "\u0301", "x" * 201):
        assert server.api.post("/api/search", json={"text": text}).status_code == 422


def test_a_long_line_is_cut_around_the_match_though_folding_changes_its_length():
    line = SearchableText.of(f"first\n{'ß' * 300}needle{'x' * 300}").line_with(fold("Needle"))
    assert line == f"…{'ß' * 30}needle{'x' * 130}…"
