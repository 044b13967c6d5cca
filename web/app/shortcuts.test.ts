/** Tests that every shortcut is unique and is in the manual. */
import { describe, expect, test } from "vitest";
import { chordParts, commands, formatKeys, registerFeature, sessionCommands } from "#core";
import manual from "../../docs/reference/keyboard.md?raw";
import { terminalKeys } from "../features/commands/ShortcutsDialog";
import { features } from "./features";

for (const feature of features) registerFeature(feature);

const all = [...commands.list(), ...sessionCommands.list().map((command) => ({ ...command, view: undefined }))];
const bindings = all.flatMap(({ title, keys, alias, scope, view }) => [
  ...(keys ? [{ title, keys, view, isAnywhere: scope === "anywhere" }] : []),
  ...(alias ? [{ title, keys: alias, view, isAnywhere: false }] : []),
]);

/** What a browser acts on without asking the page. */
const TABS = ["ctrl+tab", "ctrl+shift+tab", "ctrl+pageup", "ctrl+pagedown", "mod+t", "mod+n", "mod+w", "mod+shift+w"];
const RESERVED = {
  Chrome: [
    ...TABS,
    "mod+shift+t",
    "mod+shift+n",
    "mod+q",
    "ctrl+f4",
    "alt+f4",
    "mod+shift+pageup",
    "mod+shift+pagedown",
  ],
  Firefox: [...TABS, "mod+shift+p", "mod+q", "mod+shift+q"],
  Safari: [...TABS, "mod+shift+t", "mod+shift+n", "meta+q", "meta+l", "meta+r", "meta+,", "meta+h", "meta+m"],
};
/** Chords that a terminal has no code of their own for. All others belong to the program. */
const WITHOUT_CODE = /^ctrl\+shift\+([a-z,./[\]]|space|enter|backspace)$|meta\+/;

describe.each([false, true])("on a Mac: %s", (isMac) => {
  const chordFor = (keys: string) => chordParts(keys, isMac).join("+");

  test.each(["canvas", "workspace", "board"])("no two commands share keys in the %s", (shown) => {
    const chords = bindings.filter(({ view = shown }) => view === shown).map(({ keys }) => chordFor(keys));
    expect(chords).toContain("ctrl+shift+k");
    expect(chords.filter((chord, index) => chords.indexOf(chord) !== index)).toEqual([]);
  });

  test.each(Object.entries(RESERVED))("%s reserves none of them", (_, reserved) => {
    expect(bindings.filter(({ keys }) => reserved.map(chordFor).includes(chordFor(keys)))).toEqual([]);
  });

  test("shortcuts that work in a terminal take no key from the program", () => {
    const own = terminalKeys(isMac).flatMap(({ title, chords }) => (title === "Find" ? [] : chords));
    const isTaken = (keys: string) => !WITHOUT_CODE.test(chordFor(keys)) || own.includes(formatKeys(keys, isMac));
    expect(bindings.filter(({ keys, isAnywhere }) => isAnywhere && isTaken(keys))).toEqual([]);
  });
});

test("the manual lists every shortcut", () => {
  const listed = manual.split("\n").flatMap(
    (line) =>
      line
        .split("|")[2]
        ?.trim()
        .split(/, | or /) ?? [],
  );
  const missing = bindings
    .map(({ title, keys }) => [title, formatKeys(keys, false)])
    .filter(([, keys]) => !listed.includes(keys ?? ""));
  expect(missing).toEqual([]);
});
