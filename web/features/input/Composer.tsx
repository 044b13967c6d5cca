/** A phone's text box, for a prompt or for raw keys. It is a native field, so suggestions and dictation work. */
import "./composer.css";
import { Eye, EyeOff } from "lucide-react";
import { type KeyboardEvent, useLayoutEffect, useRef, useState } from "react";
import type { Session } from "../../core/api";
import { IconButton, keepFocus, Problem, VERBATIM } from "../../core/ui";
import type { SendAttempt } from "./drafts";
import type { KeyInput } from "./KeyBar";
import { PromptBox } from "./PromptBox";
import { useSending } from "./useSending";

export interface ComposerProps {
  session: Session;
  keys: KeyInput;
  onSent(): void;
}

/** A native text field, so that suggestions, dictation and selection work as they do everywhere else. */
export function Composer(props: ComposerProps) {
  const element = useRef<HTMLDivElement>(null);
  const { isRaw, ctrl } = props.keys;
  const wasRaw = useRef(isRaw);

  // Both wait for a key, so they call up the keyboard, or keep it up as one field gives way to the other.
  useLayoutEffect(() => {
    if (ctrl || isRaw !== wasRaw.current) element.current?.querySelector<HTMLElement>(".text-box")?.focus();
    wasRaw.current = isRaw;
  }, [isRaw, ctrl]);

  return (
    <div ref={element} className="composer">
      {isRaw ? <RawLine {...props} /> : <PromptBox {...props} />}
    </div>
  );
}

const AT_A_MENU =
  "The agent is showing a menu, which takes one key at a time. To send text, use the answer field above.";

/** A line that is typed as it is: a key in a dialog, `:wq`, a password. It is never stored. */
export function RawLine({ session, keys, onSent }: ComposerProps) {
  const [text, setText] = useState("");
  const [isSecret, setSecret] = useState(false);
  const [lastAttempt, saveAttempt] = useState<SendAttempt | null>(null);
  const { send, isPending, failure } = useSending(session.id, lastAttempt, saveAttempt);

  const { request } = session.status;
  // To a menu each letter is a command, and Enter takes its first option.
  const isAtMenu = [...text].length > 1 && request !== null;
  const isHeld = isAtMenu && request.answerable;

  /** `key` follows the line. At a dialog the line goes alone and as a paste, which only a text field takes. */
  async function type(key = "") {
    const data = isAtMenu && keys.takesPastes() ? `\x1b[200~${text}\x1b[201~` : text + key;
    if (!text || isHeld || !(await send({ data }))) return;
    setText((now) => (now.startsWith(text) ? now.slice(text.length) : now));
    onSent();
  }

  useLayoutEffect(() => {
    keys.afterLine.current = text ? type : null;
    return () => {
      keys.afterLine.current = null;
    };
  });

  function change(now: string) {
    setText(now);
    if (now === "") saveAttempt(null);
  }

  function onKeyDown({ key, nativeEvent }: KeyboardEvent) {
    if (key === "Enter" && !nativeEvent.isComposing) keys.press("enter");
  }

  return (
    <>
      <Problem text={isHeld ? AT_A_MENU : (failure?.text ?? null)} />
      <div className="composer-row">
        <IconButton
          icon={isSecret ? EyeOff : Eye}
          label="Hide what I type"
          aria-pressed={isSecret}
          onMouseDown={keepFocus}
          onClick={() => setSecret(!isSecret)}
        />
        <input
          className="text-box raw"
          type={isSecret ? "password" : "text"}
          aria-label="Raw keys"
          placeholder={keys.ctrl ? "Ctrl and…" : "Keys, as typed"}
          enterKeyHint="send"
          {...VERBATIM}
          value={text}
          onChange={({ target }) => keys.takesChange(text, target) || change(target.value)}
          onKeyDown={onKeyDown}
        />
        <button
          type="button"
          className="button primary"
          title="Without Enter"
          aria-disabled={isPending || !text || isHeld}
          onMouseDown={keepFocus}
          onClick={() => type()}
        >
          {isPending ? "Typing…" : "Type"}
        </button>
      </div>
    </>
  );
}
