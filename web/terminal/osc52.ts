/** The text of an OSC 52 payload, "targets;base64". Null if it is malformed, or "?", which asks to read. */
export function decodeClipboardWrite(payload: string): string | null {
  const [, encoded] = payload.split(";");
  if (!encoded) return null;
  try {
    return new TextDecoder().decode(Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0)));
  } catch {
    return null;
  }
}
