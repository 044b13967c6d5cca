"""Finds Grok's input box on the screen."""

import re

from termyard.agents.input_box import BoxContent, InputSpec, OtherView, ScreenRows, rows_as_text

TOP, BOTTOM = re.compile(r" {0,2}╭─[^│]*$"), re.compile(r" {0,2}╰─")
MARKER = re.compile(r"([❯!])(?: |$)")
IN_SCROLLBACK = re.compile(r"\b(?:Space|Tab):prompt")
# In this form, it can't be taken for the Alt of the next key.
ESC_ALONE = "\x1b[27u"


def _read(screen: ScreenRows) -> BoxContent | OtherView:
    if not (frame := screen.frame(TOP, BOTTOM)):
        is_in_scrollback = IN_SCROLLBACK.search("\n".join(screen.rows).rstrip().rpartition("\n")[2])
        return OtherView("the conversation", close="\t") if is_in_scrollback else OtherView()
    if IN_SCROLLBACK.search(screen.below(frame[1])):
        return OtherView("the conversation", close="\t")
    first, *rest = (row.strip(" │█") for row in screen.rows[frame[0] + 1 : frame[1]])
    if "accept suggestion" in screen.below(frame[1]):
        return BoxContent()
    marker = MARKER.match(first)
    text = rows_as_text([first[marker.end() :] if marker else first, *rest])
    return BoxContent(f"!{text}", is_shell=True) if marker and marker[1] == "!" else BoxContent(text)


INPUT = InputSpec(
    read=_read,
    placeholder=re.compile(r"\[(?:Pasted:|Image\s)[^]]*]"),
    command_marks="/",
    # Enter in a dialog would turn on always-approve. Esc first takes the focus off one, and in the box it does nothing.
    queue_key=f"{ESC_ALONE}\r",
    queue_heading=re.compile(r" +#\d+ "),
    enter_shell_key="!",
)
