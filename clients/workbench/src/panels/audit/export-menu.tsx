import { Download } from "lucide-preact";
import { useState } from "preact/hooks";
import { call } from "../../host";
import { Button, Popover, toast, toastError } from "../../ui";

const FORMATS = [
  { format: "csv", suffix: "csv", title: "CSV, for a spreadsheet" },
  { format: "jsonl", suffix: "jsonl", title: "JSON Lines" },
  { format: "text", suffix: "txt", title: "Plain text" },
];

async function download(filter: object, format: string, suffix: string): Promise<void> {
  const made = await call<{ text?: string; path?: string }>("audit_export", { ...filter, format, download: true });
  if (made.text === undefined) return toast(`The export is too large to download. It is in ${made.path}.`, "warning");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([made.text], { type: "application/octet-stream" }));
  link.download = `audit.${suffix}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function ExportMenu({ filter }: { filter: object }) {
  const [anchor, setAnchor] = useState<Element>();
  const choose = (format: string, suffix: string) => {
    setAnchor(undefined);
    download(filter, format, suffix).catch(toastError);
  };
  return (
    <>
      <Button icon={Download} aria-haspopup="dialog" onClick={(event) => setAnchor(event.currentTarget)}>
        Export
      </Button>
      {anchor && (
        <Popover anchor={anchor} label="Export" class="audit-formats" onClose={() => setAnchor(undefined)}>
          {FORMATS.map(({ format, suffix, title }) => (
            <Button key={format} variant="ghost" onClick={() => choose(format, suffix)}>
              {title}
            </Button>
          ))}
        </Popover>
      )}
    </>
  );
}
