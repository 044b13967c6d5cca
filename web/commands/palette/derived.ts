/** Commands that follow from what exists just now. They have no keys, so they load with the palette. */
import { Check, Folder, Info, Play, X } from "lucide-react";
import { api, bodyOf, byId } from "../../api/client";
import type { Session } from "../../api/types";
import { spellOut, textOf } from "../../inbox/wording";
import { catalogOf, isMissing } from "../../launch/catalog";
import { launch } from "../../launch/launch";
import { placeName } from "../../machines/machines";
import { currentProject, showProject } from "../../projects/current";
import { goToSession } from "../../sessions/focus";
import { shortenPath } from "../../sessions/format";
import { useWorkspace } from "../../sessions/store";
import { paneCommands } from "../../settings/paneCommands";
import { notify, showError } from "../../ui/notices";
import type { Command } from "../command";

export interface Derived extends Command {
  detail?: string;
  /** What it agrees to, which is shown whole. */
  subject?: string;
}

/** A longer request doesn't fit the palette, and must be read in its own panel. */
const MAX_SUBJECT = { length: 400, lines: 6 };

export function derivedCommands(): Derived[] {
  const { agents, presets, home } = catalogOf();
  const here = currentProject();
  const starts = (agents ?? [])
    .filter((agent) => !isMissing(agent))
    .map(({ id, label }) =>
      start(label, shortenPath(here.folder, home), () => launch({ agent: id, cwd: here.folder })),
    );
  const presetStarts = presets.map(({ id, label, cwd }) =>
    start(label, `Preset · ${shortenPath(cwd, home)}`, async () => {
      const call = api.POST("/api/presets/{id}/launch", { ...byId(id), body: { project: here.id } });
      goToSession((await bodyOf(call)).id);
    }),
  );
  const projects = useWorkspace
    .getState()
    .projects.filter(({ id }) => id !== here.id)
    .map<Derived>(({ id, machine, name, folder }) => ({
      title: `Go to project ${placeName({ name, machine })}`,
      icon: Folder,
      section: "Project",
      keywords: `switch ${folder}`,
      detail: shortenPath(folder, catalogOf(machine).home),
      run: () => showProject(id),
    }));
  return [...starts, ...presetStarts, ...projects, ...paneCommands];
}

function start(label: string, detail: string, act: () => Promise<void>): Derived {
  function run() {
    const dismiss = notify({ kind: "info", text: `Starting ${label}…` });
    act().catch(showError).finally(dismiss);
  }
  return { title: `Start ${label}`, icon: Play, section: "Session", keywords: `new launch ${detail}`, detail, run };
}

export function detailsOf({ id }: Session): Derived[] {
  const badgeIn = (holder: string) => document.querySelector<HTMLElement>(`${holder} .badge-button`);
  // A card has none, and a node may be out of view. Its row is always there.
  const badge = badgeIn(`[data-session-id="${id}"]:not([data-sight="frame"])`) ?? badgeIn(`[data-entry="${id}"]`);
  function run() {
    if (badge?.closest("[data-entry]")) badge.scrollIntoView({ block: "nearest" });
    badge?.click();
  }
  return badge ? [{ title: "Status details", icon: Info, section: "Session", run }] : [];
}

/** They answer the request that is drawn, never whichever is open by then. */
export function answersTo({ id, cwd, status: { request } }: Session): Derived[] {
  if (!request?.answerable || request.questions.length > 0) return [];
  const subject = spellOut(textOf(request, cwd));
  const answer = (decision: "allow" | "deny") => () =>
    api.POST("/api/sessions/{id}/answer", { ...byId(id), body: { request: request.id, decision } }).catch(showError);
  const fits = subject.length <= MAX_SUBJECT.length && subject.split("\n").length <= MAX_SUBJECT.lines;
  const allow: Derived = { title: "Allow", icon: Check, section: "Session", keywords: "approve", run: answer("allow") };
  const focus = (part: string) => () =>
    document
      .querySelector<HTMLElement>(`:is([data-entry="${id}"], [data-session-id="${id}"]) .request ${part}`)
      ?.focus();
  const read: Derived = { ...allow, title: "Allow…", detail: "Read the whole request first", run: focus("pre") };
  return [
    fits && !request.too_long ? { ...allow, subject } : read,
    { title: "Deny", icon: X, section: "Session", keywords: "reject", detail: subject, run: answer("deny") },
    { title: "Deny, and tell it why…", icon: X, section: "Session", keywords: "reason", run: focus(".reason input") },
  ];
}
