/**
 * Names a point in a terminal's buffer by the text that follows it. Row numbers won't do: they change when lines are
 * wrapped anew, and when old ones leave the scrollback.
 */
import type { IBuffer, IBufferCellPosition } from "@xterm/xterm";

export interface Anchor {
  text: string;
  /** How much text came before it. This chooses between places that read the same. */
  offset: number;
}

/** A program that redraws for another width moves its spaces, and stretches its boxes and rules. */
const LAYOUT = /[\s\u2500-\u259f]/g;
/** The long one tells similar lines apart. The short one is for text that has changed further on. */
const PROBE_LENGTHS = [200, 24];

const withoutLayout = (text = "") => text.replace(LAYOUT, "");

/** A buffer's text without its layout, and the mapping between offsets in that text and cells. */
export class BufferText {
  private text = "";
  private readonly rowStarts: number[] = [];
  /** How many rows were in the scrollback at the last reading. Output can't change those. */
  private finalRows = 0;

  constructor(private readonly buffer: IBuffer) {
    this.readNewOutput();
  }

  /** Catches up with a buffer that has neither been resized nor lost rows. A full one takes 50 ms to read afresh. */
  readNewOutput(): this {
    this.text = this.text.slice(0, this.rowStarts[this.finalRows]);
    this.rowStarts.length = this.finalRows;
    for (let y = this.finalRows; y < this.buffer.length; y++) {
      this.rowStarts.push(this.text.length);
      this.text += withoutLayout(this.buffer.getLine(y)?.translateToString(true));
    }
    this.finalRows = this.buffer.baseY;
    return this;
  }

  get length(): number {
    return this.text.length;
  }

  offsetOf({ x, y }: IBufferCellPosition): number {
    const before = withoutLayout(this.buffer.getLine(y)?.translateToString(true, 0, x));
    return (this.rowStarts[y] ?? this.length) + before.length;
  }

  /** Returns the cell of the character at an offset. */
  cellAt(offset: number): IBufferCellPosition {
    const y = this.rowStarts.findLastIndex((start) => start <= offset);
    const line = this.buffer.getLine(y);
    let passed = this.rowStarts[y] ?? 0;
    for (let x = 0; line && x < line.length; x++) {
      passed += withoutLayout(line.getCell(x)?.getChars()).length;
      if (passed > offset) return { x, y };
    }
    return { x: 0, y };
  }

  anchorAt(offset: number): Anchor {
    // It is copied, since a slice would keep the whole text in memory.
    return { offset, text: [...this.text.slice(offset, offset + Math.max(...PROBE_LENGTHS))].join("") };
  }

  /** Returns the offset of the anchor's text that is nearest to where it was, or null if it is gone. */
  find({ text, offset }: Anchor): number | null {
    for (const probe of PROBE_LENGTHS.map((length) => text.slice(0, length))) {
      const found = [this.text.lastIndexOf(probe, offset), this.text.indexOf(probe, offset)].filter((at) => at >= 0);
      const [nearest] = found.sort((a, b) => Math.abs(a - offset) - Math.abs(b - offset));
      if (nearest !== undefined) return nearest;
    }
    return null;
  }
}
