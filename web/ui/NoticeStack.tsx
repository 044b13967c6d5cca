import { CircleAlert, Info, X } from "lucide-react";
import { IconButton } from "./IconButton";
import { Message } from "./Message";
import { dismiss, useNotices } from "./notices";

export function NoticeStack() {
  const notices = useNotices();
  return (
    <div className="notices">
      {notices.map((notice) => (
        <div key={notice.text} className="notice popup" role={notice.kind === "error" ? "alert" : "status"}>
          {notice.kind === "error" ? <CircleAlert size={16} className="problem" /> : <Info size={16} />}
          <p>
            <Message text={notice.text} />
          </p>
          {notice.action && (
            <button
              type="button"
              className="button primary"
              onClick={() => {
                dismiss(notice);
                notice.action?.run();
              }}
            >
              {notice.action.label}
            </button>
          )}
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(notice)} />
        </div>
      ))}
    </div>
  );
}
