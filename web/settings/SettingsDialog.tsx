import "./settings.css";
import { X } from "lucide-react";
import { Dialog, Tabs } from "radix-ui";
import { useEffect } from "react";
import { refreshCatalog } from "../launch/catalog";
import { useFocusReturn } from "../sessions/useFocusReturn";
import { IconButton } from "../ui/IconButton";
import { AccountsPane } from "./AccountsPane";
import { AgentsPane } from "./AgentsPane";

export function SettingsDialog({ onClose }: { onClose(): void }) {
  const focusReturn = useFocusReturn();
  useEffect(() => void refreshCatalog(), []);
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Overlay className="overlay">
        <Tabs.Root defaultValue="agents" asChild>
          <Dialog.Content
            className="dialog tall popup settings"
            aria-describedby={undefined}
            onInteractOutside={keepOpenForm}
            {...focusReturn}
          >
            <header>
              <Dialog.Title>Settings</Dialog.Title>
              <Tabs.List aria-label="Settings">
                <Tabs.Trigger value="agents">Agents</Tabs.Trigger>
                <Tabs.Trigger value="accounts">Accounts</Tabs.Trigger>
              </Tabs.List>
              <IconButton icon={X} label="Close settings" onClick={onClose} />
            </header>
            <Tabs.Content value="agents" tabIndex={-1}>
              <AgentsPane />
            </Tabs.Content>
            <Tabs.Content value="accounts" tabIndex={-1}>
              <AccountsPane onLeave={onClose} />
            </Tabs.Content>
          </Dialog.Content>
        </Tabs.Root>
      </Dialog.Overlay>
    </Dialog.Root>
  );
}

/** A stray click must not cost what has been typed. */
function keepOpenForm(event: Event) {
  if (document.querySelector(".agent-form")) event.preventDefault();
}
