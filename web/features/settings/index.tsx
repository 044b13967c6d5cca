/** The settings feature: the dialog that shows every feature's settings pane, and the page's appearance. */
import { AArrowDown, AArrowUp, Settings as Gear, type LucideIcon, Palette } from "lucide-react";
import type { ReactNode } from "react";
import { create } from "zustand";
import {
  type Command,
  dynamicCommands,
  type Feature,
  pageOverlays,
  settingsPanes,
  sidebarFooterItems,
  useAction,
} from "#core";
import { showError } from "#core/ui";
import { applyAppearance, FONT_SIZES, setAppearance, THEME_DISPLAY, THEMES, useAppearance } from "./appearance";

/** The dialog while it is open. It is separate from other dialogs, so that none of them replaces it. */
const useSettings = create<{ dialog: ReactNode }>(() => ({ dialog: null }));

/** Loads the dialog and all of its panes, then opens it at the pane with this label, or at the first. */
async function openSettings(label?: string): Promise<void> {
  const loadPanes = () => Promise.all(settingsPanes.list().map(async (pane) => ({ ...pane, Pane: await pane.load() })));
  const onClose = () => useSettings.setState({ dialog: null });
  await Promise.all([import("./SettingsDialog"), loadPanes()]).then(
    ([{ SettingsDialog }, panes]) =>
      useSettings.setState({ dialog: <SettingsDialog panes={panes} first={label} onClose={onClose} /> }),
    () => showError("The settings could not be loaded. Reload the page, and try again."),
  );
}

function SettingsButton() {
  const { run, isPending } = useAction();
  return (
    <button type="button" className="line ghost" onClick={() => run(openSettings)}>
      <Gear size={14} />
      {isPending ? "Loading…" : "Settings"}
    </button>
  );
}

function resize(title: string, icon: LucideIcon, step: number) {
  const size = () => useAppearance.getState().fontSize + step;
  const isOffered = () => size() >= FONT_SIZES.smallest && size() <= FONT_SIZES.largest;
  return { title, icon, keywords: "font size", isOffered, run: () => setAppearance({ fontSize: size() }) };
}

const settingsCommands = (): Command[] =>
  [
    ...settingsPanes.list().map(({ label, icon, keywords }) => ({
      title: `Settings: ${label}`,
      icon,
      keywords,
      run: () => openSettings(label),
    })),
    ...THEMES.map((theme) => ({
      title: `${THEME_DISPLAY[theme].label} theme`,
      icon: THEME_DISPLAY[theme].icon,
      isOffered: () => useAppearance.getState().theme !== theme,
      run: () => setAppearance({ theme }),
    })),
    resize("Larger text", AArrowUp, 1),
    resize("Smaller text", AArrowDown, -1),
  ].map((command) => ({ ...command, section: "Settings" }));

export default {
  registers: [
    pageOverlays.item(() => useSettings().dialog, 20),
    sidebarFooterItems.item(SettingsButton, 10),
    dynamicCommands.entries({ list: settingsCommands }),
    settingsPanes.entries({
      label: "Appearance",
      icon: Palette,
      keywords: "theme font size",
      order: 50,
      load: async () => (await import("./AppearancePane")).AppearancePane,
    }),
  ],
  start: applyAppearance,
} satisfies Feature;
