/** Lists the alerts that are being retried or have been refused. */
import { CircleX, RotateCw } from "lucide-react";
import { type AlertSettings, api, useAction } from "#core";
import { Badge, Button, Problem, ServerParagraph } from "#core/ui";

const BADGES = {
  retrying: { icon: RotateCw, word: "Retrying", tone: "waiting" },
  failed: { icon: CircleX, word: "Failed", tone: "error" },
};

export function Undelivered({ alerts }: { alerts: AlertSettings["undelivered"] }) {
  const { run, isPending, problem } = useAction();
  if (alerts.length === 0) return null;
  return (
    <section className="alert-undelivered">
      <div className="spread">
        <h3>Not delivered yet</h3>
        <Button onClick={() => run(() => api.POST("/api/alerts/retry"))}>{isPending ? "Trying…" : "Try now"}</Button>
      </div>
      <ul className="rows boxed-list" aria-label="Not delivered yet">
        {alerts.map(({ session, title, channel, device, state, problem }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two browsers can have the same name
          <li key={`${session} ${index}`} className="line">
            <div className="name">
              <span className="truncate" title={title}>
                {title}
              </span>
              <ServerParagraph className="hint" text={channel === "push" ? `To ${device}: ${problem}` : problem} />
            </div>
            <Badge {...BADGES[state]} />
          </li>
        ))}
      </ul>
      <Problem text={problem} />
    </section>
  );
}
