import { Crosshair } from "lucide-preact";
import { IconButton } from "../ui";
import { TextField } from "./fields";
import { select } from "./selection";
import { mirror } from "./watch";

interface ObjectFieldProps {
  label: string;
  value?: string;
  onCommit(target: string | undefined): unknown;
}

/** A field that refers to another object. It shows that object's path, and takes a name, a path or an id. */
export function ObjectField({ label, value = "", onCommit }: ObjectFieldProps) {
  mirror.outline.value;
  const known = mirror.objects.has(value);
  return (
    <div class="reference">
      <TextField
        label={label}
        value={known ? mirror.pathOf(value) : value}
        placeholder="An object's name"
        onCommit={(text) => onCommit(text.trim() || undefined)}
      />
      {known && <IconButton icon={Crosshair} label={`Select the object of ${label}`} onClick={() => select(value)} />}
    </div>
  );
}
