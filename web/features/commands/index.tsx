/** The commands feature: the palette, the keyboard shortcuts with their help, and keys that are being held. */
import "./commands.css";
import { Keyboard, Search } from "lucide-react";
import { commands, type Feature, pageOverlays, sidebarItems } from "#core";
import {
  holdKeysWhileDialogsLoad,
  holdKeysWhileRevealing,
  isMac,
  KeyHint,
  keepFocus,
  showDialog,
  showTypeAheadDialog,
} from "#core/ui";
import { HeldKeys } from "./HeldKeys";
import { trackRecentNodes } from "./recent";
import { listenForShortcuts } from "./shortcuts";

export const PALETTE_KEYS = { keys: "ctrl+shift+k", alias: "mod+k" };

export function openPalette(): void {
  showTypeAheadDialog(
    import("./Palette").then(({ Palette }) => (typeAhead) => <Palette typeAhead={typeAhead} />),
  );
}

function openShortcutsDialog(): void {
  showDialog(import("./ShortcutsDialog").then(({ ShortcutsDialog }) => <ShortcutsDialog />));
}

function PaletteButton() {
  return (
    <button
      type="button"
      className="palette-button line"
      aria-haspopup="dialog"
      onMouseDown={keepFocus}
      onClick={openPalette}
    >
      <Search size={14} />
      <span className="truncate">Search and commands</span>
      <KeyHint keys={isMac ? PALETTE_KEYS.alias : PALETTE_KEYS.keys} />
    </button>
  );
}

export default {
  registers: [
    sidebarItems.item(PaletteButton, 10),
    pageOverlays.item(HeldKeys),
    commands.entries(
      {
        title: "Search and commands",
        icon: Search,
        section: "Go",
        ...PALETTE_KEYS,
        scope: "anywhere",
        run: openPalette,
      },
      {
        title: "Keyboard shortcuts",
        icon: Keyboard,
        section: "Settings",
        order: -1,
        keywords: "help keys",
        keys: "ctrl+shift+/",
        alias: "?",
        scope: "anywhere",
        run: openShortcutsDialog,
      },
    ),
  ],
  start() {
    // First, so that no shortcut gets those keys.
    holdKeysWhileDialogsLoad();
    listenForShortcuts();
    holdKeysWhileRevealing();
    trackRecentNodes();
  },
} satisfies Feature;
