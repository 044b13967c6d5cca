/** Holds the links, and adds, changes and removes them. */

import type { XYPosition } from "@xyflow/react";
import { create } from "zustand";
import { api, byId, type CanvasNode, type Link } from "../../core/api";
import { showDialog } from "../../core/ui";
import { nodeTitle } from "../canvas/registries";

export const useLinkStore = create<{ links: Link[] }>(() => ({ links: [] }));

interface EdgeDrag {
  source: string;
  /** On the canvas. */
  pointer: XYPosition;
  target: string | undefined;
}

/** The edge that is in the user's hand. */
export const useEdgeDrag = create<EdgeDrag | null>(() => null);

export const canBeLinked = ({ kind }: CanvasNode) => kind === "session" || kind === "note";

export function addLink(source: string, target: string) {
  return api.POST("/api/links", { body: { source, target } });
}

export function toggleWriting({ id, may_write }: Link) {
  return api.PATCH("/api/links/{id}", { ...byId(id), body: { may_write: !may_write } });
}

export function removeLink({ id }: Link) {
  return api.DELETE("/api/links/{id}", byId(id));
}

export function showLinks(id: string): void {
  showDialog(import("./LinksDialog").then(({ LinksDialog }) => <LinksDialog id={id} />));
}

export const verbFor = ({ kind }: CanvasNode) => (kind === "note" ? "edit" : "prompt");

export function describeLink({ may_write }: Link, source: CanvasNode, target: CanvasNode): string {
  return `${nodeTitle(source)} may read ${may_write ? `and ${verbFor(target)} ` : ""}${nodeTitle(target)}`;
}
