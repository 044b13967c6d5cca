import { Trash2 } from "lucide-react";
import { AlertDialog } from "radix-ui";
import { useState } from "react";
import { IconButton } from "./IconButton";
import { Problem } from "./Message";
import { useAction } from "./useAction";

interface Props {
  /** Such as "preset". */
  kind: string;
  name: string;
  warning: string;
  onDelete(): Promise<unknown>;
}

/** Asks first. The question stays open to show a refusal. */
export function DeleteButton(props: Props) {
  const [open, setOpen] = useState(false);
  return (
    <AlertDialog.Root open={open} onOpenChange={setOpen}>
      <AlertDialog.Trigger asChild>
        <IconButton icon={Trash2} label={`Delete ${props.kind} ${props.name}`} />
      </AlertDialog.Trigger>
      <AlertDialog.Portal>
        <AlertDialog.Overlay className="overlay" />
        <AlertDialog.Content className="dialog popup">
          <Question {...props} onDelete={() => props.onDelete().then(() => setOpen(false))} />
        </AlertDialog.Content>
      </AlertDialog.Portal>
    </AlertDialog.Root>
  );
}

function Question({ kind, name, warning, onDelete }: Props) {
  const { run, isPending, problem } = useAction();
  return (
    <>
      <AlertDialog.Title>
        Delete the {kind} “{name}”?
      </AlertDialog.Title>
      <AlertDialog.Description>{warning}</AlertDialog.Description>
      <Problem text={problem} />
      <footer>
        <AlertDialog.Cancel className="button">Keep it</AlertDialog.Cancel>
        <button type="button" className="button destructive" onClick={() => run(onDelete)}>
          {isPending ? "Deleting…" : `Delete ${kind}`}
        </button>
      </footer>
    </>
  );
}
