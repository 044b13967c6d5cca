/** Offers to clear an agent's input box when leftover text blocks a prompt. */
import type { Sent } from "#core";
import { Button, keepFocus, notify } from "#core/ui";

export const CLEAR_AND_SEND = "Clear it and send";
export const UNCONFIRMED = "Typed, but this program can’t confirm that it received the text.";

/** Whether an error with this code was caused by a leftover draft or an open view. */
export const isClearable = (code: unknown) => code === "draft" || code === "view_open";

export function ClearAndSend({ code, onClick }: { code: unknown; onClick(): void }) {
  if (!isClearable(code)) return null;
  return (
    <Button onMouseDown={keepFocus} onClick={onClick}>
      {CLEAR_AND_SEND}
    </Button>
  );
}

/** Shows a cleared draft until it is dismissed, so that the text can be copied. */
export function showCleared({ cleared }: Pick<Sent, "cleared">): void {
  if (cleared?.trim()) notify({ kind: "info", text: `Cleared this draft: ${cleared}` });
}
