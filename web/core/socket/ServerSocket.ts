/** One WebSocket to the server, which carries all of the tab's terminals and events. */
import type { ClientMessage, Grid, ServerMessage } from "../api/types";
import { decodeFrame, encodeFrames } from "./frames";
import { Heartbeat } from "./heartbeat";

/** A quarter of the server's window, so that output never waits for an acknowledgement. */
const ACK_BYTES = 32 * 1024;
/** The server drops a socket that is silent for this long, so that delayed keys can't arrive late. */
const MAX_SILENCE_SECONDS = 10;

export interface Viewer {
  /** Start from a fresh terminal: a snapshot follows. */
  reset(grid: Grid): void;
  resize(grid: Grid): void;
  /** The server holds back further output until `processed` is called. */
  write(bytes: Uint8Array, processed: () => void): void;
}

export interface Channel {
  send(bytes: Uint8Array): void;
  detach(): void;
}

interface SocketEvents {
  onMessage(message: ServerMessage): void;
  /** `code` is the WebSocket close code, if the socket gave one. */
  onLost(code?: number): void;
}

/** Channels end with their socket and nothing is queued, so no keystroke or acknowledgement reaches a later one. */
export class ServerSocket {
  private readonly webSocket: WebSocket;
  private readonly listeners = new AbortController();
  private readonly channels = new Map<number, { viewer: Viewer; acknowledge(bytes: number): void }>();
  private nextChannel = 1;
  private watched: string | null = null;
  private readonly heartbeat = new Heartbeat({
    // A hidden tab's timers are throttled, and nobody types in it.
    ping: () => this.send({ type: "ping", max_silence: document.hidden ? null : MAX_SILENCE_SECONDS }),
    backlog: () => this.webSocket.bufferedAmount,
    onDead: () => this.onLost(),
  });

  constructor(
    url: string,
    protocols: string[],
    private readonly events: SocketEvents,
  ) {
    const { signal } = this.listeners;
    this.webSocket = new WebSocket(url, protocols);
    this.webSocket.binaryType = "arraybuffer";
    this.webSocket.addEventListener("open", () => this.onOpen(), { signal });
    this.webSocket.addEventListener("message", ({ data }) => this.receive(data), { signal });
    this.webSocket.addEventListener("close", ({ code }) => this.onLost(code), { signal });
    this.check(); // Its deadline also puts a limit on connecting.
  }

  attach(session: string, viewer: Viewer): Channel {
    const channel = this.nextChannel++;
    let unacknowledged = 0;
    const acknowledge = (bytes: number) => {
      unacknowledged += bytes;
      if (unacknowledged < ACK_BYTES || !this.channels.has(channel)) return;
      this.send({ type: "ack", channel, bytes: unacknowledged });
      unacknowledged = 0;
    };
    this.channels.set(channel, { viewer, acknowledge });
    this.send({ type: "attach", channel, session });
    return {
      send: (bytes) => {
        for (const frame of encodeFrames(channel, bytes)) this.transmit(frame);
      },
      detach: () => {
        this.channels.delete(channel);
        this.send({ type: "detach", channel });
      },
    };
  }

  /** Tells the server that the user is looking at a session, so that it raises no alert. Returns the undo. */
  watch(session: string): () => void {
    this.setWatched(session);
    return () => {
      if (this.watched === session) this.setWatched(null);
    };
  }

  send(message: ClientMessage): void {
    this.transmit(JSON.stringify(message));
  }

  /** Checks now whether the socket still works. */
  check(): void {
    this.heartbeat.check();
  }

  close(): void {
    this.listeners.abort();
    this.heartbeat.stop();
    this.webSocket.close();
  }

  private onOpen(): void {
    this.heartbeat.markAlive();
    this.check();
  }

  private setWatched(session: string | null): void {
    this.watched = session;
    this.send({ type: "watch", session });
  }

  private onLost(code?: number): void {
    this.close();
    this.events.onLost(code);
  }

  private receive(data: ArrayBuffer | string): void {
    this.heartbeat.markAlive();
    if (typeof data !== "string") {
      const { channel, bytes } = decodeFrame(data);
      const attached = this.channels.get(channel);
      attached?.viewer.write(bytes, () => attached.acknowledge(bytes.length));
      return;
    }
    const message: ServerMessage = JSON.parse(data);
    if (message.type === "reset") this.channels.get(message.channel)?.viewer.reset(message);
    else if (message.type === "size") this.channels.get(message.channel)?.viewer.resize(message);
    else this.events.onMessage(message);
  }

  private transmit(frame: string | Uint8Array<ArrayBuffer>): void {
    if (this.webSocket.readyState === WebSocket.OPEN) this.webSocket.send(frame);
  }
}
