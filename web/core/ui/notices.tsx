/** Notices: messages about what has just happened. They take room of their own, so that they cover no control. */
import { CircleAlert, Info, X } from "lucide-react";
import { create } from "zustand";
import { ApiError, CallError, messageOf, onRecovery } from "../api/errors";
import { checkForMoves } from "./clickGuard";
import { Button, IconButton } from "./controls";
import { ServerParagraph } from "./messages";

const BRIEF_MS = 8000;
/** Nothing says when the cause of some errors has gone, so each goes once there has been time to read it. */
const ERROR_MS = 20_000;
const MAX_NOTICES = 20;

interface Notice {
  kind: "error" | "info";
  text: string;
  /** It takes the place of an older notice on the same topic. */
  topic?: string;
  action?: { label: string; run(): void };
}

const useNotices = create<Notice[]>(() => []);

/** Shows a notice, replacing any with the same text. Returns the function that dismisses it. */
export function notify(notice: Notice): () => void {
  dismissAll(({ text, topic }) => text === notice.text || (topic !== undefined && topic === notice.topic));
  useNotices.setState((notices) => [notice, ...notices].slice(0, MAX_NOTICES), true);
  return () => dismissAll((other) => other === notice);
}

function dismissAll(isOutdated: (notice: Notice) => boolean): void {
  const notices = useNotices.getState();
  if (notices.some(isOutdated))
    useNotices.setState(
      notices.filter((notice) => !isOutdated(notice)),
      true,
    );
}

export function dismissTopic(topic: string): void {
  dismissAll((notice) => notice.topic === topic);
}

/** Shows a notice for a while, and for longer if the user is reading it or is in another tab. */
export function notifyBriefly(notice: Notice, milliseconds = BRIEF_MS): () => void {
  const dismiss = notify(notice);
  function expire() {
    const isHeld =
      document.querySelector(".notices:focus-within") || (canHover() && document.querySelector(".notices:hover"));
    if ((document.hidden || isHeld) && useNotices.getState().includes(notice)) setTimeout(expire, milliseconds);
    else dismiss();
  }
  setTimeout(expire, milliseconds);
  return dismiss;
}

/** On a touch screen, `:hover` stays wherever the last tap was. */
const canHover = () => matchMedia("(hover: hover)").matches;

/** Shows an error. That of a call goes as soon as the same call succeeds, or the connection that it lacked is back. */
export function showError(error: unknown, action?: Notice["action"]): void {
  const topic = error instanceof CallError ? error.call : undefined;
  const dismiss = notifyBriefly({ kind: "error", text: messageOf(error), topic, action }, ERROR_MS);
  setTimeout(onRecovery(error, dismiss), 10 * ERROR_MS);
}

/** Shows the error of a background fetch. Being offline is left out: it has a banner, and ends in a new fetch. */
export function showApiError(error: unknown): void {
  if (error instanceof ApiError && error.code !== "machine_offline") showError(error);
}

/** Shows an error that is soon out of date, such as a refused key. */
export function showErrorBriefly(text: string): void {
  notifyBriefly({ kind: "error", text });
}

/** A ref that gives the styles the stack's height, so that a phone's dialogs can stay below it. */
function publishHeight(stack: HTMLElement | null) {
  if (!stack) return;
  const { style } = document.documentElement;
  const observer = new ResizeObserver(() => {
    style.setProperty("--notices-height", `${stack.offsetHeight}px`);
    checkForMoves();
  });
  observer.observe(stack);
  return () => observer.disconnect();
}

export function NoticeStack() {
  const notices = useNotices();
  return (
    // A modal dialog hides everything else from screen readers, except for live regions.
    <div ref={publishHeight} className="notices" aria-live="polite">
      {notices.map((notice) => (
        <NoticeRow key={notice.text} notice={notice} />
      ))}
    </div>
  );
}

function NoticeRow({ notice }: { notice: Notice }) {
  const { kind, text, action } = notice;
  const dismiss = () => dismissAll((other) => other === notice);

  function act() {
    dismiss();
    action?.run();
  }

  return (
    <div className="notice" data-kind={kind} role={kind === "error" ? "alert" : "status"}>
      {kind === "error" ? <CircleAlert size={16} className="problem" /> : <Info size={16} />}
      <div className="words">
        <ServerParagraph text={text} />
        {action && <Button onClick={act}>{action.label}</Button>}
      </div>
      <IconButton icon={X} label="Dismiss" onClick={dismiss} />
    </div>
  );
}
