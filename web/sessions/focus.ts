import { create } from "zustand";

/** Which session this tab is on. Only the user's own actions change it. */
interface Focus {
  active: string | null;
  /** Requests that wait for their node or terminal to exist. Whoever meets one clears it. */
  toReveal: string | null;
  toFocus: string | null;
  /** The session whose find bar is open. */
  finding: string | null;
}

export const useFocus = create<Focus>(() => ({ active: null, toReveal: null, toFocus: null, finding: null }));

export function activate(id: string | null): void {
  useFocus.setState({ active: id, toFocus: null });
}

/** Gives a session's terminal the keyboard. */
export function focusTerminal(id: string): void {
  useFocus.setState({ active: id, toFocus: id });
}

/** Brings a session into view at a readable size, and gives it the keyboard. */
export function goToSession(id: string): void {
  useFocus.setState({ active: id, toReveal: id, toFocus: id });
}

export function findIn(id: string | null): void {
  useFocus.setState({ finding: id });
}
