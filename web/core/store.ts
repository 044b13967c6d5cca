/** The state that every feature shares: which server modules are enabled, and which node this tab is on. */
import { create } from "zustand";

/** The server's enabled modules. Null until it has said hello. */
export const useModules = create<string[] | null>(() => null);

export function hasModule(name: string): boolean {
  return useModules.getState()?.includes(name) ?? true;
}

export function useHasModule(name: string): boolean {
  return useModules(() => hasModule(name));
}

/** Which node this tab is on. Only the user's own actions change it. */
interface Focus {
  active: string | null;
  /** The node to bring into view, once it exists. With `toRead`, half size won't do. The canvas clears it. */
  toReveal: { id: string; toRead?: boolean } | null;
  /** The node whose content should get the focus, once it exists. That node clears it. */
  toFocus: string | null;
  renaming: string | null;
  /** The nodes that are selected on the canvas, of any kind. */
  selected: string[];
}

export const useFocus = create<Focus>(() => ({
  active: null,
  toReveal: null,
  toFocus: null,
  renaming: null,
  selected: [],
}));

export function activate(id: string | null): void {
  useFocus.setState({ active: id, toFocus: null });
}

/** Focuses a node's content, such as a session's terminal. */
export function focusContent(id: string): void {
  useFocus.setState({ active: id, toFocus: id });
}

/** Brings a node in any project into view at a readable size and focuses it, once it exists. */
export function goToNode(id: string, { toRead = false } = {}): void {
  useFocus.setState({ active: id, toReveal: { id, toRead }, toFocus: id, selected: [] });
}

/** Brings a node into view at a readable size, without focusing it. */
export function revealNode(id: string): void {
  useFocus.setState({ toReveal: { id } });
}

export function selectNodes(ids: string[]): void {
  useFocus.setState({ selected: ids });
}

export function startRenaming(id: string | null): void {
  useFocus.setState({ renaming: id });
}
