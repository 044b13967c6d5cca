/** The registries of commands. The palette, the shortcuts, their help and the session menu are built from them. */
import type { LucideIcon } from "lucide-react";
import type { Session } from "../api/types";
import { Registry } from "./Registry";

/** The order of the usual sections. Any other comes after them, by name. */
const SECTIONS = ["Go", "Conversation", "Session", "Task", "Git", "Workspace", "Canvas", "Project", "Settings"];

interface CommandBase {
  title: string;
  icon: LucideIcon;
  section: string;
  keywords?: string;
  /** Such as `mod+z`, `shift+arrowup`, `shift+1` or `?`. `mod` is Ctrl, or Command on a Mac. */
  keys?: string;
  /** A shorter chord for the same command. It yields to a terminal's own keys. */
  alias?: string;
  /** Whether it repeats while its keys are held. */
  repeats?: boolean;
  /**
   * `anywhere` makes the keys work in terminals too, so use it only for chords that no terminal has a code for. By
   * default they work only while no text field has the focus.
   */
  scope?: "anywhere";
  order?: number;
}

export interface Command extends CommandBase {
  /** Shown beside the title in the palette. */
  detail?: string;
  /** What running it agrees to. The palette shows it in full. */
  subject?: string;
  /** The only view in which it works. Commands of different views may share their keys. */
  view?: string;
  isOffered?(): boolean;
  run(): void;
}

/** A command on a session. It is in each session's menu, and in the palette for the active one. */
interface SessionCommand extends CommandBase {
  isOffered?(session: Session): boolean;
  /** Why it can't be run just now. */
  obstacle?(session: Session): string | null;
  hint?: string;
  /** It comes last in a menu. */
  isDestructive?: boolean;
  /** The keys of the general command that does the same. This one is then only in the menus. */
  generalKeys?: string;
  run(session: Session): void;
}

export const commands = new Registry<Command>();
export const sessionCommands = new Registry<SessionCommand>();

/** Commands that depend on what exists right now, such as one per project. They have no keys. */
export const dynamicCommands = new Registry<{ list(): Command[]; order?: number }>();
/** The same, for the active session. The palette lists them before or after its other commands. */
export const dynamicSessionCommands = new Registry<{ list(session: Session): Command[]; place: "before" | "after" }>();

export function bySection<Each extends CommandBase>(registry: Registry<Each>): Each[] {
  const rank = ({ section }: Each) => (SECTIONS.includes(section) ? SECTIONS.indexOf(section) : SECTIONS.length);
  return registry.list().sort((a, b) => rank(a) - rank(b) || a.section.localeCompare(b.section));
}
