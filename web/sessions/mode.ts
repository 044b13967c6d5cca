import type { Session } from "../api/types";
import { MODE_LABELS } from "../launch/choices";

/** The permission mode in force. A CLI's default has no name until it has been read. */
export function modeLabel({ permission_mode: mode, permission_mode_name: name }: Session): string | undefined {
  return name ?? (mode ? MODE_LABELS[mode] : undefined);
}

export function describeMode(session: Session): string | undefined {
  const label = modeLabel(session);
  return label && session.permission_mode_in_doubt ? `${label}, unless it has been changed in the terminal` : label;
}
