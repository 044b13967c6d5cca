/** The "New session" dialog and its form: agent, folder, prompt and options. */
import { TriangleAlert } from "lucide-react";
import { Dialog } from "radix-ui";
import { type KeyboardEvent, type Ref, type SyntheticEvent, useEffect, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import {
  type Agent,
  api,
  discardDraft,
  editDraft,
  readDraft,
  Slot,
  SlotItems,
  useAction,
  useDraft,
  useHasModule,
  type WorktreeChoices,
} from "#core";
import { Button, isMac, Modal, Problem, startNode } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { ChoiceFields, LaunchWarnings, ModelField } from "../agents/ChoiceFields";
import { hasCapability, isMissing, refreshCatalog, useAgentsIn, useCatalog, useFreshCatalog } from "../agents/catalog";
import { findModel, type Preferences, useAgentPicker } from "../agents/choices";
import { useOfflineMachine } from "../machines";
import { closeCompletionsFirst, FolderField } from "../machines/FolderField";
import { OnMachine, onMachine, useCurrentProject } from "../projects/projects";
import { InstallHints } from "./EmptyState";
import { closeLaunchDialog, defaultFolder, folderOrHome, lastAgent, openSession, useLaunchDialog } from "./launch";
import { SavePreset } from "./presets";

export function LaunchDialog() {
  const { open } = useLaunchDialog();
  const content = useRef<HTMLDivElement>(null);
  const hasAgents = useCatalog(({ agents }) => agents !== null);

  // Radix would focus the first agent instead of the chosen one, and none if they load later.
  const focusChosenAgent = () => (content.current?.querySelector<HTMLElement>(":checked") ?? content.current)?.focus();
  // biome-ignore lint/correctness/useExhaustiveDependencies: only for when the agents arrive
  useEffect(focusChosenAgent, [hasAgents]);

  function onOpenAutoFocus(event: Event) {
    event.preventDefault();
    focusChosenAgent();
  }

  return (
    <Modal
      title={
        <>
          New session
          <OnMachine />
        </>
      }
      isTall
      className="launch-dialog"
      open={open}
      onClose={closeLaunchDialog}
      ref={content}
      onEscapeKeyDown={closeCompletionsFirst}
      onOpenAutoFocus={onOpenAutoFocus}
    >
      <LaunchContent />
    </Modal>
  );
}

function LaunchContent() {
  const agents = useCatalog((catalog) => catalog.agents);
  const offlineMachine = useOfflineMachine(useCurrentProject().machine);
  const first = agents?.find((agent) => !isMissing(agent));

  useFreshCatalog();

  if (first) return <LaunchForm first={first} />;
  if (offlineMachine)
    return <p className="muted">{offlineMachine.id} is not connected, so nothing can be started there now.</p>;
  return (
    <>
      <p className="muted">{agents ? "No agent is installed and enabled. See Settings." : "Looking for agents…"}</p>
      <InstallHints agents={agents} open />
    </>
  );
}

type ConfirmWorktree = () => Promise<WorktreeChoices>;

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

/** The choices that go with typed text, so that a prompt that was kept doesn't start with others. */
interface KeptChoices {
  agent: string | null;
  folder: string | null;
  inWorktree: boolean;
  preferences: Record<string, Preferences>;
}

const NO_CHOICES: KeptChoices = { agent: null, folder: null, inWorktree: false, preferences: {} };

function LaunchForm({ first }: { first: Agent }) {
  const project = useCurrentProject();
  const name = `launch.${project.id}`;
  const { start: given } = useLaunchDialog();
  const [kept] = useState(() => readDraft(`${name}.choices`, NO_CHOICES));
  const [usual] = useState(() => ({ prompt: "", folder: given.folder ?? kept.folder ?? defaultFolder(project) }));
  const [{ prompt, folder }, edit] = useDraft(name, usual);
  const allAgents = useAgentsIn(folderOrHome(folder)) ?? [];
  const agents = allAgents.filter((agent) => !isMissing(agent));
  // Fixed at the start, so that an agent that loads later doesn't change the choice.
  const [wanted, setWanted] = useState(() => (agents.find(({ id }) => id === (kept.agent ?? lastAgent())) ?? first).id);
  const [inWorktree, setInWorktree] = useState(given.inWorktree ?? kept.inWorktree);
  const hasPresets = useHasModule("presets");
  const confirmWorktree = useRef<ConfirmWorktree>(null);
  const [isEdited, setEdited] = useState(kept.agent !== null);
  const [isNaming, setNaming] = useState(false);
  const [saved, setSaved] = useState<string | null>(null);
  const presetButton = useRef<HTMLButtonElement>(null);
  const agent = agents.find(({ id }) => id === wanted) ?? agents[0] ?? first;
  const picker = useAgentPicker(agent, kept.preferences[agent.id]);
  const { run, isPending, problem } = useAction();
  const basics = {
    agent: agent.id,
    cwd: folderOrHome(folder),
    prompt: hasCapability(agent, "prompt") && prompt.trim() ? prompt : undefined,
  };

  // biome-ignore lint/correctness/useExhaustiveDependencies: a folder that was asked for replaces the draft's, once
  useLayoutEffect(() => void (given.folder && edit({ folder: given.folder })), []);

  const { model } = picker.preferences;
  const hasTypedModel = isEdited && Boolean(model) && !findModel(agent.models.items, model);
  const choices = {
    agent: agent.id,
    folder: usual.folder,
    inWorktree,
    preferences: { [agent.id]: picker.preferences },
  };
  const toKeep = JSON.stringify(prompt || folder !== usual.folder || hasTypedModel ? choices : NO_CHOICES);
  useEffect(() => editDraft(`${name}.choices`, NO_CHOICES, JSON.parse(toKeep)), [name, toKeep]);

  async function open(): Promise<string> {
    const { choices, revision, remember } = await picker.confirm();
    const worktree = inWorktree ? await confirmWorktree.current?.() : undefined;
    if (inWorktree && !worktree) throw new Error("The worktree’s choices have not loaded yet. Start again.");
    const id = await openSession({ ...basics, ...choices, revision }, worktree);
    // At once, or a user who had clicked in the dialog would seem to have gone on to type there.
    flushSync(closeLaunchDialog);
    remember();
    // A prompt stays if this agent takes none, or if it has been changed while the agent started.
    const { prompt: now } = readDraft(name, usual);
    edit({ ...usual, prompt: now === basics.prompt || !now.trim() ? "" : now });
    for (const part of ["choices", "worktree"]) discardDraft(`${name}.${part}`);
    return id;
  }

  function start(event: SyntheticEvent) {
    event.preventDefault();
    run(() => startNode(open));
  }

  async function savePreset(label: string) {
    const { choices } = await picker.confirm();
    await api.POST("/api/presets", { ...onMachine(), body: { ...basics, ...choices, label } });
    await refreshCatalog();
    presetButton.current?.focus();
    setNaming(false);
    setSaved(label);
  }

  function onChange() {
    setEdited(true);
    setSaved(null);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.defaultPrevented) start(event);
  }

  return (
    <form onSubmit={start} onKeyDown={onKeyDown} onChange={onChange}>
      <fieldset className="agent-choices">
        <legend className="hint">Agent</legend>
        {agents.map((each) => (
          <label key={each.id} className="button" title={each.reason ?? undefined}>
            <input type="radio" name="agent" checked={each === agent} onChange={() => setWanted(each.id)} />
            <AgentIcon id={each.id} />
            <span className="truncate">{each.label}</span>
            {each.reason && <TriangleAlert size={13} className="agent-warning" />}
          </label>
        ))}
      </fieldset>
      <FolderField machine={agent.machine} value={folder} onChange={(folder) => edit({ folder })} />
      {hasCapability(agent, "prompt") && (
        <label className="field">
          Prompt
          <textarea
            rows={3}
            placeholder={`Optional. ${isMac ? "⌘" : "Ctrl+"}Enter starts.`}
            value={prompt}
            onChange={(event) => edit({ prompt: event.target.value })}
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
      <LaunchWarnings picker={picker} onSignIn={closeLaunchDialog} />
      <InstallHints agents={allAgents} />
      <footer>
        <Problem text={problem} />
        {isNaming && <SavePreset onSave={savePreset} />}
        {saved && (
          <p className="field-row hint" role="status">
            Saved “{saved}” under Presets.{inWorktree && " A preset starts in the folder itself, with no worktree."}
          </p>
        )}
        {hasPresets && (
          <Button ref={presetButton} variant="aside" aria-pressed={isNaming} onClick={() => setNaming(!isNaming)}>
            Save as preset…
          </Button>
        )}
        <Dialog.Close className="button">Cancel</Dialog.Close>
        <Button type="submit" variant="primary">
          {isPending ? (inWorktree ? "Making the worktree…" : "Starting…") : "Start"}
        </Button>
      </footer>
    </form>
  );
}
