/** The scrolling column of files. It keeps the user's place while files above load, change or disappear. */
import { createContext } from "react";
import type { DiffState } from "./DiffState";

/** A file that starts this close to the top counts as the current one. */
export const READING_DEPTH = 160;
/** Files this near the window are drawn. */
const MARGIN = "900px";

export class FileColumn {
  readonly scroller: HTMLElement;
  readonly #diffState: DiffState;
  readonly #content: HTMLElement;
  readonly #visibility: IntersectionObserver;
  readonly #listeners = new Map<Element, (isNear: boolean) => void>();
  readonly #sizes = new ResizeObserver(() => this.#onResize());
  readonly #controller = new AbortController();
  #anchor: { section: HTMLElement; top: number } | null = null;
  #scrollTop = 0;

  constructor(scroller: HTMLElement, diffState: DiffState) {
    this.scroller = scroller;
    this.#diffState = diffState;
    this.#content = scroller.firstElementChild as HTMLElement;
    this.#visibility = new IntersectionObserver(
      (entries) => {
        // A workspace that is kept outside the document keeps its editors.
        if (!scroller.isConnected) return;
        for (const { target, isIntersecting } of entries) this.#listeners.get(target)?.(isIntersecting);
      },
      { root: scroller, rootMargin: `${MARGIN} 0px` },
    );
    if (diffState.position) this.show(diffState.position.path, diffState.position.offset);
    this.#sizes.observe(this.#content);
    this.#sizes.observe(scroller);
    scroller.addEventListener("scroll", () => this.#keepPosition(), { signal: this.#controller.signal, passive: true });
  }

  dispose(): void {
    this.#controller.abort();
    this.#sizes.disconnect();
    this.#visibility.disconnect();
  }

  watch(section: HTMLElement, listener: (isNear: boolean) => void): () => void {
    this.#listeners.set(section, listener);
    this.#visibility.observe(section);
    return () => {
      this.#listeners.delete(section);
      this.#visibility.unobserve(section);
    };
  }

  focus(): void {
    this.scroller.focus({ preventScroll: true });
  }

  sectionOf(path: string): HTMLElement | undefined {
    return this.#sections().find(({ dataset }) => dataset.path === path);
  }

  show(path: string, offset = 0): void {
    const section = this.sectionOf(path);
    if (!section) return;
    this.scroller.scrollTop = section.offsetTop + offset;
    this.#setAnchor(section);
    this.#diffState.set({ current: path });
  }

  #sections(): HTMLElement[] {
    return [...this.#content.querySelectorAll<HTMLElement>(":scope > [data-path]")];
  }

  #onResize(): void {
    if (this.scroller.clientHeight === 0) return;
    // An element that is moved in the page, as to another pane, loses its scroll position without an event.
    if (this.scroller.scrollTop === 0) this.scroller.scrollTop = this.#scrollTop;
    this.#keepPosition();
  }

  #keepPosition(): void {
    const { scroller } = this;
    const { section, top } = this.#anchor ?? {};
    const end = scroller.scrollHeight - scroller.clientHeight;
    // If the column has shrunk, the browser has already scrolled it.
    const from = this.#scrollTop > end && scroller.scrollTop >= end - 1 ? this.#scrollTop : scroller.scrollTop;
    const hasScrolled = from !== this.#scrollTop;
    if (section?.isConnected && top !== undefined && section.offsetTop !== top)
      scroller.scrollTop = from + section.offsetTop - top;
    if (section?.isConnected && !hasScrolled) {
      this.#setAnchor(section);
      return;
    }
    const sections = this.#sections();
    const index = sections.findIndex((each) => each.offsetTop + each.offsetHeight > scroller.scrollTop + 1);
    const [first, next] = [sections[index], sections[index + 1]];
    if (!first) return;
    const isEnding =
      first.offsetTop < scroller.scrollTop && next && next.offsetTop < scroller.scrollTop + READING_DEPTH;
    const read = isEnding ? next : first;
    // At the very top, a new first file should come into view.
    this.#setAnchor(scroller.scrollTop > 0 ? read : null);
    if (hasScrolled) this.#diffState.set({ current: read.dataset.path });
  }

  #setAnchor(section: HTMLElement | null): void {
    this.#scrollTop = this.scroller.scrollTop;
    this.#anchor = section && { section, top: section.offsetTop };
    this.#diffState.position = section && {
      path: section.dataset.path ?? "",
      offset: this.#scrollTop - section.offsetTop,
    };
  }
}

export const FileColumnContext = createContext<FileColumn | null>(null);

/** Returns the canvas's zoom as it applies to an element. */
export function scaleOf(element: HTMLElement): number {
  return element.getBoundingClientRect().height / element.offsetHeight || 1;
}

/** Scrolls just enough to show a box. The browser's method would also scroll the canvas's frame. */
export function scrollIntoView(
  scroller: HTMLElement,
  { top, bottom }: { top: number; bottom: number },
  margin = 0,
): void {
  const [frame, scale] = [scroller.getBoundingClientRect(), scaleOf(scroller)];
  const [above, below] = [(top - frame.top) / scale - margin, (bottom - frame.bottom) / scale + margin];
  if (above < 0) scroller.scrollTop += above;
  else if (below > 0) scroller.scrollTop += Math.min(above, below);
}
