/** Buttons and dialogs that ask for confirmation before they act. */
import { Trash2 } from "lucide-react";
import { AlertDialog } from "radix-ui";
import { type ReactNode, useState } from "react";
import { useAction } from "../api/query";
import { Button, IconButton } from "./controls";
import { closeDialog, useFocusReturn } from "./dialogs";
import { Problem } from "./messages";

interface Props {
  question: string;
  warning: string;
  /** The confirm button's label, before and after the click. */
  verb: string;
  progress: string;
  onConfirm(): Promise<unknown>;
}

/** Makes the button inside it ask first. The question stays open to show an error. */
export function Confirm({ children, ...props }: Props & { children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <AlertDialog.Root open={open} onOpenChange={setOpen}>
      <AlertDialog.Trigger asChild>{children}</AlertDialog.Trigger>
      <AlertDialog.Portal>
        <AlertDialog.Overlay className="overlay" />
        <AlertDialog.Content className="dialog popup">
          <ConfirmContent {...props} onConfirm={() => props.onConfirm().then(() => setOpen(false))} />
        </AlertDialog.Content>
      </AlertDialog.Portal>
    </AlertDialog.Root>
  );
}

/** The frame of a question that `showDialog` opens. */
export function AlertFrame({ children }: { children: ReactNode }) {
  return (
    <AlertDialog.Root open onOpenChange={closeDialog}>
      <AlertDialog.Overlay className="overlay" />
      <AlertDialog.Content className="dialog popup" {...useFocusReturn()}>
        {children}
      </AlertDialog.Content>
    </AlertDialog.Root>
  );
}

export function ConfirmContent({ question, warning, verb, progress, onConfirm }: Props) {
  const { run, isPending, problem } = useAction();
  return (
    <>
      <AlertDialog.Title>{question}</AlertDialog.Title>
      <AlertDialog.Description>{warning}</AlertDialog.Description>
      <Problem text={problem} />
      <footer>
        <AlertDialog.Cancel className="button">Keep it</AlertDialog.Cancel>
        <Button variant="destructive" onClick={() => run(onConfirm)}>
          {isPending ? progress : verb}
        </Button>
      </footer>
    </>
  );
}

interface DeleteButtonProps {
  kind: string;
  name: string;
  warning: string;
  onDelete(): Promise<unknown>;
}

export function DeleteButton({ kind, name, warning, onDelete }: DeleteButtonProps) {
  return (
    <Confirm
      question={`Delete the ${kind} “${name}”?`}
      warning={warning}
      verb={`Delete ${kind}`}
      progress="Deleting…"
      onConfirm={onDelete}
    >
      <IconButton icon={Trash2} label={`Delete ${kind} ${name}`} />
    </Confirm>
  );
}
