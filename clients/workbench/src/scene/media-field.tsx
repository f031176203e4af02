import { Play, Square } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { usePolled } from "../host";
import { IconButton, Select } from "../ui";
import type { Values } from "./component-forms";
import { preview, previewed, stopPreview } from "./sounds";

interface MediaFieldProps {
  label: string;
  kind: "image" | "sound";
  value?: string;
  /** The rest of its component, which says how a sound is played. */
  values?: Values;
  onCommit(path: string | undefined): unknown;
}

function PreviewButton({ path, values = {} }: { path: string; values?: Values }) {
  useEffect(() => stopPreview, [path]);
  useEffect(() => {
    if (previewed.peek() === path) preview(path, values);
  }, [values.volume, values.pitch, values.loop]);
  return previewed.value === path ? (
    <IconButton icon={Square} label="Stop the preview" onClick={stopPreview} />
  ) : (
    <IconButton icon={Play} label="Preview the sound" onClick={() => preview(path, values)} />
  );
}

/** A choice among the project's images or sounds. */
export function MediaField({ label, kind, value = "", values, onCommit }: MediaFieldProps) {
  const listed = usePolled<Record<string, string[] | undefined>>("scene_list").data?.[`${kind}s`] ?? [];
  const paths = [...listed, value].filter(Boolean);
  const short = (path: string) => path.replace(/^pie\/(sounds|textures)\//, "");
  const options = { "": "None", ...Object.fromEntries(paths.map((path) => [path, short(path)])) };
  return (
    <div class="reference">
      <Select label={label} value={value} options={options} onChange={(path) => onCommit(path || undefined)} />
      {kind === "sound" && value && <PreviewButton path={value} values={values} />}
    </div>
  );
}
