import { Eye, EyeOff } from "lucide-react";
import { type KeyboardEvent, useLayoutEffect, useState } from "react";
import { IconButton } from "../../ui/IconButton";
import { keepFocus } from "../../ui/keepFocus";
import { Problem } from "../../ui/Message";
import type { ComposerProps } from "./Composer";
import type { Try } from "./drafts";
import { useSending } from "./sending";

export const VERBATIM = { autoCapitalize: "none", autoCorrect: "off", autoComplete: "off", spellCheck: false };

const AT_A_MENU = "The agent shows a menu, which takes one key at a time. For words, use the answer above.";

/** A line that is typed as it is: a key in a dialog, `:wq`, a password. It is never stored. */
export function RawLine({ session, keys, onSent }: ComposerProps) {
  const [text, setText] = useState("");
  const [isSecret, setSecret] = useState(false);
  const [tried, keep] = useState<Try | null>(null);
  const { send, isPending, failure } = useSending(session.id, tried, keep);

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
    if (now === "") keep(null);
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
