/** Shows a session's conversation in a dialog. */

import { X } from "lucide-react";
import { Dialog } from "radix-ui";
import { useEffect } from "react";
import type { Session } from "../../core/api";
import { focusContent } from "../../core/store";
import { closeDialog, IconButton } from "../../core/ui";
import { useSession } from "../sessions/sessions";
import { StatusBadge } from "../status/StatusBadge";
import { useMarkSeen } from "../terminals/useMarkSeen";
import { TranscriptView } from "./TranscriptView";

/** So that the arrow keys scroll at once. */
function focusText(event: Event): void {
  event.preventDefault();
  (event.target as Element).querySelector<HTMLElement>(".transcript-scroller")?.focus();
}

export function TranscriptDialog({ id }: { id: string }) {
  const session = useSession(id);
  useEffect(() => {
    if (!session) closeDialog();
  }, [session]);
  return session ? <TranscriptFrame session={session} /> : null;
}

function TranscriptFrame({ session }: { session: Session }) {
  useMarkSeen(session, true);

  function close() {
    closeDialog();
    focusContent(session.id);
  }

  return (
    <Dialog.Root open onOpenChange={close}>
      <Dialog.Overlay className="overlay" />
      <Dialog.Content className="transcript-dialog popup" aria-describedby={undefined} onOpenAutoFocus={focusText}>
        <div className="transcript-title">
          <Dialog.Title className="truncate">{session.title}</Dialog.Title>
          <StatusBadge session={session} />
          <IconButton icon={X} label="Close" onClick={close} />
        </div>
        <TranscriptView session={session} />
      </Dialog.Content>
    </Dialog.Root>
  );
}
