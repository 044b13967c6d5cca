import { Settings as Gear } from "lucide-react";
import { create } from "zustand";
import { showError } from "../ui/notices";
import { useAction } from "../ui/useAction";
import type { SettingsDialog } from "./SettingsDialog";

/** The dialog while it is open. Its code is no part of the first load. */
const useSettings = create<{ Dialog: typeof SettingsDialog | null }>(() => ({ Dialog: null }));

function open(): Promise<void> {
  return import("./SettingsDialog").then(
    (module) => useSettings.setState({ Dialog: module.SettingsDialog }),
    () => showError("The settings could not be loaded. Reload the page, and try again."),
  );
}

export function Settings() {
  const { Dialog } = useSettings();
  return Dialog && <Dialog onClose={() => useSettings.setState({ Dialog: null })} />;
}

export function SettingsButton() {
  const { run, isPending } = useAction();
  return (
    <button type="button" onClick={() => run(open)}>
      <Gear size={14} />
      {isPending ? "Loading…" : "Settings"}
    </button>
  );
}
