/** Offers to clear an agent's input box when leftover text blocks a prompt. */

import type { Sent } from "../../core/api";
import { keepFocus, notify } from "../../core/ui";

export const CLEAR_AND_SEND = "Clear it and send";
export const UNCONFIRMED = "Typed, but this program can’t confirm that it received the text.";

/** Whether a refusal with this code was for a leftover draft or an open view. */
export const isClearable = (code: unknown) => code === "draft" || code === "view_open";

export function ClearAndSend({ code, onClick }: { code: unknown; onClick(): void }) {
  if (!isClearable(code)) return null;
  return (
    <button type="button" className="button" onMouseDown={keepFocus} onClick={onClick}>
      {CLEAR_AND_SEND}
    </button>
  );
}

/** It stays until it is dismissed, so that the words can be copied. */
export function showCleared({ cleared }: Pick<Sent, "cleared">): void {
  if (cleared?.trim()) notify({ kind: "info", text: `Cleared this draft: ${cleared}` });
}
