import type { ITerminalOptions } from "@xterm/xterm";

/** The options under which xterm.js keeps the same screen as the host's emulator. */
export const emulatorOptions = {
  allowProposedApi: true, // For the character widths.
  scrollback: 10_000,
  reflowCursorLine: true,
} satisfies ITerminalOptions;
