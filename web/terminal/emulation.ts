/**
 * Make xterm.js treat a stream as the host's emulator does. Where the two differ, a viewer who watched would otherwise
 * have another screen than one who joined later and was sent the emulator's.
 */
import type { ITerminalOptions } from "@xterm/xterm";
import { coreOf } from "./emulation/core";
import { leavePendingWrap, restoreWholeCursor } from "./emulation/cursor";
import { blankBrokenWideCharacters, clipWithoutAutowrap, dropLoneMarks } from "./emulation/printing";
import { keepLinesScrolledUp, switchScreensAlike } from "./emulation/screens";
import { endSoftWrapsOnErase, endSoftWrapsOnShift } from "./emulation/wraps";

export const emulatorOptions = {
  allowProposedApi: true, // For the character widths.
  scrollback: 10_000,
} satisfies ITerminalOptions;

/** Call this once for a terminal. It outlasts `reset()`. */
export function followEmulator(terminal: object): void {
  const core = coreOf(terminal);
  endSoftWrapsOnErase(core);
  endSoftWrapsOnShift(core);
  keepLinesScrolledUp(core);
  switchScreensAlike(core);
  leavePendingWrap(core);
  restoreWholeCursor(core);
  blankBrokenWideCharacters(core);
  clipWithoutAutowrap(core);
  dropLoneMarks(core);
}
