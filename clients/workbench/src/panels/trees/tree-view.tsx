import { useMemo, useState } from "preact/hooks";
import { hasCode } from "../../host";
import { Note, titled } from "../../ui";
import { Awaited, Facts } from "../parts";
import { Diagram } from "./diagram";
import { labelsOf } from "./node-kinds";
import type { Tree, TreeNode, Watched } from "./watch";

function everyNode(node: TreeNode): TreeNode[] {
  return [node, ...node.children.flatMap(everyNode)];
}

/** With spaces, at which it can wrap. */
function onOneLine(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/\n */g, " ");
}

function NodeFacts({ node }: { node: TreeNode }) {
  const settings = Object.entries(node.settings).map(([name, value]) => [name, onOneLine(value)] as const);
  return (
    <section aria-label="Node">
      <h4>{titled(node.type)}</h4>
      <Facts mono facts={{ name: node.name, ...Object.fromEntries(settings) }} />
    </section>
  );
}

function Sidebar({ tree, picked }: { tree: Tree; picked: string | undefined }) {
  const nodes = useMemo(() => new Map(everyNode(tree.root).map((node) => [node.path, node])), [tree.root]);
  const node = nodes.get(picked ?? "");
  const steps = tree.steps.filter(({ path }) => !node || path === node.path).reverse();
  return (
    <aside class="bt-sidebar">
      {tree.lastError && <Note tone="warning">{tree.lastError}</Note>}
      {node && <NodeFacts node={node} />}
      <section aria-label="Blackboard">
        <h4>Blackboard</h4>
        {Object.keys(tree.blackboard).length ? <Facts mono facts={tree.blackboard} /> : <p class="faint">Empty</p>}
      </section>
      {steps.length > 0 && (
        <section aria-label="Trace">
          <h4>Trace</h4>
          <ol class="bt-trace">
            {steps.map(({ time, path, event, why }, index) => {
              const stepped = nodes.get(path);
              return (
                <li key={index}>
                  <time class="faint">{time.toFixed(1)}</time>
                  <span>
                    {stepped && labelsOf(stepped)[0]} <span class={`bt-event ${event}`}>{event}</span>
                    {why && <span class="faint">: {why}</span>}
                  </span>
                </li>
              );
            })}
          </ol>
        </section>
      )}
    </aside>
  );
}

export function TreeView({ data, error }: Watched<Tree>) {
  const [picked, setPicked] = useState<string>();
  // When the tree or its world has gone, the list is about to say so.
  if (!data) return hasCode(error, "NOT_FOUND", "WORLD_ENDED") ? null : <Awaited error={error} />;
  return (
    <div class="bt-view">
      <Diagram root={data.root} states={data.nodes} picked={picked} onPick={setPicked} />
      <Sidebar tree={data} picked={picked} />
    </div>
  );
}
