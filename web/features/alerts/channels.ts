/** Stores which alert channels this browser has turned on. */
import { readStored, writeStored } from "../../core/storage";

/** The ways of alerting that each browser chooses for itself. They are read each time, so all of its tabs agree. */
export type AlertChannel = "notifications" | "push" | "sound";

export function isChannelOn(channel: AlertChannel): boolean {
  return readStored(`alerts.${channel}`, (value) => value === true) ?? false;
}

export function setChannelOn(channel: AlertChannel, on: boolean): void {
  writeStored(`alerts.${channel}`, on);
}
