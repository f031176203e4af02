import { useSignal } from "@preact/signals";
import { usePolled } from "../../host";
import { engines } from "../../scene/provider";
import { Awaited } from "../parts";
import { PickList } from "../pick-list";
import { EngineDetail, EngineRow } from "./engine";
import { type Worker, WorkerDetail, WorkerRow } from "./worker";

export function WorkersPanel() {
  const picked = useSignal("");
  const health = usePolled<{ pid: number; workers: Worker[] }>("health", {}, ["worker_changed", "manifest_changed"]);
  if (!health.data) return <Awaited error={health.error} />;

  const kernel: Worker = { name: "kernel", pid: health.data.pid, state: "serving", supervised: false, problems: [] };
  const workers = [
    ...health.data.workers.filter(({ name }) => !engines.value.some((each) => each.name === name)),
    kernel,
  ];
  const rows = [
    ...engines.value.map((engine) => ({
      id: engine.name,
      content: <EngineRow engine={engine} />,
      detail: <EngineDetail key={engine.name} engine={engine} />,
    })),
    ...workers.map((worker) => ({
      id: worker.name,
      content: <WorkerRow worker={worker} />,
      detail: <WorkerDetail key={worker.name} worker={worker} logged={worker.supervised || worker === kernel} />,
    })),
  ];
  const row = rows.find(({ id }) => id === picked.value) ?? rows[0];
  return (
    <div class="panel-split narrow">
      <PickList label="Workers" picks={rows} picked={row?.id} onPick={(id) => (picked.value = id)} />
      {row?.detail}
    </div>
  );
}
