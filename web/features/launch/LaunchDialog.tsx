/** The "New session" dialog. */

import { Dialog } from "radix-ui";
import { useEffect, useRef } from "react";
import { useFocusReturn } from "../../core/ui";
import { isMissing, useCatalog, useFreshCatalog } from "../agents/catalog";
import { closeCompletionsFirst } from "../machines/FolderField";
import { useOfflineMachine } from "../machines/machines";
import { OnMachine, useCurrentProject } from "../projects/projects";
import { InstallHints } from "./EmptyState";
import { LaunchForm } from "./LaunchForm";
import { setLaunchDialogOpen, useLaunchDialog } from "./launch";

export function LaunchDialog() {
  const { open } = useLaunchDialog();
  const focusReturn = useFocusReturn();
  const content = useRef<HTMLDivElement>(null);
  const hasAgents = useCatalog(({ agents }) => agents !== null);

  // Radix would focus the first agent and not the chosen one, and neither if they arrive later.
  const focusChosenAgent = () => (content.current?.querySelector<HTMLElement>(":checked") ?? content.current)?.focus();
  // biome-ignore lint/correctness/useExhaustiveDependencies: only for when the agents arrive
  useEffect(focusChosenAgent, [hasAgents]);

  function onOpenAutoFocus(event: Event) {
    focusReturn.onOpenAutoFocus();
    event.preventDefault();
    focusChosenAgent();
  }

  return (
    <Dialog.Root open={open} onOpenChange={setLaunchDialogOpen}>
      <Dialog.Overlay className="overlay">
        <Dialog.Content
          ref={content}
          className="dialog tall popup launch-dialog"
          aria-describedby={undefined}
          onEscapeKeyDown={closeCompletionsFirst}
          onOpenAutoFocus={onOpenAutoFocus}
          onCloseAutoFocus={focusReturn.onCloseAutoFocus}
        >
          <Dialog.Title>
            New session
            <OnMachine />
          </Dialog.Title>
          <Body />
        </Dialog.Content>
      </Dialog.Overlay>
    </Dialog.Root>
  );
}

function Body() {
  const agents = useCatalog((catalog) => catalog.agents);
  const offlineMachine = useOfflineMachine(useCurrentProject().machine);
  const [first, ...others] = agents?.filter((agent) => !isMissing(agent)) ?? [];

  useFreshCatalog();

  if (first) return <LaunchForm agents={[first, ...others]} />;
  if (offlineMachine)
    return <p className="muted">{offlineMachine.id} is not connected, so nothing can be started there now.</p>;
  return (
    <>
      <p className="muted">{agents ? "No agent is installed and enabled. See Settings." : "Looking for agents…"}</p>
      <InstallHints open />
    </>
  );
}
