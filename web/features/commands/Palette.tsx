/** The palette, which searches sessions, nodes, commands and terminal text. */
import "./palette.css";
import { Command } from "cmdk";
import { Search, X } from "lucide-react";
import { Dialog } from "radix-ui";
import { type KeyboardEvent, useMemo, useRef, useState } from "react";
import { chordOf, chordParts, hasModule, useFocus } from "#core";
import { DialogFrame, IconButton, isMac, KeyHint, type TypeAheadBuffer, useTypeAhead, VERBATIM } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { useCatalog } from "../agents/catalog";
import { checkouts } from "../checkouts";
import { useScreenSearch } from "../search/useScreenSearch";
import { findSession, useSession } from "../sessions/sessions";
import { StatusBadge } from "../status/StatusBadge";
import { openFind } from "../terminals/find";
import { PALETTE_KEYS } from "./index";
import {
  excerpt,
  foldText,
  type PaletteEntry,
  type PaletteGroup,
  sessionEntry,
  snapshotEntries,
  wordsOf,
} from "./paletteEntries";

export function Palette({ typeAhead }: { typeAhead: TypeAheadBuffer }) {
  const [query, setQuery] = useState("");
  const [picked, pick] = useState("");
  const hasAgents = useCatalog(({ agents }) => agents !== null);
  const hasCheckout = checkouts.use((all) => (useFocus.getState().active ?? "") in all);
  // biome-ignore lint/correctness/useExhaustiveDependencies: these add commands, and may arrive after the palette opens
  const groupsFor = useMemo(snapshotEntries, [hasAgents, hasCheckout]);
  const list = useRef<HTMLDivElement>(null);
  const { field, close, focusProps } = useTypeAhead<HTMLInputElement>(typeAhead, setQuery);
  const { hits, statusText } = useScreenSearch(query);

  // Hits in terminals arrive late, so they go last, where they move nothing.
  const found = useMemo(() => groupsFor(query), [groupsFor, query]);
  const groups = [...found, ...onScreens(hits, query, found)];
  const entries = groups.flatMap((group) => group.entries);
  const selected = entries.find(({ id }) => id === picked) ?? entries[0];

  const scopeHint = hasModule("search")
    ? "Finds titles, branches, notes and text on screens."
    : "Finds titles and notes.";

  function changeQuery(text: string) {
    setQuery(text);
    pick("");
    list.current?.scrollTo(0, 0);
  }

  function choose({ run }: PaletteEntry) {
    close();
    run();
  }

  function onKeyDown(event: KeyboardEvent) {
    const chord = chordOf(event.nativeEvent);
    if (!Object.values(PALETTE_KEYS).some((keys) => chordParts(keys, isMac).join("+") === chord)) return;
    event.preventDefault();
    if (!event.repeat) close();
  }

  return (
    <DialogFrame className="palette" aria-describedby={undefined} onClose={close} onKeyDown={onKeyDown} {...focusProps}>
      <Dialog.Title hidden>Search and commands</Dialog.Title>
      <Command
        label="Search"
        loop
        shouldFilter={false}
        vimBindings={false}
        value={selected?.id ?? ""}
        onValueChange={pick}
      >
        <header className="row">
          <Search size={16} />
          <Command.Input
            ref={field}
            {...VERBATIM}
            value={query}
            onValueChange={changeQuery}
            placeholder="Sessions, text, commands…"
          />
          <IconButton icon={X} label="Close" tabIndex={-1} onClick={close} />
        </header>
        <Command.List ref={list} label="Results" hidden={groups.length === 0}>
          {groups.map(({ heading, entries }) => (
            <Command.Group key={heading} heading={heading}>
              {entries.map((entry) => (
                <PaletteRow key={entry.id} entry={entry} query={query} onSelect={() => choose(entry)} />
              ))}
            </Command.Group>
          ))}
        </Command.List>
      </Command>
      <p className="status-text hint" role="status">
        {statusText || (groups.length === 0 ? "Nothing matches." : scopeHint)}
      </p>
    </DialogFrame>
  );
}

function onScreens(
  hits: ReturnType<typeof useScreenSearch>["hits"],
  query: string,
  above: PaletteGroup[],
): PaletteGroup[] {
  const listed = new Set(above.flatMap(({ entries }) => entries.map(({ id }) => id)));
  const entries = hits.flatMap(({ session: id, line, in_scrollback }) => {
    const session = findSession(id);
    if (!session || listed.has(id)) return [];
    const entry = { ...sessionEntry(session), text: line };
    if (!in_scrollback) return entry;
    // The find bar needs the text as it was printed, with its accents.
    const printed = excerpt(line, wordsOf(query).join(" "))?.[1] ?? query.trim();
    return { ...entry, detail: `In scrollback · ${entry.detail}`, run: () => openFind(id, printed) };
  });
  return entries.length > 0 ? [{ heading: "On screens", entries }] : [];
}

function PaletteRow({ entry, query, onSelect }: { entry: PaletteEntry; query: string; onSelect(): void }) {
  const { id, icon: Icon, title, detail, subject, keys } = entry;
  const session = useSession(entry.session ?? null);
  const line = matchingLine(entry, query);
  return (
    <Command.Item value={id} onSelect={onSelect}>
      <div className="line">
        {Icon ? <Icon size={15} /> : <AgentIcon id={session?.agent ?? ""} machine={session?.machine} />}
        <span className="name truncate">{title}</span>
        <span className="hint truncate">{detail}</span>
        {session && <StatusBadge session={session} />}
        <KeyHint keys={keys} />
      </div>
      {subject && <p className="subject">{subject}</p>}
      {line && (
        <p className="snippet truncate">
          {line[0]}
          <mark>{line[1]}</mark>
          {line[2]}
        </p>
      )}
    </Command.Item>
  );
}

function matchingLine({ title, text, session }: PaletteEntry, query: string) {
  const words = wordsOf(query);
  const word = words.find((each) => session || !foldText(title).includes(each));
  return text && word ? (excerpt(text, words.join(" ")) ?? excerpt(text, word)) : null;
}
