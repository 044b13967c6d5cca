/** The help dialog that lists every shortcut and pointer gesture. */
import "./shortcuts.css";
import { X } from "lucide-react";
import { Dialog } from "radix-ui";
import { bySection, commands, formatKeys, sessionCommands } from "#core";
import { closeDialog, DialogFrame, IconButton, isMac } from "#core/ui";

function sections(): [string, ShortcutLine[]][] {
  const all = [...bySection(commands), ...bySection(sessionCommands)];
  const lines = (pick: (command: (typeof all)[number]) => (string | false | undefined)[]) =>
    all
      .map((command) => ({
        title: command.title,
        chords: pick(command).flatMap((keys) => (keys ? formatKeys(keys, isMac) : [])),
      }))
      .filter(({ chords }) => chords.length > 0);
  const reaches = (alias: string | undefined) => isMac && alias?.startsWith("mod");
  return [
    ["Anywhere", lines(({ keys, alias, scope }) => (scope ? [keys, reaches(alias) && alias] : []))],
    ["In a terminal", terminalKeys(isMac)],
    ["Pointer", pointerGestures(isMac)],
    ["Outside terminals", lines(({ keys, alias, scope }) => (scope ? [!reaches(alias) && alias] : [keys, alias]))],
  ];
}

export function ShortcutsDialog() {
  return (
    <DialogFrame isTall className="shortcuts">
      <header className="spread">
        <Dialog.Title>Keyboard shortcuts</Dialog.Title>
        <IconButton icon={X} label="Close" onClick={closeDialog} />
      </header>
      <Dialog.Description className="muted">
        In a terminal, every other key goes to the program. Commands without keys are in “Search and commands”.
      </Dialog.Description>
      <div className="columns">
        {sections().map(([heading, lines]) => (
          <section key={heading} aria-label={heading}>
            <h3 className="hint">{heading}</h3>
            <dl>
              {lines.map(({ title, chords }) => (
                <div key={title + chords} className="spread">
                  <dt>{title}</dt>
                  <dd>
                    {chords.map((chord) => (
                      <kbd key={chord}>{chord}</kbd>
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </DialogFrame>
  );
}

interface ShortcutLine {
  title: string;
  chords: string[];
}

export function terminalKeys(isMac: boolean): ShortcutLine[] {
  const line = (title: string, usual: string[], mac = usual) => ({ title, chords: isMac ? mac : usual });
  return [
    line("New line in an agent’s prompt", ["Shift+Enter"], ["⇧Enter"]),
    line("Copy the selection", ["Ctrl+C", "Ctrl+Shift+C"], ["⌘C"]),
    line(isMac ? "Interrupt" : "Interrupt, with nothing selected", ["Ctrl+C"], ["⌃C"]),
    line("Paste text, an image or a file", ["Ctrl+V", "Ctrl+Shift+V"], ["⌘V"]),
    line("Find", ["Ctrl+Shift+F"], ["⌘F"]),
    line("Move by a word", [], ["⌥←", "⌥→"]),
    line("Go to the start or end of the line", [], ["⌘←", "⌘→"]),
    line("Delete a word, or to the start of the line", [], ["⌥⌫", "⌘⌫"]),
    line("Scroll back", ["Shift+PageUp"], ["⇧PageUp"]),
    line("Scroll forward", ["Shift+PageDown"], ["⇧PageDown"]),
    line("Send Ctrl+W, T, N or V", ["Alt+Shift+W, T, N or V"], []),
  ].filter(({ chords }) => chords.length > 0);
}

function pointerGestures(isMac: boolean): ShortcutLine[] {
  const mod = isMac ? "⌘" : "Ctrl";
  return [
    { title: "Move the canvas", chords: ["Drag it", "Wheel"] },
    { title: "Zoom", chords: [`${mod}+wheel`, "Pinch"] },
    { title: "Move an item", chords: ["Drag its header"] },
    { title: "Resize an item", chords: ["Drag its edge"] },
    { title: "Select several items", chords: ["Shift+drag", "Shift+click"] },
    { title: "Scroll the terminal that has the keyboard", chords: ["Wheel"] },
    { title: "Select text while a program uses the mouse", chords: [isMac ? "Option+drag" : "Shift+drag"] },
  ];
}
