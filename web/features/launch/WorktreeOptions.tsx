/** The composer's choices for a worktree, and its warning if the checkout is in use. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useId, useRef } from "react";
import { api, bodyOf, counted, idsOf, useDebounced, type WorktreeOffer } from "#core";
import { Button, Callout, Options, SelectField, ServerText, TextField } from "#core/ui";
import { isShell } from "../agents/catalog";
import { FolderField } from "../machines/FolderField";
import { onMachine } from "../projects/projects";
import { listTitles, useSessionStore } from "../sessions/sessions";
import { branchNameError } from "./branches";
import type { WorktreeDraft } from "./launch";
import type { ComposerState } from "./useComposer";
import { draftOf, NO_REPOSITORY } from "./worktree";

export function WorktreeOptions({ composer }: { composer: ComposerState }) {
  const { reply, inWorktree, agents, editPlace } = composer;
  const offer = reply?.offer;
  const checkbox = useRef<HTMLInputElement>(null);
  const otherAgents = useSessionStore(({ sessions }) =>
    listTitles(offer?.agents.flatMap((id) => sessions[id]?.title ?? []) ?? []),
  );
  const areSeveral = agents.length > 1;

  function takeOffer() {
    editPlace({ inWorktree: true });
    checkbox.current?.focus();
  }

  return (
    <>
      <div className="pickers">
        <label className="field toggle">
          <input
            ref={checkbox}
            type="checkbox"
            checked={inWorktree}
            disabled={areSeveral || (reply !== undefined && !offer && !inWorktree)}
            onChange={({ target }) => editPlace({ inWorktree: target.checked })}
          />
          {areSeveral ? "Each in a new worktree" : "In a new worktree"}
        </label>
        {reply && !offer && (
          <span className={inWorktree ? "problem" : "hint"}>
            <ServerText text={reply.problem ?? NO_REPOSITORY} />
          </span>
        )}
        {inWorktree && !reply && <span className="hint">Reading the repository…</span>}
        {inWorktree && offer?.base && <BranchFields composer={composer} offer={offer} />}
      </div>
      {otherAgents && !inWorktree && !agents.some(isShell) && (
        <Callout text={`This checkout is in use by ${otherAgents}. Agents that share one can undo each other’s edits.`}>
          <Button onClick={takeOffer}>Use a worktree</Button>
        </Callout>
      )}
      {inWorktree && offer && !offer.base && (
        <Callout text="A worktree needs a branch to start from. Make a first commit." />
      )}
      {inWorktree && offer?.base && <SetUpFields composer={composer} offer={offer} />}
    </>
  );
}

interface Props {
  composer: ComposerState;
  offer: WorktreeOffer;
}

function editsOf({ composer: { place, editPlace }, offer }: Props) {
  const { worktrees } = place;
  const edit = (change: Partial<WorktreeDraft>) =>
    editPlace({ worktrees: { ...worktrees, [offer.root]: { ...worktrees[offer.root], ...change } } });
  return [draftOf(offer, place), edit] as const;
}

function BranchFields(props: Props) {
  const { local_branches: local, remote_branches: remote } = props.offer;
  const [{ branch, base, existing }, edit] = editsOf(props);
  const areSeveral = props.composer.agents.length > 1;
  const suggestion = useSuggestedBranch(props.composer);
  // With several agents, each adds its name to it.
  const error =
    existing === null && branch.trim() ? branchNameError(branch.trim(), areSeveral ? [] : [...local, ...remote]) : null;
  const errorId = useId();
  const chosen = existing ?? base;
  const branches = (
    <>
      {chosen && ![...local, ...remote].includes(chosen) && <option value={chosen}>{chosen} (gone)</option>}
      <Options group="Local" items={local} />
      <Options group="Remote" items={remote} />
    </>
  );
  return (
    <>
      <SelectField
        label="On"
        value={existing === null ? "new" : "existing"}
        onChange={(kind) => edit({ existing: kind === "new" ? null : "" })}
      >
        <option value="new">a new branch</option>
        <option value="existing" disabled={areSeveral}>
          an existing branch
        </option>
      </SelectField>
      {existing === null ? (
        <>
          <SelectField label="From" value={base} onChange={(base) => edit({ base })}>
            {branches}
          </SelectField>
          <TextField
            label="Named"
            placeholder={suggestion}
            aria-invalid={error !== null}
            aria-describedby={error ? errorId : undefined}
            value={branch}
            onChange={(branch) => edit({ branch })}
          />
        </>
      ) : (
        <SelectField label="Branch" value={existing} onChange={(existing) => edit({ existing })}>
          <option value="">Choose…</option>
          {branches}
        </SelectField>
      )}
      {error && (
        <p id={errorId} className="problem whole-line" role="status">
          {error}
        </p>
      )}
    </>
  );
}

/** The server names a branch after the first few words, and reads the repository's branches for each name. */
const SUBJECT_LENGTH = 500;
const TYPING_MS = 300;

function useSuggestedBranch({ project, cwd, draft, agents, isPrompted }: ComposerState): string | undefined {
  const typed = JSON.stringify({
    cwd,
    prompt: isPrompted ? draft.prompt.slice(0, SUBJECT_LENGTH) : "",
    agents: idsOf(agents),
  });
  const body = useDebounced(typed, TYPING_MS);
  // An error is not shown, since a start says what is wrong.
  const { data } = useQuery({
    queryKey: ["branch-names", project.machine, body],
    queryFn: ({ signal }) =>
      bodyOf(api.POST("/api/tasks/branches", { ...onMachine(project.machine), body: JSON.parse(body), signal })),
    placeholderData: keepPreviousData,
  });
  return data?.branches.join(", ");
}

function SetUpFields(props: Props) {
  const ignored = props.offer.ignored_files;
  const [{ location, copies, set_up }, edit] = editsOf(props);
  const toggle = (file: string) =>
    edit({ copies: ignored.filter((each) => copies.includes(each) !== (each === file)) });
  const summary = [
    `in ${location}`,
    copies.length > 0 && `copies ${counted(copies.length, "ignored file")}`,
    set_up && `runs ${set_up}`,
  ];
  return (
    <details className="worktree-set-up">
      <summary className="hint">
        <span className="truncate">Set-up: {summary.filter(Boolean).join(", ")}</span>
      </summary>
      <div className="pickers">
        <FolderField
          label="Location"
          machine={props.composer.project.machine}
          value={location}
          onChange={(location) => edit({ location })}
        />
        <TextField
          label="Set-up command"
          placeholder="Optional, such as npm ci"
          value={set_up}
          onChange={(set_up) => edit({ set_up })}
        />
        {ignored.length > 0 && (
          <fieldset className="copies whole-line">
            <legend className="hint">Ignored files to copy</legend>
            {ignored.map((file) => (
              <label key={file} className="row">
                <input type="checkbox" checked={copies.includes(file)} onChange={() => toggle(file)} />
                {file}
              </label>
            ))}
          </fieldset>
        )}
      </div>
    </details>
  );
}
