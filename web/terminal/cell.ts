/** One character's box in canvas pixels. It is the same in every browser, so that a layout is too. */
export const CELL = { width: 8, height: 18 };

/** Around the grid. The scrollbar lies in the right side's. */
export const PADDING = { x: 10, y: 8 };

export function screenSize({ cols, rows }: { cols: number; rows: number }) {
  return { width: cols * CELL.width + 2 * PADDING.x, height: rows * CELL.height + 2 * PADDING.y };
}
