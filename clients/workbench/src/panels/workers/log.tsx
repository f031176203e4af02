import { useLayoutEffect, useRef } from "preact/hooks";
import { usePolled } from "../../host";
import { EmptyState } from "../../ui";
import { Awaited } from "../parts";

const LINES = 500;
const STAMPED = /^\d{4}-\d\d-\d\d (\d\d:\d\d:\d\d),\d{3} ([A-Z]+) (.*)$/;

function Line({ text }: { text: string }) {
  const [, time, level, message] = STAMPED.exec(text) ?? [];
  if (!time) return <div>{text || " "}</div>;
  return (
    <div data-level={level}>
      <time class="faint">{time}</time> {message}
    </div>
  );
}

/** It keeps to the end of the log, unless the reader has scrolled away from there. */
export function Log({ name }: { name: string }) {
  const { data, error } = usePolled<{ text: string; path: string }>("worker_log", { name, lines: LINES }, [
    "worker_changed",
  ]);
  const view = useRef<HTMLDivElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (atEnd.current) view.current?.scrollTo(0, view.current.scrollHeight);
  }, [data?.text]);

  if (!data) return <Awaited error={error} />;
  if (!data.text) return <EmptyState title="Its log is empty" />;
  return (
    <div
      ref={view}
      class="worker-log"
      role="log"
      aria-label={`The log of ${name}`}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        atEnd.current = scrollHeight - scrollTop - clientHeight < 8;
      }}
    >
      {data.text.split("\n").map((text, index) => (
        <Line key={index} text={text} />
      ))}
    </div>
  );
}
