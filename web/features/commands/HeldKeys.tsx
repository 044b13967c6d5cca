/** Shows what has been typed for a node that is starting, and keeps it if that node never took it. */
import { CircleAlert, Keyboard, X } from "lucide-react";
import { Button, copyText, type Hold, IconButton, keepFocus, showError, useHolds } from "#core/ui";

export function HeldKeys() {
  const holds = useHolds().filter((hold) => hold.text.trim());
  if (holds.length === 0) return null;
  return (
    // An open dialog would take a click here as one outside it, and close.
    <div className="held-keys stack" onPointerDown={(event) => event.stopPropagation()}>
      {holds.map((hold) => (
        <HeldText key={hold.id} hold={hold} />
      ))}
    </div>
  );
}

function HeldText({ hold }: { hold: Hold }) {
  const { text, hasFailed, isSending } = hold;
  const copy = () => copyText(text.trimEnd()).then(() => hold.dismiss(), showError);
  const [waiting, failed] = isSending ? ["Sending:", "May not have arrived:"] : ["Sent once it is ready:", "Not sent:"];
  return (
    <section className="row popup" aria-label={hasFailed ? "Text that was not sent" : "Text that waits to be sent"}>
      {hasFailed ? <CircleAlert size={16} className="problem" /> : <Keyboard size={16} />}
      <p aria-live="polite">{hasFailed ? failed : waiting}</p>
      <samp>{text.trimEnd()}</samp>
      {!hasFailed && !isSending && (
        <Button onMouseDown={keepFocus} onClick={() => hold.fail()}>
          Don’t send
        </Button>
      )}
      {hasFailed && (
        <>
          <Button onMouseDown={keepFocus} onClick={copy}>
            Copy
          </Button>
          <IconButton icon={X} label="Discard (Esc)" onMouseDown={keepFocus} onClick={() => hold.dismiss()} />
        </>
      )}
    </section>
  );
}
