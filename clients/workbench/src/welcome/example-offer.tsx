import { call, useQuery, welcome } from "../host";
import { Button, Note, remembered } from "../ui";
import { ExampleArt } from "./example-art";
import { useTask } from "./task";

const declinedIn = remembered<string[]>("example-declined", []);

function Offer({ onDecline, onAdded }: { onDecline(): void; onAdded(): void }) {
  const task = useTask();
  const add = () => task.run("Adding…", () => call("project_init", { example: true }).then(onAdded));
  return (
    <section class="welcome-card floating" aria-label="Example game">
      <ExampleArt />
      <h2>Start with a small game</h2>
      <p class="muted">
        Pip's Island has a level, its rules, a guard with a behavior tree, and playtests. You can play it and edit it
        with no model. It is added to this folder, and nothing is overwritten.
      </p>
      {task.failure && <Note tone="danger">{task.failure}</Note>}
      <footer>
        <Button variant="ghost" onClick={onDecline}>
          Start empty
        </Button>
        <Button variant="primary" disabled={Boolean(task.doing)} onClick={add}>
          {task.doing ?? "Add the example game"}
        </Button>
      </footer>
    </section>
  );
}

export function ExampleOffer() {
  const project = welcome.value?.instanceId ?? "";
  const declined = declinedIn.value.includes(project);
  const scene = useQuery<{ total: number }>("scene_query", declined ? null : { limit: 1 }, ["turn_end"]);
  if (scene.data?.total !== 0) return null;
  return <Offer onAdded={scene.refresh} onDecline={() => (declinedIn.value = [...declinedIn.value, project])} />;
}
