/** Scrolls with new text while the user is at the end, and otherwise keeps their place and their selection. */
import { ArrowDown } from "lucide-react";
import { type MouseEvent, type ReactNode, type RefObject, useCallback, useLayoutEffect, useRef, useState } from "react";

/** This close to the end counts as being at the end. */
const SLACK_PX = 32;

interface Props {
  label: string;
  /** Changes when content is added at the top. */
  top?: string;
  /** When this changes, the view goes to the end. */
  subject?: string | null;
  children: ReactNode;
}

export function Scroller({ label, top, subject, children }: Props) {
  const viewport = useRef<HTMLElement>(null);
  const position = useRef({ isFollowing: true, fromTop: 0, fromEnd: 0 });
  const [isAway, setAway] = useState(false);

  const savePosition = useCallback(() => {
    if (!viewport.current?.clientHeight) return;
    const { scrollTop, scrollHeight, clientHeight } = viewport.current;
    const isAtEnd = scrollHeight - scrollTop - clientHeight <= SLACK_PX;
    // Only scrolling up stops the following, since the end also moves away as text arrives.
    const isFollowing = isAtEnd || (position.current.isFollowing && scrollTop >= position.current.fromTop);
    position.current = { isFollowing, fromTop: scrollTop, fromEnd: scrollHeight - scrollTop };
    setAway(!isFollowing);
  }, []);

  // biome-ignore lint/correctness/useExhaustiveDependencies: `top` is there to set it off
  useLayoutEffect(() => {
    const element = viewport.current;
    if (element) element.scrollTop = element.scrollHeight - position.current.fromEnd;
  }, [top]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: as is `subject`
  useLayoutEffect(() => {
    const element = viewport.current;
    if (!element?.firstElementChild) return;
    position.current.isFollowing = true;
    const observer = new ResizeObserver(() => {
      if (containsSelection(element)) position.current.isFollowing = false;
      if (position.current.isFollowing) element.scrollTop = element.scrollHeight;
      savePosition();
    });
    observer.observe(element);
    observer.observe(element.firstElementChild);
    return () => observer.disconnect();
  }, [savePosition, subject]);

  /** Stops following when the user expands something, so that it doesn't scroll away. */
  function stayAtOpened({ target }: MouseEvent) {
    if ((target as Element).closest('[aria-expanded="false"]')) position.current.isFollowing = false;
  }

  function goToEnd() {
    viewport.current?.scrollTo({ top: viewport.current.scrollHeight });
    viewport.current?.focus();
  }

  return (
    <>
      <section
        ref={viewport}
        className="transcript-scroller"
        aria-label={label}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must be able to reach it
        tabIndex={0}
        onScroll={savePosition}
        onClickCapture={stayAtOpened}
      >
        <div className="transcript-column column">{children}</div>
      </section>
      {isAway && (
        <button type="button" className="transcript-latest" aria-label="Go to the latest" onClick={goToEnd}>
          <ArrowDown size={18} />
        </button>
      )}
    </>
  );
}

function containsSelection(element: Element | null): boolean {
  const selection = getSelection();
  return Boolean(element && selection && !selection.isCollapsed && selection.containsNode(element, true));
}

/** Returns `text`, but holds back changes while the user has part of the element selected. */
export function useFrozenWhileSelected(text: string, element: RefObject<Element | null>): string {
  const [shown, setShown] = useState(text);
  useLayoutEffect(() => {
    if (shown === text) return;
    const catchUp = () => containsSelection(element.current) || setShown(text);
    catchUp();
    document.addEventListener("selectionchange", catchUp);
    return () => document.removeEventListener("selectionchange", catchUp);
  }, [text, shown, element]);
  return shown;
}
