/** Runs commands when their keys are pressed. */
import { bySection, type Command, chordParts, chordsOf, commands, sessionCommands, useView } from "#core";
import { isMac, isPhone } from "#core/ui";
import { activeSession } from "../sessions/sessions";

const TAKES_KEYS =
  "input:not(.markdown *), textarea, select, [contenteditable=true], [role=menu], [role=dialog], [role=alertdialog]";
/** Keys that already mean something on such an element. */
const OWN_KEYS: [string, RegExp][] = [
  ["button, a, summary, [type=checkbox]", /^(enter|space)$/],
  ["pre, [role=tab], [role=radio], [role=slider]", /^(arrow|page|home|end)/],
];

/** Returns the general commands, and the session commands bound to the active session. */
export function allCommands(): { general: Command[]; forSession: Command[] } {
  const own = bySection(sessionCommands).filter(({ generalKeys }) => !generalKeys);
  const forSession = own.map(({ isOffered, obstacle, run, ...entry }) => ({
    ...entry,
    isOffered(session = activeSession()) {
      return session !== undefined && (isOffered?.(session) ?? true) && !obstacle?.(session);
    },
    run: (session = activeSession()) => session && run(session),
  }));
  const general = bySection(commands).map(({ view, isOffered, ...command }) => ({
    ...command,
    isOffered: () => (!view || (view === useView.getState() && !isPhone())) && (isOffered?.() ?? true),
  }));
  return { general, forSession };
}

function isKeyUnclaimed(target: Element, chord: string): boolean {
  return !target.closest(TAKES_KEYS) && !OWN_KEYS.some(([kind, keys]) => keys.test(chord) && target.matches(kind));
}

interface Binding {
  chord: string;
  command: Command;
  worksIn(target: Element, chord: string): boolean;
}

const anywhere = () => true;
const outsideTerminals = (target: Element) => !target.closest(".xterm");

function bindingsOf(command: Command): Binding[] {
  const { keys, alias, scope } = command;
  const bind = (each: string | undefined, worksIn: Binding["worksIn"]) =>
    each ? [{ chord: chordParts(each, isMac).join("+"), command, worksIn }] : [];
  // Terminals don't use Command, but they do use Ctrl.
  const modified = isMac ? anywhere : outsideTerminals;
  return [
    ...bind(keys, scope ? anywhere : isKeyUnclaimed),
    ...bind(alias, scope && alias?.startsWith("mod") ? modified : isKeyUnclaimed),
  ];
}

export function listenForShortcuts(): void {
  const bindings = Object.values(allCommands()).flat().flatMap(bindingsOf);

  function onKeyDown(event: KeyboardEvent) {
    const { target, ctrlKey, metaKey } = event;
    // Plain typing, above all in a terminal, takes this early exit.
    if (!ctrlKey && !metaKey && target instanceof HTMLTextAreaElement) return;
    if (event.isComposing || !event.code || !(target instanceof Element)) return;
    const bound = chordsOf(event).flatMap((chord) =>
      bindings.filter((each) => each.chord === chord && each.worksIn(target, chord)).map(({ command }) => command),
    );
    // Even where it does nothing, such a chord must not open the browser's own tools.
    if (bound.some(({ scope }) => scope) && (ctrlKey || metaKey)) event.preventDefault();
    // No shortcut works while a dialog is open.
    const command = bound.find(({ isOffered }) => isOffered?.() ?? true);
    if (!command || document.querySelector(".dialog, .type-ahead")) return;
    event.preventDefault();
    event.stopPropagation();
    // A held key would race through the inbox, and mark it all seen.
    if (!event.repeat || command.repeats) command.run();
  }

  window.addEventListener("keydown", onKeyDown, true);
}
