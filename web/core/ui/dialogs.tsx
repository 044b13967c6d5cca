/** Shows lazily loaded dialogs and popovers, one at a time. */

import { Fragment, type ReactNode, useRef } from "react";
import { create } from "zustand";
import { useFocus } from "../store";
import { showError } from "./notices";

/** The one dialog or popover, of those whose code is no part of the first load, that is open. */
const useOpenDialog = create<{ content: ReactNode; count: number }>(() => ({ content: null, count: 0 }));

export function showDialog(loading: Promise<ReactNode>): void {
  document.body.classList.add("loading");
  loading
    .then(
      (content) => useOpenDialog.setState(({ count }) => ({ content, count: count + 1 })),
      () => showError("That part of the page could not be loaded. Reload the page, and try again."),
    )
    .finally(() => document.body.classList.remove("loading"));
}

export function closeDialog(): void {
  useOpenDialog.setState({ content: null });
}

export function DialogHost() {
  const { content, count } = useOpenDialog();
  return <Fragment key={count}>{content}</Fragment>;
}

/** Props for a dialog that gives the keyboard back to whatever had it. Radix gives it only to a trigger button. */
export function useFocusReturn() {
  const opener = useRef<Element | null>(null);
  return {
    onOpenAutoFocus() {
      opener.current = document.activeElement;
    },
    onCloseAutoFocus() {
      // A session that the dialog started has taken it, or is about to.
      if (document.activeElement !== document.body || useFocus.getState().toFocus) return;
      if (opener.current instanceof HTMLElement) opener.current.focus({ preventScroll: true });
    },
  };
}
