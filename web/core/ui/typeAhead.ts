/** Buffers what is typed while a dialog's code loads, so that it reaches the dialog and not a terminal. */
import { type ReactNode, useRef } from "react";
import { flushSync } from "react-dom";
import { closeDialog, showDialog } from "./dialogs";

export interface TypeAheadBuffer {
  take(): string;
  /** Returns the focus to where it was. */
  restoreFocus(): void;
}

/** Opens a dialog, typing into a hidden real field meanwhile, so that paste, IME and a phone's keyboard work. */
export function showTypeAheadDialog(loading: Promise<(typeAhead: TypeAheadBuffer) => ReactNode>): void {
  const opener = document.activeElement;
  const field = Object.assign(document.createElement("input"), { className: "type-ahead", ariaLabel: "Loading" });
  let isCancelled = false;

  const restoreFocus = () => opener instanceof HTMLElement && opener.focus({ preventScroll: true });

  function take() {
    field.remove();
    return field.value;
  }

  function cancel() {
    isCancelled = true;
    closeDialog();
    take();
    restoreFocus();
  }

  field.onkeydown = (event) => {
    if (event.key === "Tab" || event.key === "Escape") event.preventDefault();
    if (event.key === "Escape") cancel();
  };
  // A modal screen, such as a phone's diff, takes the focus back from anything outside it.
  (opener?.closest("[role=dialog]") ?? document.body).append(field);
  field.focus({ preventScroll: true });
  loading.catch(cancel);
  showDialog(loading.then((draw) => !isCancelled && draw({ take, restoreFocus })));
}

/** For a dialog opened by `showTypeAheadDialog`. Its `field` starts with the buffered text. */
export function useTypeAhead<Field extends HTMLInputElement | HTMLTextAreaElement>(
  { take, restoreFocus }: TypeAheadBuffer,
  setText: (text: string) => void,
) {
  const field = useRef<Field>(null);

  function onOpenAutoFocus(event: Event) {
    event.preventDefault();
    const early = take();
    if (!field.current) return;
    field.current.focus();
    // A draft that was kept is selected, so typing replaces it.
    if (!early) return field.current.select();
    field.current.value = early; // At once, since the next key may come before the next render.
    setText(early);
  }

  /** Closes synchronously, so that no key goes astray. */
  function close() {
    flushSync(closeDialog);
    restoreFocus();
  }

  return { field, close, focusProps: { onOpenAutoFocus, onCloseAutoFocus: (event: Event) => event.preventDefault() } };
}

/** A load that takes longer has stalled, and must not keep the keyboard from the terminals. */
const STALLED_MS = 5000;

/**
 * For every other dialog: keeps keys from the page while it loads, and types their text into its first field. Enter is
 * dropped, since it would confirm what the user has not seen.
 */
export function holdKeysWhileDialogsLoad(): void {
  let held: { text: string; until: number } | null = null;

  function onKeyDown(event: KeyboardEvent) {
    if (!document.body.classList.contains("loading")) held = null;
    else if (!event.ctrlKey && !event.metaKey && !document.querySelector(".type-ahead, .dialog")) {
      held ??= { text: "", until: performance.now() + STALLED_MS };
      if (performance.now() > held.until) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      if (event.key === "Backspace") held.text = held.text.slice(0, -1);
      if (event.key.length === 1) held.text += event.key;
    }
  }

  function onFocus({ target }: FocusEvent) {
    if (!held || !(target instanceof Element && target.closest(".dialog"))) return;
    const { text } = held;
    held = null;
    // The dialog selects its field's text just after focusing it.
    if (text && target.matches("input, textarea"))
      queueMicrotask(() => document.execCommand("insertText", false, text));
  }

  window.addEventListener("keydown", onKeyDown, true);
  window.addEventListener("focusin", onFocus);
}
