/** Encodes and decodes binary frames: a 4-byte big-endian channel number, then terminal bytes. */

const HEADER_BYTES = 4;

/** Far below the server's limit of 1 MiB, so that it sees progress often while a paste crawls up a slow link. */
export const MAX_PAYLOAD_BYTES = 16 * 1024;

export function* encodeFrames(channel: number, bytes: Uint8Array): Generator<Uint8Array<ArrayBuffer>> {
  for (let start = 0; start < bytes.length; start += MAX_PAYLOAD_BYTES) {
    const payload = bytes.subarray(start, start + MAX_PAYLOAD_BYTES);
    const frame = new Uint8Array(HEADER_BYTES + payload.length);
    new DataView(frame.buffer).setUint32(0, channel);
    frame.set(payload, HEADER_BYTES);
    yield frame;
  }
}

export function decodeFrame(frame: ArrayBuffer): { channel: number; bytes: Uint8Array } {
  return { channel: new DataView(frame).getUint32(0), bytes: new Uint8Array(frame, HEADER_BYTES) };
}
