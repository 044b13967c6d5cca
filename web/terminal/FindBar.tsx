/** The bar that searches a terminal's scrollback, starting from the latest output. */
import { type ISearchOptions, type ISearchResultChangeEvent, SearchAddon } from "@xterm/addon-search";
import type { Terminal } from "@xterm/xterm";
import { ChevronDown, ChevronUp, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { IconButton, TextInput } from "#core/ui";

const OPTIONS: ISearchOptions = {
  decorations: {
    matchBackground: "#4d4020",
    matchOverviewRuler: "#4d4020",
    // The current match is also selected, and a selection hides a background.
    activeMatchBorder: "#f2b544",
    activeMatchColorOverviewRuler: "#8f5200",
  },
};

function focus(input: HTMLInputElement | null) {
  input?.focus({ preventScroll: true });
}

export function FindBar({ terminal, onClose }: { terminal: Terminal; onClose(): void }) {
  const search = useRef<SearchAddon>(null);
  const [text, setText] = useState("");
  const [result, setResult] = useState<ISearchResultChangeEvent | null>(null);

  useEffect(() => {
    const addon = new SearchAddon();
    terminal.loadAddon(addon);
    addon.onDidChangeResults(setResult);
    search.current = addon;
    return () => addon.dispose();
  }, [terminal]);

  const older = () => search.current?.findPrevious(text, OPTIONS);
  const newer = () => search.current?.findNext(text, OPTIONS);

  function change(typed: string) {
    setText(typed);
    search.current?.findPrevious(typed, { ...OPTIONS, incremental: true });
  }

  function close() {
    // A match left selected would turn the next Ctrl+C into a copy.
    terminal.clearSelection();
    terminal.focus();
    onClose();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Escape") close();
    if (event.key === "Enter") (event.shiftKey ? newer : older)();
  }

  return (
    <search className="find-bar row popup">
      <TextInput
        ref={focus}
        aria-label="Find in terminal"
        placeholder="Find"
        value={text}
        onChange={change}
        onKeyDown={onKeyDown}
      />
      <output className="hint">{text && result && describe(result)}</output>
      <IconButton icon={ChevronUp} label="Older match" onClick={older} />
      <IconButton icon={ChevronDown} label="Newer match" onClick={newer} />
      <IconButton icon={X} label="Close find" onClick={close} />
    </search>
  );
}

function describe({ resultIndex, resultCount }: ISearchResultChangeEvent): string {
  if (resultCount === 0) return "No match";
  // The addon stops counting at its limit, and then cannot tell which match this is.
  return resultIndex === -1 ? `${resultCount}+` : `${resultIndex + 1} of ${resultCount}`;
}
