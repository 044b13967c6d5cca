/** Plays the alert sound, in one tab only. */
import { isText, readStored, writeStored } from "#core";
import { isChannelOn } from "./channels";

const NOTES_HZ = [660, 880];
const NOTE_SECONDS = 0.14;
const FADE_SECONDS = 0.4;
/** A tab that was never clicked may not play, and then `resume` never resolves. */
const WAKE_MS = 1000;
/** Longer than the gap between two tabs receiving the same alert. */
const CLAIM_MS = 10_000;
const JITTER_MS = 300;

let audio: AudioContext | undefined;
let suspendTimer: ReturnType<typeof setTimeout> | undefined;

// Safari lets a context play later only if it first ran during a click.
window.addEventListener("click", () => isChannelOn("sound") && resumeAudio(), { once: true, capture: true });

/** Plays the sound, and returns whether the browser allowed it. */
export async function chime(): Promise<boolean> {
  const context = await resumeAudio();
  if (context) play(context);
  return context !== null;
}

/** Plays the sound in only one of this browser's tabs. */
export async function chimeOnce(id: string): Promise<void> {
  const context = await resumeAudio();
  if (context && (await claimChime(id))) play(context);
}

async function resumeAudio(): Promise<AudioContext | null> {
  audio ??= new AudioContext();
  clearTimeout(suspendTimer);
  await Promise.race([audio.resume(), pause(WAKE_MS)]);
  // A running context keeps the speakers, and so the machine, awake.
  clearTimeout(suspendTimer);
  suspendTimer = setTimeout(() => audio?.suspend(), 3000);
  return audio.state === "running" ? audio : null;
}

function play(context: AudioContext): void {
  for (const [index, frequency] of NOTES_HZ.entries()) {
    const start = context.currentTime + index * NOTE_SECONDS;
    const note = new OscillatorNode(context, { frequency });
    const volume = new GainNode(context, { gain: 0 });
    volume.gain.setValueAtTime(0, start).linearRampToValueAtTime(0.2, start + 0.01);
    volume.gain.exponentialRampToValueAtTime(0.001, start + FADE_SECONDS);
    note.connect(volume).connect(context.destination);
    note.start(start);
    note.stop(start + FADE_SECONDS);
  }
}

async function claimChime(id: string): Promise<boolean> {
  if (navigator.locks)
    return new Promise((answer) =>
      navigator.locks.request(`chime ${id}`, { ifAvailable: true }, (lock) => {
        answer(lock !== null);
        return pause(lock ? CLAIM_MS : 0);
      }),
    );
  // Plain HTTP has no locks. Two tabs seldom pick the same moment.
  await pause(Math.random() * JITTER_MS);
  if (readStored("alerts.chimed", isText) === id) return false;
  writeStored("alerts.chimed", id);
  return true;
}

function pause(milliseconds: number): Promise<void> {
  return new Promise((done) => setTimeout(done, milliseconds));
}
