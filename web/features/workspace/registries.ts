/** What other features can add to a workspace. */
import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";
import { Registry, Slot } from "#core";
import type { Place } from "./places";

export interface WorkspaceTool {
  id: string;
  label: string;
  icon: LucideIcon;
  isOffered(place: Place): boolean;
  /** `sessions` are the workspace's. */
  Body: ComponentType<{ place: Place; sessions: string[] }>;
}

/** The tabs that a workspace has besides its sessions. */
export const workspaceTools = new Registry<WorkspaceTool>();

/** Buttons at the right of the workspace's bar. */
export const workspaceButtons = new Slot<{ place: Place }>();

/** What the commands need from the panes, whose code is loaded on first use. It is set while they are shown. */
export const shownPanes: {
  current: { step(by: 1 | -1): void; toggleMaximised(): void; focusLabel(): void } | null;
} = { current: null };
