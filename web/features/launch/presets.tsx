/** Lists, starts and saves presets. */
import type { KeyboardEvent } from "react";
import { api, bodyOf, byId, isText, type Preset, readStored, useAction, useDraft, writeStored } from "#core";
import { Button, DeleteButton, Problem, showError, startNode, TextField } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { refreshCatalog, useCatalog } from "../agents/catalog";
import { MODE_LABELS } from "../agents/choices";
import { byIdOn, currentProject } from "../projects/projects";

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
  const start = () => launchPreset(id).catch(showError);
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

export function launchPreset(id: string): Promise<void> {
  const body = { project: currentProject().id };
  return startNode(async () => (await bodyOf(api.POST("/api/presets/{id}/launch", { ...byId(id), body }))).id);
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
