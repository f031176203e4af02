import { Unplug } from "lucide-preact";
import { call } from "../../host";
import type { Engine } from "../../scene/provider";
import { Badge, Button, toastError } from "../../ui";
import { Facts } from "../parts";

export function EngineRow({ engine }: { engine: Engine }) {
  return (
    <>
      <span class={`state-dot tone-${engine.attached ? "success" : "warning"}`} />
      <span class="truncate spacer">{engine.title}</span>
      <span class="faint">{engine.attached ? "Engine" : "Away"}</span>
    </>
  );
}

export function EngineDetail({ engine }: { engine: Engine }) {
  const world = engine.world === "play" ? "the running game" : "the level";
  return (
    <section class="worker-detail" aria-label="Engine">
      <header class="toolbar">
        <h3 class="truncate">{engine.title}</h3>
        <Badge tone={engine.attached ? "success" : "warning"}>{engine.attached ? "Attached" : "Away"}</Badge>
        <span class="spacer" />
        <Button icon={Unplug} onClick={() => call("engine_release", { name: engine.name }).catch(toastError)}>
          Release
        </Button>
      </header>
      <div class="panel-detail">
        <p>
          This engine has {world}
          {engine.attached ? "" : ", and calls wait for it to come back"}. Release it to use the built-in scene instead.
        </p>
        <Facts facts={{ Name: engine.name, Lacks: engine.lacks.join(", ") || undefined }} />
      </div>
    </section>
  );
}
