import { Minus, Plus } from "lucide-preact";
import type { TargetedKeyboardEvent } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { IconButton } from "../../ui";
import { type Box, edgeBetween, type Layout, layOut, type Spacing } from "./layout";
import { iconOf, labelsOf } from "./node-kinds";
import type { NodeState, TreeNode } from "./watch";

interface Props {
  root: TreeNode;
  states: Record<string, NodeState>;
  picked: string | undefined;
  onPick(path: string | undefined): void;
}

/** Two lines to a node; one line; or one line, and only an icon for a composite with no name. */
const DENSITIES = ["roomy", "tight", "terse"] as const;
type Density = (typeof DENSITIES)[number];

const MARGIN = 10;
const ICON_AND_PADDING = 36;
const ICON_ONLY = 28;
const MAX_NODE_WIDTH = 220;
const MIN_LEGIBLE_SCALE = 0.85;
const ZOOM_STEP = 1.25;

let ruler: CanvasRenderingContext2D | null = null;

function measure(text: string, font: string): number {
  ruler ??= document.createElement("canvas").getContext("2d");
  if (!ruler) return MAX_NODE_WIDTH;
  ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

function spacing(density: Density): Spacing {
  const roomy = density === "roomy";
  const widthOf = (node: TreeNode) => {
    if (density === "terse" && node.children.length > 1 && !node.name) return ICON_ONLY;
    const [title, more] = labelsOf(node);
    const text = Math.max(measure(title, "500 12px"), roomy ? measure(more, "11px") : 0);
    return Math.min(Math.ceil(text) + ICON_AND_PADDING, MAX_NODE_WIDTH);
  };
  return roomy ? { row: 46, gap: 32, widthOf } : { row: 26, gap: 20, widthOf };
}

function useRoom() {
  const frame = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    const note = () => setRoom({ width: element.offsetWidth - 2 * MARGIN, height: element.offsetHeight - 2 * MARGIN });
    const observer = new ResizeObserver(note);
    observer.observe(element);
    note();
    return () => observer.disconnect();
  }, []);
  return [frame, room] as const;
}

function neighbour(boxes: Box[], box: Box, key: string): Box | undefined {
  const level = boxes.filter((each) => each.depth === box.depth);
  return {
    ArrowLeft: box.parent,
    ArrowRight: boxes.find((each) => each.parent === box),
    ArrowUp: level[level.indexOf(box) - 1],
    ArrowDown: level[level.indexOf(box) + 1],
  }[key];
}

/** It shrinks to fit as far as it stays legible, and says as much in each node as there is room for. */
export function Diagram({ root, states, picked, onPick }: Props) {
  const [frame, room] = useRoom();
  const [zoom, setZoom] = useState<number>();
  const fit = ({ width, height }: Layout) => Math.min(1, room.width / width, room.height / height);
  const { layout, roomy } = useMemo(() => {
    const laidOut = (density: Density) => ({ layout: layOut(root, spacing(density)), roomy: density === "roomy" });
    const fitting = DENSITIES.map(laidOut).find((each) => fit(each.layout) >= MIN_LEGIBLE_SCALE);
    const tight = laidOut("tight");
    return fitting ?? (tight.layout.width * MIN_LEGIBLE_SCALE > room.width ? laidOut("terse") : tight);
  }, [root, room]);
  useEffect(() => {
    frame.current?.querySelector(".bt-node")?.scrollIntoView({ block: "center", inline: "nearest" });
  }, [root]);
  const { boxes, width, height } = layout;
  const scale = zoom ?? Math.max(fit(layout), MIN_LEGIBLE_SCALE);
  const stop = boxes.some(({ node }) => node.path === picked) ? picked : root.path;

  const move = (event: TargetedKeyboardEvent<HTMLElement>, box: Box) => {
    if (event.key === "Escape") return onPick(undefined);
    const next = neighbour(boxes, box, event.key);
    if (!next) return;
    event.preventDefault();
    onPick(next.node.path);
    event.currentTarget.parentElement?.querySelectorAll("button")[boxes.indexOf(next)]?.focus();
  };
  const edges = (wanted: (box: Box) => boolean) =>
    boxes.map((box) => (box.parent && wanted(box) ? edgeBetween(box.parent, box) : "")).join("");

  return (
    <div class="bt-frame" ref={frame}>
      <div class="bt-scroller" style={{ padding: `${MARGIN}px` }}>
        <div
          class={`bt-diagram ${roomy ? "roomy" : ""}`}
          role="tree"
          aria-label="Nodes"
          style={{ width: `${width}px`, height: `${height}px`, zoom: scale }}
        >
          <svg width={width} height={height} aria-hidden="true">
            <path d={edges(() => true)} />
            <path class="running" d={edges(({ node }) => states[node.path] === "running")} />
          </svg>
          {boxes.map((box) => {
            const { node } = box;
            const [Icon, [title, more], state] = [iconOf(node), labelsOf(node), states[node.path]];
            return (
              <button
                key={node.path}
                type="button"
                role="treeitem"
                aria-level={box.depth}
                aria-selected={node.path === picked}
                aria-current={state === "running"}
                title={[title, more, state].filter(Boolean).join("\n")}
                tabIndex={node.path === stop ? 0 : -1}
                class={`bt-node ${state ?? ""}`}
                style={{ left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px` }}
                onClick={() => onPick(node.path === picked ? undefined : node.path)}
                onKeyDown={(event) => move(event, box)}
              >
                <Icon />
                <span class={box.width === ICON_ONLY ? "visually-hidden" : "truncate"}>
                  {title}
                  {roomy && more && <small class="truncate">{more}</small>}
                </span>
              </button>
            );
          })}
        </div>
      </div>
      <div class="bt-zoom">
        <IconButton icon={Minus} label="Zoom out" disabled={scale < 0.3} onClick={() => setZoom(scale / ZOOM_STEP)} />
        <IconButton icon={Plus} label="Zoom in" disabled={scale > 1.6} onClick={() => setZoom(scale * ZOOM_STEP)} />
      </div>
    </div>
  );
}
