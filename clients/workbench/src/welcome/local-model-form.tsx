import { useState } from "preact/hooks";
import { call } from "../host";
import { Badge, Button, Note } from "../ui";
import { DownloadControls, sizeOf } from "./download";
import { type ModelInfo, referenceOf } from "./model";
import { useTask } from "./task";

interface Props {
  models: ModelInfo[];
  recommended: string;
  onReady(model: string): Promise<void>;
}

export function LocalModelForm({ models, recommended, onReady }: Props) {
  const [chosen, setChosen] = useState(recommended);
  const task = useTask();
  const named = (reference: string | undefined) => models.find((each) => referenceOf(each) === reference);
  const model = named(chosen) ?? models[0];
  if (!model) return null;

  const fetchAndTest = (wanted: ModelInfo) => {
    const reference = referenceOf(wanted);
    setChosen(reference);
    task.run("Starting", async ({ signal, onProgress }) => {
      await call("model_download", { model: reference }, { signal, onProgress });
      onProgress?.({ fraction: 1, message: "Testing" });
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
  return (
    <>
      <fieldset aria-label="Local models" disabled={Boolean(task.doing)}>
        {models.map((each) => (
          <label key={each.id} class="local-model">
            <input type="radio" name="local-model" checked={each === model} onChange={() => choose(each)} />
            <strong>{each.name}</strong>
            {each.download ? <Badge>{sizeOf(each.download)}</Badge> : <Badge tone="success">Downloaded</Badge>}
            <span class="muted">{each.note}</span>
          </label>
        ))}
      </fieldset>
      {task.failure && <Note tone="danger">{task.failure}</Note>}
      {fallback && (
        <Button onClick={() => fetchAndTest(fallback)}>
          Get {fallback.name} instead{fallback.download && ` (${sizeOf(fallback.download)})`}
        </Button>
      )}
      <DownloadControls download={download} task={task} onStart={() => fetchAndTest(model)} />
    </>
  );
}
