/**
 * Makes xterm.js interpret output as the PTY host's emulator does. Otherwise a viewer who watched all along would see
 * a different screen from one who joined later and got the emulator's snapshot.
 */
import type { ITerminalOptions } from "@xterm/xterm";
import { leavePendingWrap, restoreWholeCursor } from "./cursor";
import { coreOf } from "./parserInternals";
import { blankBrokenWideCharacters, clipWithoutAutowrap, dropLoneMarks } from "./printing";
import { keepLinesScrolledUp, shareSettingsBetweenScreens } from "./screens";
import { endSoftWrapsOnErase, endSoftWrapsOnShift } from "./softWraps";

export const emulatorOptions = {
  allowProposedApi: true, // For the character widths.
  scrollback: 10_000,
} satisfies ITerminalOptions;

/** Call this once for a terminal. It outlasts `reset()`. */
export function matchHostEmulator(terminal: object): void {
  const core = coreOf(terminal);
  endSoftWrapsOnErase(core);
  endSoftWrapsOnShift(core);
  keepLinesScrolledUp(core);
  shareSettingsBetweenScreens(core);
  leavePendingWrap(core);
  restoreWholeCursor(core);
  blankBrokenWideCharacters(core);
  clipWithoutAutowrap(core);
  dropLoneMarks(core);
}
