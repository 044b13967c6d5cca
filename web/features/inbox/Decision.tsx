/** The controls that allow or deny a permission request. */

import type { SyntheticEvent } from "react";
import { create } from "zustand";
import { keepFocus } from "../../core/ui";
import { type Answering, MAX_WORDS_LENGTH } from "./answers";
import { escapeInvisible } from "./requestText";

interface Props {
  answering: Answering;
  /** False while the request is not there to be read whole. */
  canAllow?: boolean;
}

export function Decision({ answering: { sent, isDisabled, send }, canAllow = true }: Props) {
  const chosen = sent && "decision" in sent && Object.keys(sent).length === 1 ? sent.decision : null;
  const propsFor = (decision: "allow" | "deny") => ({
    "aria-disabled": isDisabled,
    onMouseDown: keepFocus,
    onClick: () => send({ decision }),
  });
  return (
    <div className="answers nodrag" aria-live="polite">
      {canAllow && (
        <button type="button" className="button primary" {...propsFor("allow")}>
          {chosen === "allow" ? "Allowing…" : "Allow"}
        </button>
      )}
      <button type="button" className="button" {...propsFor("deny")}>
        {chosen === "deny" ? "Denying…" : "Deny"}
      </button>
    </div>
  );
}

export function AllowForSession({ scope, answering }: { scope: string; answering: Answering }) {
  const { sent, isDisabled, send } = answering;
  return (
    <button
      type="button"
      className="option"
      aria-disabled={isDisabled}
      onMouseDown={keepFocus}
      onClick={() => send({ decision: "allow", for_session: true })}
    >
      <span>
        {sent && "for_session" in sent ? "Allowing…" : "Allow for this session"}{" "}
        <small>Covers {escapeInvisible(scope)}</small>
      </span>
    </button>
  );
}

/** By session, so that a reason outlasts its request getting another id, and its row being drawn elsewhere. */
const useReasons = create<Record<string, string>>(() => ({}));

export function DenyWithReason({ session, answering }: { session: string; answering: Answering }) {
  const text = useReasons((reasons) => reasons[session] ?? "");
  const reason = text.trim();

  async function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (!reason || answering.isDisabled) return;
    await answering.send({ decision: "deny", reason });
    // After a failure its notice has the text, which must not be there for the next request.
    useReasons.setState(({ [session]: _, ...others }) => others, true);
  }

  return (
    <form className="reason" onSubmit={submit}>
      <input
        className="free-text"
        aria-label="Deny, and tell it why"
        placeholder="Deny, and tell it why…"
        autoComplete="off"
        enterKeyHint="send"
        maxLength={MAX_WORDS_LENGTH}
        value={text}
        onChange={({ target }) => useReasons.setState({ [session]: target.value })}
      />
      {reason && (
        <button type="submit" className="button" aria-live="polite" aria-disabled={answering.isDisabled}>
          {answering.sent && "reason" in answering.sent ? "Sending…" : "Send"}
        </button>
      )}
    </form>
  );
}
