import { RotateCw, TriangleAlert } from "lucide-preact";
import { useState } from "preact/hooks";
import { call } from "../../host";
import { Badge, Button, Note, type Tone, titled, toastError } from "../../ui";
import { Notes } from "../parts";
import { Log } from "./log";

export interface Worker {
  name: string;
  pid: number | null;
  state: "starting" | "serving" | "restarting" | "failed";
  supervised: boolean;
  /** It has no process yet, and gets one when it is needed. */
  idle?: boolean;
  restarts?: number;
  memoryBytes?: number;
  lastError?: string;
  problems: string[];
  /** The calls that a restart is letting finish. */
  restartWaitsFor?: string[];
}

const TONES: Record<Worker["state"], Tone> = {
  starting: "warning",
  serving: "success",
  restarting: "warning",
  failed: "danger",
};

export function WorkerRow({ worker }: { worker: Worker }) {
  const memory = worker.idle ? "Idle" : worker.memoryBytes && `${Math.round(worker.memoryBytes / 2 ** 20)} MiB`;
  return (
    <>
      <span class={`state-dot tone-${TONES[worker.state]}`} />
      <span class="truncate spacer">{worker.name}</span>
      {worker.problems.length > 0 && <TriangleAlert class="state-mark tone-warning" aria-label="It has problems" />}
      <span class="faint">{worker.state === "serving" ? memory : titled(worker.state)}</span>
    </>
  );
}

export function WorkerDetail({ worker, logged }: { worker: Worker; logged: boolean }) {
  const [restarting, setRestarting] = useState(false);
  const restart = async (now: boolean) => {
    setRestarting(true);
    await call("worker_restart", { name: worker.name, now }).catch(toastError);
    setRestarting(false);
  };
  const { pid, restarts, lastError, restartWaitsFor = [] } = worker;
  const failures = lastError ? [worker.state === "serving" ? `Earlier: ${lastError}` : lastError] : [];
  const facts = [pid && `process ${pid}`, restarts && `${restarts} restart${restarts > 1 ? "s" : ""}`];
  return (
    <section class="worker-detail" aria-label="Worker">
      <header class="toolbar">
        <h3>{worker.name}</h3>
        <Badge tone={TONES[worker.state]}>{titled(worker.state)}</Badge>
        <span class="faint truncate spacer">{facts.filter(Boolean).join(" · ")}</span>
        {worker.supervised && (
          <Button icon={RotateCw} aria-disabled={restarting} onClick={restarting ? undefined : () => restart(false)}>
            {restarting ? "Restarting…" : "Restart"}
          </Button>
        )}
      </header>
      {restartWaitsFor.length > 0 && (
        <div class="panel-notes">
          <Note>{`The restart waits for ${restartWaitsFor.join(", ")}.`}</Note>
          <Button variant="danger" onClick={() => restart(true)}>
            Cancel them and restart now
          </Button>
        </div>
      )}
      <Notes tone="warning" texts={[...failures, ...worker.problems]} />
      {logged ? (
        <Log name={worker.name} />
      ) : (
        <Notes texts={["It was started by hand, so the host neither restarts it nor keeps its log."]} />
      )}
    </section>
  );
}
