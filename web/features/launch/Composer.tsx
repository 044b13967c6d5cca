/** The composer, which starts a task or a session. It is in the first load, so that it gets the keys after its shortcut. */
import { Paperclip } from "lucide-react";
import { Dialog } from "radix-ui";
import {
  type ChangeEvent,
  type DragEvent,
  type FormEvent,
  type KeyboardEvent,
  type RefObject,
  useEffect,
  useRef,
  useState,
} from "react";
import { useAction, useFocus, useHasModule } from "#core";
import {
  Button,
  Callout,
  DialogFrame,
  IconButton,
  isPhone,
  KeyHint,
  keepFocus,
  Options,
  Problem,
  SelectField,
  startNode,
} from "#core/ui";
import { useFreshCatalog } from "../agents/catalog";
import { Attachments, attachFiles, attachPasted } from "../input/Attachments";
import { useOfflineMachine } from "../machines";
import { closeCompletionsFirst, FolderField } from "../machines/FolderField";
import { OnMachine, projectLabel, useProjectStore } from "../projects/projects";
import { useTask } from "../tasks/tasks";
import { AgentOptions } from "./AgentOptions";
import { InstallHints } from "./EmptyState";
import { closeComposer, useComposing } from "./launch";
import { SavePreset } from "./presets";
import { type ComposerState, takesPrompt, useComposer } from "./useComposer";
import { WorktreeOptions } from "./WorktreeOptions";

export function Composer() {
  const prompt = useRef<HTMLTextAreaElement>(null);
  const { isOpen, edited } = useComposing();

  function onOpenAutoFocus(event: Event) {
    event.preventDefault();
    const field = prompt.current;
    field?.focus();
    field?.setSelectionRange(field.value.length, field.value.length);
  }

  return (
    <DialogFrame
      isTall
      className="composer"
      aria-describedby={undefined}
      open={isOpen}
      onClose={closeComposer}
      onEscapeKeyDown={closeCompletionsFirst}
      onOpenAutoFocus={onOpenAutoFocus}
    >
      <ComposerForm key={edited} prompt={prompt} edited={edited} />
    </DialogFrame>
  );
}

const hasFiles = ({ dataTransfer }: DragEvent) => dataTransfer.types.includes("Files");

/** On a phone it fills the screen, so it is an entry in the browser's history. A session's screen replaces that. */
function useBackToClose(): void {
  useEffect(() => {
    if (!isPhone()) return;
    history.pushState({ ...history.state, isPassing: true }, "");
    window.addEventListener("popstate", closeComposer);
    return () => {
      window.removeEventListener("popstate", closeComposer);
      setTimeout(() => history.state?.isPassing && !useFocus.getState().toFocus && history.back());
    };
  }, []);
}

function ComposerForm({ prompt, edited }: { prompt: RefObject<HTMLTextAreaElement | null>; edited: string | null }) {
  const composer = useComposer(edited);
  const { agents, inWorktree } = composer;
  const { run, isPending, problem } = useAction();
  const [isSavingDraft, setSavingDraft] = useState(false);
  const [isNaming, setNaming] = useState(false);
  const [saved, setSaved] = useState<string | null>(null);
  const presetButton = useRef<HTMLButtonElement>(null);
  const isPointing = useRef(false);
  useFreshCatalog();
  useBackToClose();
  // The draft is being replaced, so a change could neither be kept nor taken back.
  const isLocked = edited !== null && (isPending || composer.isStarting);

  function submit(start: "now" | "draft") {
    if (composer.isStarting) return;
    run(() => {
      setSavingDraft(start === "draft");
      return start === "draft" ? composer.submit(start) : startNode(() => composer.submit(start));
    });
  }

  // Whoever has clicked a choice goes on to type the prompt, and those keys would change that choice.
  function onChange({ target }: FormEvent) {
    setSaved(null);
    if (isPointing.current && (target as Element).matches("select, [type=checkbox]")) prompt.current?.focus();
  }

  function onDrop(event: DragEvent) {
    if (!hasFiles(event) || isLocked) return;
    event.preventDefault();
    attachFiles(composer.attachments.owner, [...event.dataTransfer.files]);
  }

  function onKeyDown(event: KeyboardEvent) {
    isPointing.current = false;
    const isText = /^\S$/u.test(event.key) && !event.ctrlKey && !event.metaKey;
    if (isText && (event.target as Element).matches("button, summary, [type=checkbox]")) prompt.current?.focus();
    if (event.key !== "Enter" || event.defaultPrevented || event.nativeEvent.isComposing) return;
    // A phone's keyboard has no other key for a new line.
    const isInPrompt = event.target === prompt.current && !matchMedia("(pointer: coarse)").matches;
    if (!event.ctrlKey && !event.metaKey && (!isInPrompt || event.shiftKey || event.altKey)) return;
    event.preventDefault();
    // The shortcut that opened the composer may still be down.
    if (!event.repeat) submit("now");
  }

  async function savePreset(label: string) {
    await composer.savePreset(label);
    presetButton.current?.focus();
    setNaming(false);
    setSaved(label);
  }

  const startLabel = agents.length > 1 ? `Start ${agents.length} attempts` : "Start";
  const progress = inWorktree ? `Making the worktree${agents.length > 1 ? "s" : ""}…` : "Starting…";
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        submit("now");
      }}
      onKeyDown={onKeyDown}
      onPointerDown={({ pointerType }) => {
        isPointing.current = pointerType === "mouse";
      }}
      onChange={onChange}
      onDragOver={(event) => hasFiles(event) && event.preventDefault()}
      onDrop={onDrop}
    >
      <Dialog.Title>
        {edited ? "Edit the draft" : `New ${inWorktree ? "task" : "session"}`}
        <OnMachine />
      </Dialog.Title>
      <PromptField composer={composer} field={prompt} isLocked={isLocked} />
      <PlaceFields composer={composer} />
      <KeptChoices composer={composer} />
      {composer.installed.length > 0 ? <AgentOptions composer={composer} /> : <NoAgents composer={composer} />}
      {composer.hasTasks && <WorktreeOptions composer={composer} />}
      {!composer.installed.some(takesPrompt) && <InstallHints agents={composer.allAgents} />}
      <footer>
        <Problem text={problem} />
        {isNaming && <SavePreset onSave={savePreset} />}
        {saved && (
          <p className="field-row hint" role="status">
            Saved “{saved}” under Presets.
          </p>
        )}
        <div className="aside line">
          {useHasModule("presets") && (
            <Button ref={presetButton} aria-pressed={isNaming} onClick={() => setNaming(!isNaming)}>
              Save as preset…
            </Button>
          )}
          {inWorktree && composer.hasPrompt && composer.isPrompted && (
            <Button onClick={() => submit("draft")}>{isPending && isSavingDraft ? "Saving…" : "Save as draft"}</Button>
          )}
        </div>
        {edited && !isLocked ? (
          <Button onClick={composer.discardEdit}>Discard changes</Button>
        ) : (
          <Dialog.Close className="button">{isLocked ? "Close" : "Cancel"}</Dialog.Close>
        )}
        <Button type="submit" variant="primary">
          {(isPending || composer.isStarting) && !isSavingDraft ? progress : startLabel}
          <KeyHint keys="enter" />
        </Button>
      </footer>
    </form>
  );
}

interface PromptProps {
  composer: ComposerState;
  field: RefObject<HTMLTextAreaElement | null>;
  isLocked: boolean;
}

function PromptField({ composer, field, isLocked }: PromptProps) {
  const { draft, edited, setPrompt, attachments, agents, hasPrompt, isPrompted } = composer;
  const picker = useRef<HTMLInputElement>(null);

  function onPick({ target }: ChangeEvent<HTMLInputElement>) {
    attachFiles(attachments.owner, [...(target.files ?? [])]);
    target.value = ""; // Otherwise the same file could not be picked again.
    field.current?.focus();
  }

  return (
    <div className="prompt-box stack">
      <textarea
        ref={field}
        rows={3}
        aria-label="Prompt"
        placeholder={`What should be done?${edited ? "" : " Leave it empty to just open a session."}`}
        value={draft.prompt}
        readOnly={isLocked}
        onChange={({ target }) => setPrompt(target.value)}
        onPaste={(event) => isLocked || attachPasted(attachments.owner, event)}
      />
      <Attachments attachments={attachments} />
      <div className="spread">
        <p className="hint" role="status">
          {hasPrompt && agents[0] && !isPrompted ? (
            `${agents[0].label} takes no prompt, so this is kept for later.`
          ) : (
            <span className="keys">Shift+Enter for a new line. Paste or drop files.</span>
          )}
        </p>
        <input ref={picker} type="file" multiple hidden onChange={onPick} />
        <IconButton icon={Paperclip} label="Attach files" disabled={isLocked} onClick={() => picker.current?.click()} />
      </div>
    </div>
  );
}

function PlaceFields({ composer: { project, chooseProject, folder, editPlace } }: { composer: ComposerState }) {
  const { projects } = useProjectStore();
  return (
    <div className="pickers">
      {projects.length > 1 && (
        <SelectField label="Project" value={project.id} onChange={chooseProject}>
          <Options items={projects.map((each) => ({ id: each.id, label: projectLabel(each) }))} />
        </SelectField>
      )}
      <FolderField machine={project.machine} value={folder} onChange={(folder) => editPlace({ folder })} />
    </div>
  );
}

/** Says so if a kept prompt would start otherwise than it was meant to. */
function KeptChoices({ composer }: { composer: ComposerState }) {
  const { draft, edited, isForOtherProject, missingAgents, chooseProject } = composer;
  const isStale = useTask(edited ?? undefined)?.state !== "draft" && edited !== null;
  const meant = useProjectStore(({ projects }) => projects.find(({ id }) => id === draft.project));
  const name = meant ? projectLabel(meant) : "a project that has been removed";
  return (
    <>
      {isStale && <Callout text="The draft has been started or put away since, so this makes a new task." />}
      {isForOtherProject && (
        <Callout text={`This prompt was written for ${name}.`}>
          {meant && (
            <Button onMouseDown={keepFocus} onClick={() => chooseProject(meant.id)}>
              Use {meant.name}
            </Button>
          )}
        </Callout>
      )}
      {missingAgents.length > 0 && <Callout text={`Not available here: ${missingAgents.join(", ")}.`} />}
    </>
  );
}

function NoAgents({ composer: { project, allAgents } }: { composer: ComposerState }) {
  const offline = useOfflineMachine(project.machine);
  if (offline) return <p className="muted">{offline.id} is not connected, so nothing can be started there now.</p>;
  return (
    <p className="muted">{allAgents ? "No agent is installed and enabled. See Settings." : "Looking for agents…"}</p>
  );
}
