import { computed, effect, signal, useSignal } from "@preact/signals";
import { ChevronRight } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { EmptyState, SearchField } from "../ui";
import { AddMenu } from "./add-menu";
import { iconOf } from "./icons";
import { foundRows, type Row, treeRows } from "./rows";
import { frameRequests, select, selectedIds, selection } from "./selection";
import { editSelectionByKey } from "./shortcuts";
import { mirror } from "./watch";

const ROW_PIXELS = 24;
const INDENT_PIXELS = 12;
const MAX_INDENTS = 12;
const PAGE_ROWS = 10;

const search = signal("");
const opened = signal<ReadonlySet<string>>(new Set());
const current = computed(() => selection.value.at(-1)?.id);
const rows = computed(() => {
  mirror.outline.value;
  const text = search.value.trim();
  return text ? foundRows(text) : treeRows(opened.value);
});
const currentIndex = computed(() => rows.value.findIndex((row) => row.item.id === current.value));

effect(() => {
  const ancestors = mirror.lineage(selection.value.at(-1)?.id ?? "").slice(1);
  const closed = ancestors.map((each) => each.id).filter((id) => !opened.peek().has(id));
  if (closed.length) opened.value = new Set([...opened.peek(), ...closed]);
});

function toggle(id: string): void {
  const next = new Set(opened.value);
  if (!next.delete(id)) next.add(id);
  opened.value = next;
}

function navigate(key: string): boolean {
  const [list, at] = [rows.value, currentIndex.value];
  const row = list[at];
  const steps: Record<string, number> = {
    ArrowDown: 1,
    ArrowUp: -1,
    PageDown: PAGE_ROWS,
    PageUp: -PAGE_ROWS,
    Home: -list.length,
    End: list.length,
    ArrowRight: row?.open ? 1 : 0,
  };
  const step = steps[key];
  if (row && key === (row.open ? "ArrowLeft" : "ArrowRight") && row.open !== undefined) toggle(row.item.id);
  else if (key === "ArrowLeft" && row?.depth) select(row.item.parent ?? undefined);
  else if (step !== undefined) select(list[Math.max(0, Math.min(at + step, list.length - 1))]?.item.id);
  else if (key === "Enter" || key === "f") frameRequests.value++;
  else if (key === "Escape") select(undefined);
  else return false;
  return true;
}

function onKeyDown(event: KeyboardEvent): void {
  const plain = !(event.ctrlKey || event.metaKey || event.altKey);
  if (editSelectionByKey(event) || (plain && navigate(event.key))) event.preventDefault();
}

function TreeRow({ row: { item, depth, open, hidden }, index }: { row: Row; index: number }) {
  const Icon = iconOf(item);
  const onTwisty = (event: MouseEvent) => open !== undefined && (event.target as Element).closest(".twisty");
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree has the focus and the keys
    <div
      id={`object-${item.id}`}
      role="treeitem"
      class={hidden ? "inactive" : undefined}
      aria-label={item.name}
      aria-level={depth + 1}
      aria-expanded={open}
      aria-selected={selectedIds.value.has(item.id)}
      style={{ top: `${index * ROW_PIXELS}px`, paddingLeft: `${Math.min(depth, MAX_INDENTS) * INDENT_PIXELS}px` }}
      onClick={(event) => (onTwisty(event) ? toggle(item.id) : select(item.id, event))}
      onDblClick={(event) => onTwisty(event) || frameRequests.value++}
    >
      <span class="twisty">{open !== undefined && <ChevronRight />}</span>
      <Icon />
      <span class="truncate">{item.name}</span>
      {search.value.trim() && item.parent && <span class="truncate where">{mirror.pathOf(item.parent)}</span>}
    </div>
  );
}

/** Only the rows in view are in the document. */
function Tree() {
  const scroller = useRef<HTMLDivElement>(null);
  const first = useSignal(0);
  const count = useSignal(0);
  const [list, at] = [rows.value, currentIndex.value];

  useLayoutEffect(() => {
    const sizes = new ResizeObserver(() => {
      count.value = Math.ceil((scroller.current?.clientHeight ?? 0) / ROW_PIXELS) + 2;
    });
    if (scroller.current) sizes.observe(scroller.current);
    return () => sizes.disconnect();
  }, []);
  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box || at < 0) return;
    box.scrollTop = Math.min(at * ROW_PIXELS, Math.max(box.scrollTop, (at + 1.3) * ROW_PIXELS - box.clientHeight));
  }, [current.value, at < 0, search.value]);

  const from = Math.max(0, Math.min(first.value, list.length - count.value));
  return (
    <div
      ref={scroller}
      role="tree"
      class="scene-tree"
      tabIndex={0}
      aria-label="Objects"
      aria-multiselectable="true"
      aria-activedescendant={at < 0 ? undefined : `object-${current.value}`}
      onKeyDown={onKeyDown}
      onScroll={(event) => (first.value = Math.floor(event.currentTarget.scrollTop / ROW_PIXELS))}
    >
      <div style={{ height: `${list.length * ROW_PIXELS}px` }}>
        {list.slice(from, from + count.value).map((row, offset) => (
          <TreeRow key={row.item.id} row={row} index={from + offset} />
        ))}
      </div>
    </div>
  );
}

export function Hierarchy() {
  return (
    <>
      <header class="toolbar hierarchy-bar">
        <SearchField label="Find objects" value={search.value} onChange={(text) => (search.value = text)} />
        <AddMenu />
      </header>
      {rows.value.length > 0 ? (
        <Tree />
      ) : (
        mirror.level.value !== undefined && (
          <EmptyState title={search.value.trim() ? "Nothing matches" : "No objects yet"} />
        )
      )}
    </>
  );
}
