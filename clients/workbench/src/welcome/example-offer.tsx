import { computed } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { call, welcome } from "../host";
import { engines, world } from "../scene/provider";
import { mirror } from "../scene/watch";
import { Button, Note, persisted } from "../ui";
import { ExampleArt } from "./example-art";
import { useTask } from "./task";

/** The projects that are past wanting the example. */
const settled = persisted<string[]>("example-settled", []);

const levelHas = computed(() => {
  mirror.outline.value;
  if (mirror.level.value === undefined || world.value !== "authored" || engines.value.length) return undefined;
  return mirror.objects.size ? "objects" : "nothing";
});

function isSettled(): boolean {
  return settled.value.includes(welcome.value?.instanceId ?? "");
}

function settle(): void {
  if (!isSettled()) settled.value = [...settled.value, welcome.value?.instanceId ?? ""];
}

function Offer() {
  const task = useTask();
  const add = (example: string) => task.run("Adding…", () => call("project_init", { example }).then(settle));
  return (
    <section class="welcome-card floating" aria-label="Example game">
      <ExampleArt />
      <h2>Start with a small game</h2>
      <p class="muted">
        Pip's Island has a level, its rules, a guard with a behavior tree, and playtests. You can play it and edit it
        with no model. It is added to this folder, and nothing is overwritten.
      </p>
      <p class="muted">The platformer is larger: two levels, with menus, animation and sound.</p>
      {task.failure && <Note tone="danger">{task.failure}</Note>}
      <footer>
        <Button variant="ghost" onClick={settle}>
          Start empty
        </Button>
        <Button disabled={Boolean(task.doing)} onClick={() => add("platformer")}>
          Add the platformer
        </Button>
        <Button variant="primary" disabled={Boolean(task.doing)} onClick={() => add("island")}>
          {task.doing ?? "Add the example game"}
        </Button>
      </footer>
    </section>
  );
}

/** Only while the built-in level is empty, and has never been seen with anything in it. */
export function ExampleOffer() {
  const occupied = levelHas.value === "objects";
  useEffect(() => {
    if (occupied) settle();
  }, [occupied]);
  return levelHas.value === "nothing" && !isSettled() ? <Offer /> : null;
}
