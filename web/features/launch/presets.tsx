/** Lists, starts and saves presets. */
import type { KeyboardEvent } from "react";
import {
  api,
  bodyOf,
  byId,
  isText,
  type Preset,
  readStored,
  shortenPath,
  useAction,
  useDraft,
  writeStored,
} from "#core";
import { Button, DeleteButton, Problem, showError, startNode, TextField } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { refreshCatalog, useCatalog } from "../agents/catalog";
import { MODE_LABELS } from "../agents/choices";
import { homeOf } from "../machines";
import { byIdOn, currentProject, useProjectStore } from "../projects/projects";
import { reportFailures } from "../tasks/actions";
import { taskOfSession } from "../tasks/tasks";

export function PresetList({ isCollapsible = false }) {
  const presets = useCatalog((catalog) => catalog.presets);
  if (presets.length === 0) return null;
  const list = (
    <ul>
      {presets.map((preset) => (
        <PresetRow key={preset.id} preset={preset} />
      ))}
    </ul>
  );
  return isCollapsible ? (
    <details
      className="presets"
      open={readStored("presets", isText) !== "closed"}
      onToggle={({ newState }) => writeStored("presets", newState)}
    >
      <summary className="overline">Presets</summary>
      {list}
    </details>
  ) : (
    <div className="presets">
      <h2 className="overline">Presets</h2>
      {list}
    </div>
  );
}

function PresetRow({ preset }: { preset: Preset }) {
  const { run, isPending } = useAction();
  const { id, label, agent, cwd, model, effort, permission_mode: mode, prompt, task } = preset;
  const attempts = task && (task.more_agents?.length ? `${task.more_agents.length + 1} attempts` : "task");
  const summary = [attempts, cwd, model, effort, mode && MODE_LABELS[mode]].filter(Boolean).join(" · ");
  const start = () => launchPreset(preset).catch(showError);
  return (
    <li className="row">
      <button
        type="button"
        className="preset line"
        aria-label={`Start ${label}`}
        title={[`Start ${label}`, summary, prompt?.slice(0, 300)].filter(Boolean).join("\n")}
        onClick={() => run(start)}
      >
        <AgentIcon id={agent} />
        <span className="truncate">{label}</span>
        <span className="hint truncate">{isPending ? "Starting…" : summary}</span>
      </button>
      <DeleteButton
        kind="preset"
        name={label}
        warning="Sessions that it has started go on running."
        onDelete={() => api.DELETE("/api/presets/{id}", byIdOn(id)).then(refreshCatalog)}
      />
    </li>
  );
}

/** A task belongs with its repository. A session joins the project that is shown. */
function projectFor({ task, cwd }: Preset): string {
  const { id, machine } = currentProject();
  const short = (path: string) => `${shortenPath(path, homeOf(machine))}/`;
  const around = useProjectStore
    .getState()
    .projects.filter((each) => each.machine === machine && short(cwd).startsWith(short(each.folder)));
  return (task && around.sort((a, b) => b.folder.length - a.folder.length)[0]?.id) ?? id;
}

export function launchPreset(preset: Preset): Promise<void> {
  const body = { project: projectFor(preset) };
  return startNode(async () => {
    const { id } = await bodyOf(api.POST("/api/presets/{id}/launch", { ...byId(preset.id), body }));
    const task = preset.task && taskOfSession(id);
    if (task) reportFailures(task);
    return id;
  });
}

export function SavePreset({ onSave }: { onSave(label: string): Promise<void> }) {
  const [{ typed }, edit, discard] = useDraft("preset", { typed: "" });
  const label = typed.trim();
  const isTaken = useCatalog(({ presets }) => presets.some((preset) => preset.label === label));
  const { run, isPending, problem } = useAction();
  const save = () => label && run(() => onSave(label).then(discard));

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
    // The form around this would start a session.
    event.preventDefault();
    event.stopPropagation();
    save();
  }

  return (
    <>
      <div className="field-row">
        <TextField
          label="Preset name"
          autoFocus
          value={typed}
          onChange={(typed) => edit({ typed })}
          onKeyDown={onKeyDown}
        />
        <Button disabled={!label} onClick={save}>
          {isPending ? "Saving…" : isTaken ? "Replace" : "Save"}
        </Button>
      </div>
      <Problem text={problem} />
    </>
  );
}
