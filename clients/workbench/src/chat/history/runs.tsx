// Draws only the runs of items that are near the view. Blank space of their height stands in for the rest.

import { h, type RefObject, type VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { ITEMS_PER_RUN, type Item, type Transcript } from "../transcript";
import { ItemView } from "./items";

const GUESSED_HEIGHT = 70 * ITEMS_PER_RUN;
const NEAR = 800;
/** So that the end has its true height. */
const LAST_ALWAYS_DRAWN = 2;

export function Runs({ transcript, scroller }: { transcript: Transcript; scroller: RefObject<HTMLElement | null> }) {
  const runs = transcript.runs.value;
  const heights = useRef<number[]>([]).current;
  const heightOf = (index: number) => heights[index] ?? GUESSED_HEIGHT;
  const [[first, last], setNear] = useState<[number, number]>([runs.length, runs.length]);

  useEffect(() => {
    const view = scroller.current;
    if (!view) return;
    const update = () => {
      for (const run of view.querySelectorAll<HTMLElement>(".run"))
        heights[Number(run.dataset.index)] = run.offsetHeight;
      const indexAt = (y: number) => {
        let index = 0;
        for (let bottom = heightOf(0); bottom < y && index < runs.length; bottom += heightOf(index)) index++;
        return index;
      };
      const near: [number, number] = [
        indexAt(view.scrollTop - NEAR),
        indexAt(view.scrollTop + view.clientHeight + NEAR),
      ];
      setNear((before) => (before[0] === near[0] && before[1] === near[1] ? before : near));
    };
    update();
    view.addEventListener("scroll", update);
    return () => view.removeEventListener("scroll", update);
  }, [first, last, runs.length]);

  const nodes: VNode[] = [];
  let blank = 0;
  runs.forEach((items, index) => {
    if ((index < first || index > last) && index < runs.length - LAST_ALWAYS_DRAWN) {
      blank += heightOf(index);
      return;
    }
    if (blank) nodes.push(<div key={`before ${index}`} class="blank" style={{ height: `${blank}px` }} />);
    nodes.push(
      <Run key={index} index={index} items={items} isLast={index === runs.length - 1} transcript={transcript} />,
    );
    blank = 0;
  });
  return <div class="runs">{nodes}</div>;
}

interface RunProps {
  index: number;
  items: readonly Item[];
  isLast: boolean;
  transcript: Transcript;
}

function Run({ index, items, isLast, transcript }: RunProps) {
  return useMemo(
    () => (
      <div class="run" data-index={index}>
        {items.map((item) => h(ItemView, { item, transcript, isLast: isLast && item === items.at(-1) }))}
      </div>
    ),
    [items, isLast, transcript],
  );
}
