import { AlertDialog } from "radix-ui";
import { closeSession, useClosing } from "./actions";
import { useSession } from "./store";
import { useFocusReturn } from "./useFocusReturn";

export function CloseDialog() {
  const closing = useClosing();
  const session = useSession(closing?.id ?? null);
  const focusReturn = useFocusReturn();
  if (!closing || !session) return null;
  return (
    <AlertDialog.Root open onOpenChange={() => useClosing.setState(null, true)}>
      <AlertDialog.Overlay className="overlay" />
      <AlertDialog.Content className="dialog popup" {...focusReturn}>
        <AlertDialog.Title>Close “{session.title}”?</AlertDialog.Title>
        <AlertDialog.Description>{closing.reason} Closing ends everything that runs in it.</AlertDialog.Description>
        <footer>
          <AlertDialog.Cancel className="button">Keep it</AlertDialog.Cancel>
          <AlertDialog.Action className="button destructive" onClick={() => closeSession(session.id)}>
            Close session
          </AlertDialog.Action>
        </footer>
      </AlertDialog.Content>
    </AlertDialog.Root>
  );
}
