import { Download as DownloadIcon } from "lucide-preact";
import { Button, ProgressBar } from "../ui";
import type { Download } from "./model";
import type { Task } from "./task";

export function sizeOf({ sizeBytes }: Download): string {
  return sizeBytes >= 1e9 ? `${(sizeBytes / 1e9).toFixed(1)} GB` : `${Math.round(sizeBytes / 1e6)} MB`;
}

/** The foot of a form. Nothing is downloaded but by a button that says how much. No `download` means it is here. */
export function DownloadControls({ download, task, onStart }: { download?: Download; task: Task; onStart(): void }) {
  const { fraction = 0, message } = task.progress ?? {};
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
