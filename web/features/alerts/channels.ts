/** Stores which alert channels this browser has turned on. */
import { readStored, writeStored } from "#core";

/** The channels that each browser turns on for itself. They are read from storage each time, so all tabs agree. */
export type AlertChannel = "notifications" | "push" | "sound";

export function isChannelOn(channel: AlertChannel): boolean {
  return readStored(`alerts.${channel}`, (value) => value === true) ?? false;
}

export function setChannelOn(channel: AlertChannel, on: boolean): void {
  writeStored(`alerts.${channel}`, on);
}
