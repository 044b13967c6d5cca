/** The bar that searches a terminal's scrollback, starting from the latest output. */
import { type ISearchOptions, type ISearchResultChangeEvent, SearchAddon } from "@xterm/addon-search";
import { ChevronDown, ChevronUp, X } from "lucide-react";
import { type KeyboardEvent, type Ref, useEffect, useRef, useState } from "react";
import { IconButton, TextInput } from "#core/ui";
import type { TerminalClient } from "./TerminalClient";

const OPTIONS: ISearchOptions = {
  regex: true,
  decorations: {
    matchBackground: "#4d4020",
    matchOverviewRuler: "#4d4020",
    // The current match is also selected, and a selection hides a background.
    activeMatchBorder: "#f2b544",
    activeMatchColorOverviewRuler: "#8f5200",
  },
};

/** What is being searched for. A new one is scrolled to, and an old one is only marked again. */
export interface FindQuery {
  text: string;
}

const searched = new WeakSet<FindQuery>();

/** Matches the text literally, except that a space matches a run of them, as in the palette. */
function patternOf(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/(?<=\S) (?=\S)/g, "\\s+");
}

/** The addon's typings leave out the last parameter. */
type Find = (pattern: string, options: ISearchOptions, scrolling: { noScroll: boolean }) => boolean;

interface Props {
  ref: Ref<HTMLInputElement>;
  client: TerminalClient;
  query: FindQuery;
  onQuery(query: FindQuery): void;
  onClose(): void;
}

export function FindBar({ ref, client: { terminal, place }, query, onQuery, onClose }: Props) {
  const search = useRef<SearchAddon>(null);
  const [result, setResult] = useState<ISearchResultChangeEvent | null>(null);
  const { text } = query;

  useEffect(() => {
    const addon = new SearchAddon();
    terminal.loadAddon(addon);
    addon.onDidChangeResults(setResult);
    search.current = addon;
    return () => addon.dispose();
  }, [terminal]);

  useEffect(
    () =>
      place.whenLoaded(() => {
        const find: Find | undefined = search.current?.findPrevious.bind(search.current);
        find?.(patternOf(query.text), { ...OPTIONS, incremental: true }, { noScroll: searched.has(query) });
        searched.add(query);
      }),
    [place, query],
  );

  const older = () => search.current?.findPrevious(patternOf(text), OPTIONS);
  const newer = () => search.current?.findNext(patternOf(text), OPTIONS);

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
        ref={ref}
        aria-label="Find in terminal"
        placeholder="Find"
        value={text}
        onChange={(typed) => onQuery({ text: typed })}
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
