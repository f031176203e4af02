import { Check, ChevronDown, Layers } from "lucide-preact";
import type { TargetedSubmitEvent } from "preact";
import { call, isAbsent, useQuery } from "../host";
import { toastError } from "../ui";
import { Menu, MenuItem } from "./menu";
import { AUTHORED, lacking, world } from "./provider";
import { mirror, sceneProblem } from "./watch";

function open(name: string, create = false): void {
  call("scene_open", { name, create }).catch(toastError);
}

function openNew(event: TargetedSubmitEvent<HTMLFormElement>): void {
  event.preventDefault();
  open(String(new FormData(event.currentTarget).get("name")).trim(), true);
}

function Levels() {
  const { data } = useQuery<{ level: string; levels: string[] }>("scene_list");
  return (
    <>
      {data?.levels.map((name) => (
        <MenuItem key={name} icon={name === data.level ? Check : undefined} label={name} onClick={() => open(name)} />
      ))}
      <hr />
      <form onSubmit={openNew}>
        <input class="input" name="name" aria-label="New level" placeholder="New level" autocomplete="off" required />
      </form>
    </>
  );
}

export function LevelMenu() {
  const why =
    (isAbsent(sceneProblem.value) ? "There is no scene." : undefined) ??
    lacking("scene_open", AUTHORED) ??
    lacking("scene_list", AUTHORED) ??
    (world.value === AUTHORED ? undefined : "Stop the game to open another level.");
  const children = (
    <>
      <span class="truncate">{mirror.level.value ?? "Level"}</span>
      <ChevronDown />
    </>
  );
  return (
    <Menu label="Level" button={{ icon: Layers, class: "level", disabled: !!why, title: why ?? "Level", children }}>
      <Levels />
    </Menu>
  );
}
