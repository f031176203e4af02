import { Download as DownloadIcon } from "lucide-preact";
import type { Progress } from "../host";
import { Button, ProgressBar } from "../ui";
import type { Download } from "./model";
import type { Task } from "./task";

export function sizeOf({ sizeBytes }: Download): string {
  return sizeBytes >= 1e9 ? `${(sizeBytes / 1e9).toFixed(1)} GB` : `${Math.round(sizeBytes / 1e6)} MB`;
}

interface DownloadProps {
  /** Absent if the model is here already. */
  download?: Download;
  task: Task;
  progress: Progress;
  onStart(): void;
}

/** The foot of a form. Nothing is downloaded but by a button that says how much. */
export function DownloadControls({ download, task, progress: { fraction = 0, message }, onStart }: DownloadProps) {
  const percent = fraction > 0 && fraction < 1 ? `${Math.floor(fraction * 100)}%` : "";
  return (
    <>
      {task.doing && <ProgressBar label="Download" fraction={fraction} />}
      <footer>
        <p class="faint">
          {task.doing ? `${message ?? task.doing}… ${percent}` : download && `Hugging Face: ${download.source}`}
        </p>
        {task.doing ? (
          <Button onClick={task.cancel}>Cancel</Button>
        ) : (
          <Button variant="primary" icon={download && DownloadIcon} onClick={onStart}>
            {download ? `Download ${sizeOf(download)}` : "Test and use"}
          </Button>
        )}
      </footer>
    </>
  );
}
