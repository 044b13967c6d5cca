/** The health feature: banners for what is wrong with a server itself, or has been repaired. */
import "./health.css";
import { Info, TriangleAlert, X } from "lucide-react";
import { create } from "zustand";
import { api, byId, connectionBanners, type Feature, type HealthNotice } from "#core";
import { IconButton, ServerText, showError } from "#core/ui";
import { LOCAL, useOfflineMachine } from "../machines";

const useNotices = create<{ notices: HealthNotice[] }>(() => ({ notices: [] }));

const WORST_FIRST = ["outage", "problem", "repaired"];

function HealthBanners() {
  const { notices } = useNotices();
  const sorted = WORST_FIRST.flatMap((severity) => notices.filter((notice) => notice.severity === severity));
  return (
    notices.length > 0 && (
      <div className="health-banners">
        {sorted.map((notice) => (
          <HealthBanner key={notice.id} notice={notice} />
        ))}
      </div>
    )
  );
}

function HealthBanner({ notice: { id, machine = LOCAL, severity, message, remedy } }: { notice: HealthNotice }) {
  const isRepaired = severity === "repaired";
  if (useOfflineMachine(machine)) return null;
  return (
    <div className="banner row health" data-severity={severity} role={isRepaired ? "status" : "alert"}>
      {isRepaired ? <Info size={15} /> : <TriangleAlert size={15} />}
      <span>
        {machine !== LOCAL && <strong>On {machine}: </strong>}
        <ServerText text={remedy ? `${message} ${remedy}` : message} />
      </span>
      {isRepaired && (
        <IconButton
          icon={X}
          label="Dismiss"
          onClick={() => api.DELETE("/api/notices/{id}", byId(id)).catch(showError)}
        />
      )}
    </div>
  );
}

const setNotices = ({ notices }: { notices: HealthNotice[] }) => useNotices.setState({ notices });

export default {
  registers: [connectionBanners.item(HealthBanners)],
  onMessage: { hello: setNotices, notices: setNotices },
} satisfies Feature;
