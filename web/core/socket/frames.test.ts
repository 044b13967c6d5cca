/** Tests the encoding of the socket's binary frames. */
import { expect, test } from "vitest";
import { decodeFrame, encodeFrames, MAX_PAYLOAD_BYTES } from "./frames";

test("a frame starts with its channel, big-endian", () => {
  expect([...encodeFrames(258, Uint8Array.of(7))]).toEqual([Uint8Array.of(0, 0, 1, 2, 7)]);
});

test("long input is cut into frames that add up to it", () => {
  const input = Uint8Array.from({ length: 2 * MAX_PAYLOAD_BYTES + 1 }, (_, index) => index % 251);
  const frames = [...encodeFrames(9, input)].map((frame) => decodeFrame(frame.buffer));
  expect(frames.map(({ channel }) => channel)).toEqual([9, 9, 9]);
  expect(frames.flatMap(({ bytes }) => [...bytes])).toEqual([...input]);
});
