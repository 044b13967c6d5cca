/** The form in the "New session" dialog: agent, folder, prompt and options. */

import { TriangleAlert } from "lucide-react";
import { Dialog } from "radix-ui";
import { type KeyboardEvent, type Ref, type SyntheticEvent, useRef, useState } from "react";
import { type Agent, api, useAction, type WorktreeChoices } from "../../core/api";
import { Slot, SlotItems } from "../../core/registries";
import { useHasModule } from "../../core/store";
import { isMac, Problem } from "../../core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { ChoiceFields, LaunchWarnings } from "../agents/ChoiceFields";
import { hasCapability, refreshCatalog } from "../agents/catalog";
import { ModelField } from "../agents/ModelField";
import { useAgentPicker } from "../agents/useAgentPicker";
import { FolderField } from "../machines/FolderField";
import { currentProject, onMachine } from "../projects/projects";
import { InstallHints } from "./EmptyState";
import { defaultFolder, folderOrHome, lastAgent, launch, setLaunchDialogOpen, useLaunchDialog } from "./launch";
import { SavePreset } from "./presets";

export type ConfirmWorktree = () => Promise<WorktreeChoices>;

export interface WorktreePickerProps {
  /** Gives the choices for the current folder, even if a quick Enter comes before they have loaded. */
  ref: Ref<ConfirmWorktree>;
  folder: string;
  agent: Agent;
  prompt: string;
  isWanted: boolean;
  onWanted(isWanted: boolean): void;
}

/** The form's worktree options. The form itself is in the first load, so that it gets the keys after its shortcut. */
export const worktreePickers = new Slot<WorktreePickerProps>();

export function LaunchForm({ agents }: { agents: [Agent, ...Agent[]] }) {
  // Fixed at the start, so that an agent that turns up later doesn't take the choice.
  const [wanted, setWanted] = useState(() => (agents.find(({ id }) => id === lastAgent()) ?? agents[0]).id);
  const { start: given } = useLaunchDialog();
  const [folder, setFolder] = useState(() => given.folder ?? defaultFolder(currentProject()));
  const [inWorktree, setInWorktree] = useState(given.inWorktree ?? false);
  const hasPresets = useHasModule("presets");
  const confirmWorktree = useRef<ConfirmWorktree>(null);
  const [prompt, setPrompt] = useState("");
  const [isNaming, setNaming] = useState(false);
  const [saved, setSaved] = useState<string | null>(null);
  const presetButton = useRef<HTMLButtonElement>(null);
  const agent = agents.find(({ id }) => id === wanted) ?? agents[0];
  const picker = useAgentPicker(agent);
  const { run, isPending, problem } = useAction();
  const basics = {
    agent: agent.id,
    cwd: folderOrHome(folder),
    prompt: hasCapability(agent, "prompt") && prompt.trim() ? prompt : undefined,
  };

  function start(event: SyntheticEvent) {
    event.preventDefault();
    run(async () => {
      const { choices, revision, remember } = await picker.confirm();
      const worktree = inWorktree ? await confirmWorktree.current?.() : undefined;
      if (inWorktree && !worktree) throw new Error("The worktree’s choices have not loaded yet. Start again.");
      await launch({ ...basics, ...choices, revision }, worktree);
      remember();
    });
  }

  async function savePreset(label: string) {
    const { choices } = await picker.confirm();
    await api.POST("/api/presets", { ...onMachine(), body: { ...basics, ...choices, label } });
    await refreshCatalog();
    presetButton.current?.focus();
    setNaming(false);
    setSaved(label);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.defaultPrevented) start(event);
  }

  return (
    <form onSubmit={start} onKeyDown={onKeyDown} onChange={() => setSaved(null)}>
      <fieldset className="agent-choices">
        <legend>Agent</legend>
        {agents.map((each) => (
          <label key={each.id} className="button" title={each.reason ?? undefined}>
            <input type="radio" name="agent" checked={each === agent} onChange={() => setWanted(each.id)} />
            <AgentIcon id={each.id} />
            <span className="truncate">{each.label}</span>
            {each.reason && <TriangleAlert size={13} className="agent-warning" />}
          </label>
        ))}
      </fieldset>
      <FolderField machine={agent.machine} value={folder} onChange={setFolder} />
      {hasCapability(agent, "prompt") && (
        <label className="field">
          Prompt
          <textarea
            rows={3}
            placeholder={`Optional. ${isMac ? "⌘" : "Ctrl+"}Enter starts.`}
            value={prompt}
            onChange={(event) => setPrompt(event.target.value)}
          />
        </label>
      )}
      {hasCapability(agent, "models") && <ModelField key={agent.id} picker={picker} />}
      <ChoiceFields picker={picker} />
      <SlotItems
        slot={worktreePickers}
        ref={confirmWorktree}
        folder={basics.cwd}
        agent={agent}
        prompt={basics.prompt ?? ""}
        isWanted={inWorktree}
        onWanted={setInWorktree}
      />
      <LaunchWarnings picker={picker} onSignIn={() => setLaunchDialogOpen(false)} />
      <InstallHints />
      <footer>
        <Problem text={problem} />
        {isNaming && <SavePreset onSave={savePreset} />}
        {saved && (
          <p className="field-row hint" role="status">
            Saved “{saved}” under Presets.{inWorktree && " A preset starts in the folder itself, with no worktree."}
          </p>
        )}
        {hasPresets && (
          <button
            ref={presetButton}
            type="button"
            className="button aside"
            aria-pressed={isNaming}
            onClick={() => setNaming(!isNaming)}
          >
            Save as preset…
          </button>
        )}
        <Dialog.Close className="button">Cancel</Dialog.Close>
        <button type="submit" className="button primary">
          {isPending ? (inWorktree ? "Making the worktree…" : "Starting…") : "Start"}
        </button>
      </footer>
    </form>
  );
}
