/** Notices: the messages that stack up at the bottom of the page. */
import { CircleAlert, Info, X } from "lucide-react";
import { create } from "zustand";
import { ApiError, messageOf } from "../api/errors";
import { Button, IconButton } from "./controls";
import { ServerParagraph } from "./messages";

const BRIEF_MS = 8000;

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
  const isOutdated = ({ text, topic }: Notice) => text === notice.text || (topic && topic === notice.topic);
  useNotices.setState((notices) => [...notices.filter((other) => !isOutdated(other)), notice], true);
  return () => dismissNotice(notice);
}

function dismissNotice(notice: Notice): void {
  useNotices.setState((notices) => notices.filter((other) => other !== notice), true);
}

export function dismissTopic(topic: string): void {
  useNotices.setState((notices) => notices.filter((notice) => notice.topic !== topic), true);
}

export function showError(error: unknown): void {
  notify({ kind: "error", text: messageOf(error) });
}

export function notifyBriefly(notice: Notice, milliseconds = BRIEF_MS): void {
  setTimeout(notify(notice), milliseconds);
}

/** Shows the error of a background fetch. Being offline is left out: it has a banner, and ends in a new fetch. */
export function showApiError(error: unknown): void {
  if (error instanceof ApiError && error.code !== "machine_offline") showError(error);
}

/** Shows an error that is soon out of date, such as a refused key. */
export function showErrorBriefly(text: string): void {
  notifyBriefly({ kind: "error", text });
}

export function NoticeStack() {
  const notices = useNotices();
  return (
    <div className="notices">
      {notices.map((notice) => (
        <div key={notice.text} className="notice row popup" role={notice.kind === "error" ? "alert" : "status"}>
          {notice.kind === "error" ? <CircleAlert size={16} className="problem" /> : <Info size={16} />}
          <ServerParagraph text={notice.text} />
          {notice.action && (
            <Button
              variant="primary"
              onClick={() => {
                dismissNotice(notice);
                notice.action?.run();
              }}
            >
              {notice.action.label}
            </Button>
          )}
          <IconButton icon={X} label="Dismiss" onClick={() => dismissNotice(notice)} />
        </div>
      ))}
    </div>
  );
}
