/** Asks before parking an agent whose commands still run in the background. */
import { api, byId, type Session } from "#core";
import { AlertFrame, ConfirmContent, closeDialog } from "#core/ui";

/** `warning` is the server's refusal, which names the commands. */
export function ParkDialog({ session, warning }: { session: Session; warning: string }) {
  return (
    <AlertFrame>
      <ConfirmContent
        question={`Park “${session.title}”?`}
        warning={warning}
        verb="Park anyway"
        progress="Parking…"
        onConfirm={() =>
          api.POST("/api/sessions/{id}/park", { ...byId(session.id), body: { force: true } }).then(closeDialog)
        }
      />
    </AlertFrame>
  );
}
