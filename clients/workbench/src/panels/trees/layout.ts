// A tree laid out from left to right. Each leaf has a row, in order of priority, and a parent is level with its middle.

import type { TreeNode } from "./watch";

export interface Box {
  node: TreeNode;
  parent?: Box;
  depth: number;
  x: number;
  /** Of its middle. */
  y: number;
  width: number;
}

export interface Layout {
  /** Each before its children. */
  boxes: Box[];
  width: number;
  height: number;
}

export interface Spacing {
  row: number;
  gap: number;
  widthOf(node: TreeNode): number;
}

export function layOut(root: TreeNode, { row, gap, widthOf }: Spacing): Layout {
  const boxes: Box[] = [];
  let height = 0;
  const place = (node: TreeNode, x: number, width: number, parent?: Box): Box => {
    const box: Box = { node, parent, depth: (parent?.depth ?? 0) + 1, x, y: height + row / 2, width };
    boxes.push(box);
    const column = Math.max(...node.children.map(widthOf)); // Siblings are all as wide, which keeps a column tidy.
    const left = x + width + (node.children.length > 1 ? gap : gap / 2);
    const middles = node.children.map((child) => place(child, left, column, box).y);
    if (middles.length) box.y = (Math.min(...middles) + Math.max(...middles)) / 2;
    else height += row;
    return box;
  };
  place(root, 0, widthOf(root));
  return { boxes, width: Math.max(...boxes.map((box) => box.x + box.width)), height };
}

/** An SVG path from a parent to its child, with rounded elbows. */
export function edgeBetween(parent: Box, child: Box): string {
  const start = parent.x + parent.width;
  const trunk = (start + child.x) / 2;
  const radius = Math.min(5, Math.abs(child.y - parent.y) / 2);
  const bend = Math.sign(child.y - parent.y) * radius;
  const first = `M${start} ${parent.y}H${trunk - radius}q${radius} 0 ${radius} ${bend}`;
  return `${first}V${child.y - bend}q0 ${bend} ${radius} ${bend}H${child.x}`;
}
