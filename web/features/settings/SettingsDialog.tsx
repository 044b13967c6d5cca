/** The settings dialog, with a tab for each registered pane. */
import "./settings.css";
import { X } from "lucide-react";
import { Dialog, Tabs } from "radix-ui";
import type { ComponentType } from "react";
import { DialogFrame, IconButton } from "#core/ui";

interface Props {
  panes: { label: string; Pane: ComponentType<{ onClose(): void }> }[];
  first?: string;
  onClose(): void;
}

export function SettingsDialog({ panes, first = panes[0]?.label, onClose }: Props) {
  return (
    <Tabs.Root defaultValue={first} asChild>
      <DialogFrame
        isTall
        className="settings"
        aria-describedby={undefined}
        onClose={onClose}
        onInteractOutside={keepOpenForm}
      >
        <header className="row">
          <Dialog.Title>Settings</Dialog.Title>
          <Tabs.List aria-label="Settings">
            {panes.map(({ label }) => (
              <Tabs.Trigger key={label} value={label}>
                {label}
              </Tabs.Trigger>
            ))}
          </Tabs.List>
          <IconButton icon={X} label="Close settings" onClick={onClose} />
        </header>
        {panes.map(({ label, Pane }) => (
          <Tabs.Content key={label} value={label} tabIndex={-1}>
            <Pane onClose={onClose} />
          </Tabs.Content>
        ))}
      </DialogFrame>
    </Tabs.Root>
  );
}

/** Ignores a click outside the dialog while a form has edits, which closing would lose. */
function keepOpenForm(event: Event) {
  if (document.querySelector("form[data-edited=true]")) event.preventDefault();
}
