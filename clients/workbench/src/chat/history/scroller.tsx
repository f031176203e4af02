import { ArrowDown } from "lucide-preact";
import type { ComponentChildren, RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "../../ui";
import type { Transcript } from "../transcript";
import { Runs } from "./runs";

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
      <div
        ref={scroller}
        class={`scroller ${atEnd ? "at-end" : ""}`}
        role="log"
        aria-label="Messages"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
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
