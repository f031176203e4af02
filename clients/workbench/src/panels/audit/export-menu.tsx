import { Download } from "lucide-preact";
import { useState } from "preact/hooks";
import { call } from "../../host";
import { Button, Popover, toast, toastError } from "../../ui";

const FORMATS = { csv: "CSV, for a spreadsheet", jsonl: "JSON Lines", text: "Plain text" };

async function download(filter: object, format: string): Promise<void> {
  const made = await call<{ text?: string; path?: string }>("audit_export", { ...filter, format, download: true });
  if (made.text === undefined) return toast(`The export is too large to download. It is in ${made.path}.`, "warning");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([made.text], { type: "application/octet-stream" }));
  link.download = `audit.${format === "text" ? "txt" : format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function ExportMenu({ filter }: { filter: object }) {
  const [anchor, setAnchor] = useState<Element>();
  const choose = (format: string) => {
    setAnchor(undefined);
    download(filter, format).catch(toastError);
  };
  return (
    <>
      <Button icon={Download} aria-haspopup="dialog" onClick={(event) => setAnchor(event.currentTarget)}>
        Export
      </Button>
      {anchor && (
        <Popover anchor={anchor} label="Export" class="audit-formats" onClose={() => setAnchor(undefined)}>
          {Object.entries(FORMATS).map(([format, title]) => (
            <Button key={format} variant="ghost" onClick={() => choose(format)}>
              {title}
            </Button>
          ))}
        </Popover>
      )}
    </>
  );
}
