import { type CallOptions, call, useQuery } from "../host";
import { Awaited } from "../panels/parts";
import { Note, toast } from "../ui";
import { DownloadControls } from "./download";
import type { Download } from "./model";
import { useTask } from "./task";

/** Offers the local model that push-to-talk lacks. */
export function VoiceSetup({ model, onDone }: { model: string; onDone(): void }) {
  const { data, error } = useQuery<{ name: string; download?: Download }>("voice_model_get", { model });
  const task = useTask();
  if (!data) return <Awaited error={error} worker="voice" />;

  const download = async (options: CallOptions) => {
    await call("voice_model_download", { model }, options);
    toast(`${data.name} is ready. Hold the microphone button while you speak.`, "success");
    onDone();
  };
  return (
    <div class="model-setup">
      <p class="muted">Push-to-talk needs {data.name}, which turns your speech into text on the host's machine.</p>
      {task.failure && <Note tone="danger">{task.failure}</Note>}
      <DownloadControls download={data.download} task={task} onStart={() => task.run("Starting", download)} />
    </div>
  );
}
