/** The places in the page that features fill: the shells, a session's parts, the settings and the canvas's nodes. */
import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";
import type { CanvasNode, Session } from "../api/types";
import { Registry, Slot } from "./Registry";

export const topBanners = new Slot();
/** Banners that show only while the server itself is connected and up to date. */
export const connectionBanners = new Slot();
export const sidebarHeaderItems = new Slot();
export const sidebarItems = new Slot();
export const sidebarFooterItems = new Slot();
/** What the desktop shell can show beside the sidebar. Each draws its own `ViewBar`. */
export const mainViews = new Registry<{
  name: string;
  label: string;
  icon: LucideIcon;
  /** Those of the command that leads there. */
  keys: string;
  View: ComponentType;
  open(): void;
  /** Focuses something that takes no text, after a key has removed what had the focus. */
  recoverFocus?(): void;
}>();
/** Items at the left of every view's bar. */
export const viewBarItems = new Slot();
/** Dialogs that are always mounted. Use `showDialog` for one that loads on demand. */
export const pageOverlays = new Slot();

export const sessionHeaderItems = new Slot<{ session: Session }>();
/** Lines under a session's terminal. */
export const sessionFooterItems = new Slot<{ session: Session }>();
/** Lines at the end of a session's row in the list. */
export const sessionRowItems = new Slot<{ session: Session }>();
/** Bars over a session's terminal. A phone shows them under it. */
export const terminalOverlays = new Slot<{ session: Session }>();

export interface PhoneScreenProps {
  id: string;
  onBack(): void;
}

/** The screens that a phone shows for a node, in place of the sidebar. */
export const phoneScreens = new Registry<{ shows(id: string): boolean; Screen: ComponentType<PhoneScreenProps> }>();

export const settingsPanes = new Registry<{
  label: string;
  icon: LucideIcon;
  /** Other words by which the palette finds it. */
  keywords: string;
  order: number;
  load(): Promise<ComponentType<{ onClose(): void }>>;
}>();

type NodePart = ComponentType<{ node: CanvasNode }>;

/** The kinds of node, besides sessions and groups, which the canvas draws itself. */
export const nodeKinds = new Registry<{
  kind: string;
  icon: LucideIcon;
  Body: NodePart;
  HeaderButtons?: NodePart;
  /** A line under the title on the node's card. */
  CardLine?: NodePart;
  /** Runs when the user presses Enter on the node. */
  onEnter?(id: string): void;
}>();
