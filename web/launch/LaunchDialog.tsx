import { Dialog } from "radix-ui";
import { type SubmitEvent, useEffect, useState } from "react";
import { useFocusReturn } from "../sessions/useFocusReturn";
import { Problem } from "../ui/Message";
import { showError } from "../ui/notices";
import { AgentIcon } from "./AgentIcon";
import { isMissing, loadCatalog, useCatalog } from "./catalog";
import { FolderField } from "./FolderField";
import { InstallHints } from "./InstallHints";
import { lastAgent, lastFolder, setLaunchDialogOpen, useLaunch, useLaunchDialog } from "./launch";

export function LaunchDialog() {
  const { open } = useLaunchDialog();
  const focusReturn = useFocusReturn();
  return (
    <Dialog.Root open={open} onOpenChange={setLaunchDialogOpen}>
      <Dialog.Overlay className="overlay" />
      <Dialog.Content
        className="dialog popup"
        aria-describedby={undefined}
        onEscapeKeyDown={closeCompletionsFirst}
        {...focusReturn}
      >
        <Dialog.Title>New session</Dialog.Title>
        <LaunchForm />
      </Dialog.Content>
    </Dialog.Root>
  );
}

function closeCompletionsFirst(event: KeyboardEvent) {
  if (event.target instanceof Element && event.target.ariaExpanded === "true") event.preventDefault();
}

function LaunchForm() {
  const agents = useCatalog((catalog) => catalog.agents) ?? [];
  const installed = agents.filter((agent) => !isMissing(agent));
  const [wanted, setWanted] = useState(lastAgent);
  const [folder, setFolder] = useState(lastFolder);
  const { launch, isPending, problem } = useLaunch();
  const chosen = installed.find(({ id }) => id === wanted) ?? installed[0];

  // The user may just have installed an agent.
  useEffect(() => void loadCatalog().catch(showError), []);

  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (chosen && !isPending) launch(chosen.id, folder);
  }

  return (
    <form onSubmit={submit}>
      <fieldset className="agent-choices">
        <legend>Agent</legend>
        {installed.map((agent) => (
          <label key={agent.id} className="button">
            <input type="radio" name="agent" checked={agent === chosen} onChange={() => setWanted(agent.id)} />
            <AgentIcon id={agent.id} />
            {agent.label}
          </label>
        ))}
      </fieldset>
      <FolderField value={folder} onChange={setFolder} />
      <InstallHints agents={agents} />
      <Problem text={problem} />
      <footer>
        <Dialog.Close className="button">Cancel</Dialog.Close>
        <button type="submit" className="button primary" disabled={!chosen}>
          {isPending ? "Starting…" : "Start"}
        </button>
      </footer>
    </form>
  );
}
