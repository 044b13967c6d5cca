import { create } from "zustand";
import { messageOf } from "../api/failure";

const BRIEF_MS = 8000;

export interface Notice {
  kind: "error" | "info";
  text: string;
  action?: { label: string; run(): void };
}

export const useNotices = create<Notice[]>(() => []);

/** Shows a notice, in place of any with the same text. Returns the function that takes it away. */
export function notify(notice: Notice): () => void {
  useNotices.setState((notices) => [...notices.filter(({ text }) => text !== notice.text), notice], true);
  return () => dismiss(notice);
}

export function dismiss(notice: Notice): void {
  useNotices.setState((notices) => notices.filter((other) => other !== notice), true);
}

export function showError(error: unknown): void {
  notify({ kind: "error", text: messageOf(error) });
}

/** For what is soon out of date, such as a refused key. */
export function showErrorBriefly(text: string): void {
  setTimeout(notify({ kind: "error", text }), BRIEF_MS);
}
