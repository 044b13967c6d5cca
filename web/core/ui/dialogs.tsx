/** Shows lazily loaded dialogs and popovers, one at a time. */
import { Dialog } from "radix-ui";
import { type ComponentProps, Fragment, type ReactNode, useRef } from "react";
import { create } from "zustand";
import { useFocus } from "../store";
import { showError } from "./notices";

/** The open dialog. `count` makes each new one mount afresh. */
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

/** Returns props that restore the focus when a dialog closes. Radix restores it only to a trigger button. */
export function useFocusReturn() {
  const opener = useRef<Element | null>(null);
  return {
    onOpenAutoFocus() {
      opener.current = document.activeElement;
    },
    onCloseAutoFocus() {
      // A session that the dialog started has the focus, or is about to take it.
      if (document.activeElement !== document.body || useFocus.getState().toFocus) return;
      if (opener.current instanceof HTMLElement) opener.current.focus({ preventScroll: true });
    },
  };
}

interface FrameProps extends Omit<ComponentProps<typeof Dialog.Content>, "title"> {
  /** It may outgrow the window, so it scrolls. */
  isTall?: boolean;
  open?: boolean;
  onClose?(): void;
}

/** The frame of a dialog that draws its own title. When it closes, the focus returns to where it was. */
export function DialogFrame({ isTall, open = true, onClose = closeDialog, ...props }: FrameProps) {
  const focusReturn = useFocusReturn();
  const content = (
    <Dialog.Content
      {...focusReturn}
      {...props}
      className={`dialog popup ${isTall ? "tall" : ""} ${props.className ?? ""}`}
      onOpenAutoFocus={(event) => {
        focusReturn.onOpenAutoFocus();
        props.onOpenAutoFocus?.(event);
      }}
      onInteractOutside={(event) => {
        if (event.target instanceof Element && event.target.closest(".notices")) event.preventDefault();
        props.onInteractOutside?.(event);
      }}
    />
  );
  return (
    <Dialog.Root open={open} onOpenChange={() => onClose()}>
      <Dialog.Overlay className="overlay">{isTall && content}</Dialog.Overlay>
      {!isTall && content}
    </Dialog.Root>
  );
}

/** The usual dialog, with a title and an optional description above its content. */
export function Modal({ title, description, ...props }: FrameProps & { title: ReactNode; description?: string }) {
  return (
    <DialogFrame {...(!description && { "aria-describedby": undefined })} {...props}>
      <Dialog.Title>{title}</Dialog.Title>
      {description && <Dialog.Description className="muted">{description}</Dialog.Description>}
      {props.children}
    </DialogFrame>
  );
}
