/** Collects the palette's entries once, as it opens, so that no row moves when an agent's status changes. */

import type { LucideIcon } from "lucide-react";
import type { CanvasNode, Session } from "../../core/api";
import { shortenPath } from "../../core/format";
import { type Command, dynamicCommands, dynamicSessionCommands, phoneScreens } from "../../core/registries";
import { goToNode } from "../../core/store";
import { catalogOf, findAgent } from "../agents/catalog";
import { hasCanvas } from "../canvas/camera";
import { nodeIcon } from "../canvas/registries";
import { useNodeStore } from "../canvas/store";
import { checkouts } from "../checkouts";
import { homeOf } from "../machines/machines";
import { projectLabel, useProjectStore } from "../projects/projects";
import { activeSession, sessionsNeedingYou, useSessionStore } from "../sessions/sessions";
import { openPalette } from ".";
import { createMatcher, type Searchable } from "./match";
import { recentNodes } from "./recent";
import { allCommands } from "./shortcuts";

export interface PaletteEntry extends Searchable, Pick<Command, "detail" | "subject" | "keys" | "run"> {
  id: string;
  icon?: LucideIcon;
  session?: string;
  /** Text of which the matching line is shown. */
  text?: string;
}

export interface PaletteGroup {
  heading: string;
  entries: PaletteEntry[];
}

const MAX_RECENT = 6;
const MAX_FOUND = 30;

function projectName(id: string): string | undefined {
  const { projects } = useProjectStore.getState();
  const project = projects.find((each) => each.id === id);
  return project && projects.length > 1 ? projectLabel(project) : undefined;
}

export function sessionEntry({ id, machine, title, agent, cwd, project }: Session): PaletteEntry {
  const catalog = catalogOf(machine);
  const branch = checkouts.get()[id]?.branch;
  const detail = [projectName(project), branch, shortenPath(cwd, homeOf(machine))].filter(Boolean).join(" · ");
  const words = `${detail} ${agent} ${findAgent(catalog, agent)?.label ?? ""}`;
  return { id, session: id, title, detail, words, run: () => goToNode(id, { toRead: true }) };
}

function nodeEntry({ id, kind, title, text, project }: CanvasNode): PaletteEntry {
  const firstLine = text
    .trim()
    .split("\n", 1)[0]
    ?.replace(/^#+\s*/, "")
    .slice(0, 80);
  return {
    id,
    icon: nodeIcon(kind),
    title: title || firstLine || `Untitled ${kind}`,
    detail: projectName(project),
    words: `${kind} ${text}`,
    text,
    run: () => goToNode(id),
  };
}

function commandGroup(heading: string, commands: Command[]): PaletteGroup {
  const entries = commands
    .filter(({ isOffered, run }) => run !== openPalette && (isOffered?.() ?? true))
    .map((command, index) => ({
      ...command,
      id: `${heading} ${index}`,
      // Not its detail, or a search for the words of a request would lead to Deny.
      words: `${command.section} ${command.keywords ?? ""}`,
    }));
  return { heading, entries };
}

/** Returns the function that gives the groups for a query. */
export function snapshotEntries(): (query: string) => PaletteGroup[] {
  const { sessions } = useSessionStore.getState();
  const { nodesById } = useNodeStore.getState();
  const present = activeSession();
  const urgent = sessionsNeedingYou(Object.values(sessions));
  const visited = recentNodes().flatMap((id) => sessions[id] ?? []);
  const latest = Object.values(sessions).sort((a, b) => Date.parse(b.status.since) - Date.parse(a.status.since));
  const ordered = [...new Set([...urgent, ...visited, ...latest])];
  const canShow = (id: string) => hasCanvas() || phoneScreens.list().some((screen) => screen.shows(id));
  const nodes = Object.values(nodesById).filter(({ id, kind }) => kind !== "session" && canShow(id));

  const { general, forSession } = allCommands();
  const dynamic = (session: Session, where: string) =>
    dynamicSessionCommands.list().flatMap(({ list, place }) => (place === where ? list(session) : []));
  const commandGroups = [
    ...(present
      ? [
          commandGroup(`“${present.title}”`, [
            ...dynamic(present, "before"),
            ...forSession,
            ...dynamic(present, "after"),
          ]),
        ]
      : []),
    commandGroup("Commands", [...general, ...dynamicCommands.list().flatMap(({ list }) => list())]),
  ];
  const recent = ordered.slice(urgent.length).filter((session) => session !== present);
  const defaultGroups = [
    { heading: "Needs you", entries: urgent.map(sessionEntry) },
    { heading: "Recent", entries: recent.slice(0, MAX_RECENT).map(sessionEntry) },
    ...commandGroups,
  ];
  const finders = [
    { heading: "Sessions", entries: ordered.map(sessionEntry) },
    ...commandGroups,
    { heading: "On the canvas", entries: nodes.map(nodeEntry) },
  ].map(({ heading, entries }) => ({ heading, find: createMatcher(entries) }));

  function search(query: string): PaletteGroup[] {
    return finders
      .map(({ heading, find }) => ({ heading, found: find(query).slice(0, MAX_FOUND) }))
      .sort((a, b) => (b.found[0]?.score ?? 0) - (a.found[0]?.score ?? 0))
      .map(({ heading, found }) => ({ heading, entries: found.map(({ item }) => item) }));
  }

  return (query) => (query.trim() ? search(query) : defaultGroups).filter(({ entries }) => entries.length > 0);
}
