// The transcript's scrolling. Only the runs of items that are near the view are drawn.

import { ArrowDown } from "lucide-preact";
import { type ComponentChildren, h, type RefObject } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { IconButton } from "../ui";
import { ItemView } from "./items";
import type { Item, Transcript } from "./transcript";

const GUESSED_ITEM_HEIGHT = 70;
const NEAR = "1000px 0px";
const AT_THE_END = 24;

interface ScrollerProps {
  transcript: Transcript;
  /** When it changes, the view goes to the end. */
  sent: number;
  /** What follows the items. */
  children: ComponentChildren;
}

export function Scroller({ transcript, sent, children }: ScrollerProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const { atEnd, goToEnd } = useStickyEnd(scroller);
  useLayoutEffect(goToEnd, [sent]);
  return (
    <div class="transcript">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <div
        ref={scroller}
        class={`scroller ${atEnd ? "at-end" : ""}`}
        role="log"
        aria-label="Messages"
        aria-live="off"
        tabIndex={0}
      >
        <div class="items">
          <Runs transcript={transcript} scroller={scroller} />
          {children}
        </div>
      </div>
      {!atEnd && <IconButton class="to-end floating" icon={ArrowDown} label="Go to the end" onClick={goToEnd} />}
    </div>
  );
}

/** Keep the end in view as it grows, until the user scrolls up or opens something. */
function useStickyEnd(scroller: RefObject<HTMLElement | null>) {
  const [atEnd, setAtEnd] = useState(true);
  const goToEnd = useRef(() => {});
  useLayoutEffect(() => {
    const view = scroller.current;
    if (!view?.firstElementChild) return;
    let [stuck, opening, lastTop] = [true, false, 0];
    const stick = (now: boolean) => setAtEnd((stuck = now));
    const isAtEnd = () => view.scrollHeight - view.scrollTop - view.clientHeight < AT_THE_END;
    goToEnd.current = () => {
      stick(true);
      view.scrollTop = view.scrollHeight;
      lastTop = view.scrollTop;
    };
    const noteScroll = () => {
      if (isAtEnd() || view.scrollTop < lastTop) stick(isAtEnd());
      lastTop = view.scrollTop;
    };
    view.onscroll = noteScroll;
    view.onclick = ({ target }) => {
      opening = (target as Element).closest("summary") !== null;
      if (opening) setTimeout(() => (opening = false), 250);
    };
    const observer = new ResizeObserver(() => {
      noteScroll(); // Its event may not have come yet.
      if (stuck && !opening) goToEnd.current();
      else stick(isAtEnd());
    });
    observer.observe(view);
    observer.observe(view.firstElementChild);
    return () => observer.disconnect();
  }, []);
  return { atEnd, goToEnd: () => goToEnd.current() };
}

interface RunsProps {
  transcript: Transcript;
  scroller: RefObject<HTMLElement | null>;
}

function Runs({ transcript, scroller }: RunsProps) {
  const runs = transcript.runs.value;
  return (
    <>
      {runs.map((items, index) =>
        h(Run, { items, fromEnd: Math.min(runs.length - 1 - index, 2), transcript, scroller }),
      )}
    </>
  );
}

/** The last two are always drawn, so that the end has its true height. */
function Run({ items, fromEnd, transcript, scroller }: RunsProps & { items: readonly Item[]; fromEnd: number }) {
  const element = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(fromEnd < 2);
  const [height, setHeight] = useState(items.length * GUESSED_ITEM_HEIGHT);
  const pinned = fromEnd < 2;
  useEffect(() => {
    if (pinned || !element.current) return;
    const watch = (entries: IntersectionObserverEntry[]) => {
      for (const { isIntersecting, boundingClientRect } of entries) {
        setNear(isIntersecting);
        setHeight(boundingClientRect.height);
      }
    };
    const observer = new IntersectionObserver(watch, { root: scroller.current, rootMargin: NEAR });
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [pinned]);
  const drawn = near || pinned;
  const views = useMemo(
    () => drawn && items.map((item) => h(ItemView, { item, transcript, isLast: !fromEnd && item === items.at(-1) })),
    [drawn, items, fromEnd, transcript],
  );
  return (
    <div ref={element} class="run" style={drawn ? undefined : { height: `${height}px` }}>
      {views}
    </div>
  );
}
