import type { Schemas } from "../api/types";
import { keepFocus } from "../ui/keepFocus";
import { notify } from "../ui/notices";

export const CLEAR_AND_SEND = "Clear it and send";
export const UNCONFIRMED = "Typed, but this program gives no proof that it took the text.";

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
export function showCleared({ cleared }: Pick<Schemas["Sent"], "cleared">): void {
  if (cleared?.trim()) notify({ kind: "info", text: `Cleared this draft: ${cleared}` });
}
