/** Collects the palette's entries, and matches typed words against them, ignoring order, letter case and accents. */
import type { LucideIcon } from "lucide-react";
import {
  type CanvasNode,
  type Command,
  dynamicCommands,
  dynamicSessionCommands,
  goToNode,
  phoneScreens,
  type Session,
  shortenPath,
} from "#core";
import { isPhone } from "#core/ui";
import { catalogOf, findAgent } from "../agents/catalog";
import { nodeIcon } from "../canvas/registries";
import { useNodeStore } from "../canvas/store";
import { checkouts } from "../checkouts";
import { homeOf } from "../machines";
import { projectLabel, useProjectStore } from "../projects/projects";
import { activeSession, sessionsNeedingYou, useSessionStore } from "../sessions/sessions";
import { openPalette } from "./index";
import { recentNodes } from "./recent";
import { allCommands } from "./shortcuts";

export interface PaletteEntry extends Searchable, Pick<Command, "detail" | "subject" | "keys" | "run"> {
  id: string;
  icon?: LucideIcon;
  session?: string;
  /** Longer text, of which the matching line is shown. */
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
      // Without its detail, or searching for the words of a request would lead to Deny.
      words: `${command.section} ${command.keywords ?? ""}`,
    }));
  return { heading, entries };
}

/** Collects the entries once, so that no row moves when a status changes. Returns the function that searches them. */
export function snapshotEntries(): (query: string) => PaletteGroup[] {
  const { sessions } = useSessionStore.getState();
  const { nodesById } = useNodeStore.getState();
  const present = activeSession();
  const urgent = sessionsNeedingYou(Object.values(sessions));
  const visited = recentNodes().flatMap((id) => sessions[id] ?? []);
  const latest = Object.values(sessions).sort((a, b) => Date.parse(b.status.since) - Date.parse(a.status.since));
  const ordered = [...new Set([...urgent, ...visited, ...latest])];
  const canShow = (id: string) => !isPhone() || phoneScreens.list().some((screen) => screen.shows(id));
  // A task's group would come before the task, whose title it has.
  const nodes = Object.values(nodesById).filter(
    ({ id, kind, settings }) => kind !== "session" && !settings.task && canShow(id),
  );

  const { general, forSession } = allCommands();
  const dynamic = (session: Session, where: string) =>
    dynamicSessionCommands.list().flatMap(({ list, place }) => (place === where ? list(session) : []));
  const groupFor = (session: Session) =>
    commandGroup(`“${session.title}”`, [...dynamic(session, "before"), ...forSession, ...dynamic(session, "after")]);
  const commandGroups = [
    ...(present ? [groupFor(present)] : []),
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

interface Searchable {
  title: string;
  /** Other text that is searched. */
  words: string;
}

export function foldText(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .replaceAll("ß", "ss");
}

export const wordsOf = (query: string) => foldText(query).split(/\s+/).filter(Boolean);

function scoreOf(word: string, title: string, others: string): number {
  if (title.startsWith(word)) return 4;
  if (title.split(/[\s/_.:“-]/).some((part) => part.startsWith(word))) return 3;
  return title.includes(word) ? 2 : others.includes(word) ? 1 : 0;
}

/** Returns a function that finds the items with every word of a query, best first. Ties keep their order. */
export function createMatcher<Item extends Searchable>(items: Item[]) {
  const folded = items.map((item) => ({ item, title: foldText(item.title), others: foldText(item.words) }));
  return (query: string) => {
    const words = wordsOf(query);
    const found = folded.flatMap(({ item, title, others }) => {
      const scores = words.map((word) => scoreOf(word, title, others));
      const bonus = title.replace(/\.+$/, "") === words.join(" ") ? 1 : 0;
      return scores.includes(0) ? [] : [{ item, score: scores.reduce((sum, each) => sum + each, bonus) }];
    });
    return found.sort((a, b) => b.score - a.score);
  };
}

const LEAD = 30;
const MAX_LENGTH = 300;

/** Finds the first line with `needle`, and splits it into before, match and after. */
export function excerpt(text: string, needle: string): [string, string, string] | null {
  const line = text.split("\n").find((each) => foldText(each).includes(needle));
  if (line === undefined) return null;
  const characters = [...line];
  const at = foldText(line).indexOf(needle);
  let [start, end, length] = [0, 0, 0];
  for (const character of characters) {
    const size = foldText(character).length;
    if (size > 0 && length >= at + needle.length) break;
    length += size;
    end += 1;
    if (length <= at) start = end;
  }
  const part = (from: number, to: number) => characters.slice(Math.max(0, from), to).join("");
  return [(start > LEAD + 1 ? "…" : "") + part(start - LEAD - 1, start), part(start, end), part(end, end + MAX_LENGTH)];
}
