import { Download } from "lucide-preact";
import { useState } from "preact/hooks";
import { call, type Progress } from "../host";
import { Badge, Button, Note, ProgressBar } from "../ui";
import { type ModelInfo, referenceOf } from "./model";
import { useTask } from "./task";

function sizeOf(bytes: number): string {
  return bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${Math.round(bytes / 1e6)} MB`;
}

function Choice(props: { model: ModelInfo; checked: boolean; onChoose(): void }) {
  const { name, note, download } = props.model;
  return (
    <label class="local-model">
      <input type="radio" name="local-model" checked={props.checked} onChange={props.onChoose} />
      <strong>{name}</strong>
      <Badge tone={download ? "neutral" : "success"}>{download ? sizeOf(download.sizeBytes) : "Downloaded"}</Badge>
      <span class="muted">{note}</span>
    </label>
  );
}

/** Nothing is downloaded but by a button that says how much. */
export function LocalModelForm({ models, onReady }: { models: ModelInfo[]; onReady(model: string): Promise<void> }) {
  const [chosen, setChosen] = useState<string>();
  const [progress, setProgress] = useState<Progress>({});
  const task = useTask();
  const named = (reference: string | undefined) => models.find((each) => referenceOf(each) === reference);
  const model = named(chosen) ?? models[0];
  if (!model) return null;

  const fetchAndTest = (wanted: ModelInfo) => {
    const reference = referenceOf(wanted);
    setChosen(reference);
    setProgress({ fraction: 0 });
    task.run("Starting", async (signal) => {
      await call("model_download", { model: reference }, { signal, onProgress: setProgress });
      setProgress({ fraction: 1, message: "Testing" });
      await call("model_test", { model: reference }, { signal });
      await onReady(reference);
    });
  };
  const choose = (each: ModelInfo) => {
    setChosen(referenceOf(each));
    task.cancel();
  };
  const { download } = model;
  const fallback = task.failure ? named(download?.fallback) : undefined;
  const fraction = progress.fraction ?? 0;
  return (
    <>
      <fieldset aria-label="Local models" disabled={Boolean(task.doing)}>
        {models.map((each) => (
          <Choice key={each.id} model={each} checked={each === model} onChoose={() => choose(each)} />
        ))}
      </fieldset>
      {task.failure && <Note tone="danger">{task.failure}</Note>}
      {fallback && (
        <Button onClick={() => fetchAndTest(fallback)}>
          Get {fallback.name} instead{fallback.download && ` (${sizeOf(fallback.download.sizeBytes)})`}
        </Button>
      )}
      {task.doing && <ProgressBar label="Download" fraction={fraction} />}
      <footer>
        <p class="faint">
          {task.doing
            ? `${progress.message ?? task.doing}… ${fraction > 0 && fraction < 1 ? `${Math.floor(fraction * 100)}%` : ""}`
            : download && `Hugging Face: ${download.source}`}
        </p>
        {task.doing ? (
          <Button onClick={task.cancel}>Cancel</Button>
        ) : (
          <Button variant="primary" icon={download && Download} onClick={() => fetchAndTest(model)}>
            {download ? `Download ${sizeOf(download.sizeBytes)}` : "Test and use"}
          </Button>
        )}
      </footer>
    </>
  );
}
