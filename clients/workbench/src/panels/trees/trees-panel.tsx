import "./trees.css";
import { Network, Pause, Play, Square } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { call } from "../../host";
import { Badge, EmptyState, IconButton, persisted, Segments, Select, type Tone, titled, toastError } from "../../ui";
import { Awaited, Notes } from "../parts";
import { TreeView } from "./tree-view";
import { type Roster, type Tree, type TreeState, useWatch } from "./watch";

const WORLDS = { authored: "Level", play: "Play" };
const TONES: Record<TreeState, Tone> = { running: "success", paused: "warning", stopped: "neutral" };

const picked = persisted("tree", "");

function Controls({ tree, treeId, world }: { tree: Tree; treeId: string; world: string }) {
  if (tree.playOnly && world === "authored") return <span class="faint truncate">It runs only in play</span>;
  const order = (verb: string) => () => call(`behavior_tree_${verb}`, { treeId, world }).catch(toastError);
  const running = tree.state === "running";
  return (
    <>
      <IconButton
        icon={running ? Pause : Play}
        label={running ? "Pause the tree" : "Run the tree"}
        onClick={order(running ? "pause" : "start")}
      />
      <IconButton icon={Square} label="Stop the tree" disabled={tree.state === "stopped"} onClick={order("stop")} />
      <Badge tone={TONES[tree.state]}>{titled(tree.state)}</Badge>
    </>
  );
}

/** It shows the running game's trees whenever there is one, until the level's are asked for. */
export function TreesPanel() {
  const [wanted, setWanted] = useState("play");
  const level = useWatch<Roster>({ world: "authored" });
  const playing = level.data?.playing ?? false;
  useEffect(() => setWanted("play"), [playing]);

  const world = playing ? wanted : "authored";
  const game = useWatch<Roster>(world === "play" ? { world } : null);
  const ids = Object.keys((game.data ?? level.data)?.trees ?? {});
  const treeId = ids.includes(picked.value) ? picked.value : ids[0];
  const tree = useWatch<Tree>(treeId === undefined ? null : { world, treeId });
  if (!level.data) return <Awaited error={level.error} worker="behavior_tree" />;

  return (
    <>
      {(treeId !== undefined || playing) && (
        <div class="toolbar bt-toolbar">
          {treeId !== undefined && (
            <>
              <Select label="Tree" value={treeId} options={ids} onChange={(id) => (picked.value = id)} />
              {tree.data && <Controls tree={tree.data} treeId={treeId} world={world} />}
            </>
          )}
          <span class="spacer" />
          {playing && <Segments label="World" value={world} options={WORLDS} onChange={setWanted} />}
        </div>
      )}
      <Notes tone="warning" texts={level.data.problems} />
      {treeId === undefined ? (
        <EmptyState icon={Network} title="No behavior trees">
          Ask the agent for one, such as a guard who patrols. It is drawn here as it runs.
        </EmptyState>
      ) : (
        <TreeView key={treeId} {...tree} />
      )}
    </>
  );
}
