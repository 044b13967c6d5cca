/** Detects a socket that died without closing, which a browser would not report for minutes. */

/** Often enough for any proxy's idle limit. With the deadline, a dead socket shows within eight seconds. */
export const PING_INTERVAL_MS = 3000;
/** Long enough for a poor mobile link to answer. */
const PONG_DEADLINE_MS = 5000;

interface HeartbeatTarget {
  ping(): void;
  /** Bytes that the browser has yet to send. */
  backlog(): number;
  onDead(): void;
}

export class Heartbeat {
  private readonly interval = setInterval(() => this.check(), PING_INTERVAL_MS);
  private deadline?: ReturnType<typeof setTimeout>;

  constructor(private readonly target: HeartbeatTarget) {}

  check(): void {
    const backlog = this.target.backlog();
    this.target.ping();
    this.deadline ??= setTimeout(() => {
      // A ping queues behind a large paste. While that drains, the socket is alive.
      if (this.target.backlog() < backlog) this.markAlive();
      else this.target.onDead();
    }, PONG_DEADLINE_MS);
  }

  /** Anything from the server is a sign of life. */
  markAlive(): void {
    clearTimeout(this.deadline);
    this.deadline = undefined;
  }

  stop(): void {
    clearInterval(this.interval);
    clearTimeout(this.deadline);
  }
}
