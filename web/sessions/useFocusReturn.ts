import { useRef } from "react";
import { useFocus } from "./focus";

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
