import { X } from "lucide-preact";
import { IconButton, Select, Switch, titled, toast } from "../ui";
import { ClipField } from "./clip-field";
import { type Field, type Form, MOTION, type Values } from "./component-forms";
import { ColorField, NumberField, Property, TextField, VectorField } from "./fields";
import { MediaField } from "./media-field";
import { ObjectField } from "./object-field";
import { AUTHORED, world } from "./provider";

/** Null removes the component, or resets a field. */
type Setter = (fields: Values | null) => unknown;

function labelOf(name: string): string {
  return titled(name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`));
}

interface FieldRowProps {
  name: string;
  field: Field;
  value?: unknown;
  /** Of its whole component. */
  values?: Values;
  set(value: unknown): unknown;
}

/** A field's label, and the input for its kind. */
export function FieldRow(props: FieldRowProps) {
  return <Property label={labelOf(props.name)}>{inputFor(props)}</Property>;
}

function inputFor({ name, field, value, values, set }: FieldRowProps) {
  const label = labelOf(name);
  switch (field.kind) {
    case "number": {
      const { usual, step, placeholder = "Not set" } = field;
      return (
        <NumberField {...{ label, step, placeholder }} value={(value as number | undefined) ?? usual} onCommit={set} />
      );
    }
    case "vector": {
      const shown = (value as number[] | undefined) ?? (field.optional ? undefined : field.usual);
      return <VectorField label={label} value={shown} usual={field.usual} step={field.step} onCommit={set} />;
    }
    case "choice": {
      const chosen = `${value ?? field.choices[0]}`;
      return <Select label={label} value={chosen} options={[...new Set([...field.choices, chosen])]} onChange={set} />;
    }
    case "color":
      return <ColorField label={label} value={(value as string | undefined) ?? field.usual} onCommit={set} />;
    case "clip":
      return <ClipField label={label} none={field.none} value={value as string | undefined} onCommit={set} />;
    case "image":
    case "sound":
      return <MediaField {...{ label, values }} kind={field.kind} value={value as string | undefined} onCommit={set} />;
    case "object":
      return <ObjectField label={label} value={value as string | undefined} onCommit={set} />;
    case "maybe": {
      const chosen = value === undefined ? "auto" : value ? "on" : "off";
      const choose = (word: string) => set(word === "auto" ? null : word === "on");
      return <Select label={label} value={chosen} options={["auto", "on", "off"]} onChange={choose} />;
    }
    case "switch":
      return <Switch label={label} value={(value ?? field.usual) === true} onChange={set} />;
    case "text":
      return <TextField label={label} value={`${value ?? ""}`} lines={2} onCommit={set} />;
    case "list": {
      const commit = (text: string) => set(text.split(",").flatMap((word) => word.trim() || []));
      return <TextField label={label} value={`${value ?? ""}`} placeholder="None" onCommit={commit} />;
    }
  }
}

/** An edit merges keys, so those that the user has taken out are sent as null. */
function GameData({ values, set }: { values: Values; set: Setter }) {
  const text = JSON.stringify(values, null, 2);
  const commit = (typed: string) => {
    const wanted = objectIn(typed);
    if (wanted) return set({ ...Object.fromEntries(Object.keys(values).map((key) => [key, null])), ...wanted });
    toast('Data must be one JSON object, such as {"health": 3}.', "danger");
  };
  return (
    <TextField label="Data" class="json" value={text} lines={Math.min(text.split("\n").length, 12)} onCommit={commit} />
  );
}

function objectIn(text: string): Values | undefined {
  try {
    const parsed = JSON.parse(text);
    return parsed?.constructor === Object ? parsed : undefined;
  } catch {
    return undefined;
  }
}

export function ComponentSection(props: { name: string; form: Form; values: Values; set: Setter }) {
  const { name, form, values, set } = props;
  const fields = Object.entries(form.fields).filter(
    ([key, field]) => (field.when?.(values) ?? true) && (world.value === AUTHORED || !MOTION.has(key)),
  );
  return (
    <section aria-label={form.title}>
      <header>
        <h3 class="truncate spacer">{form.title}</h3>
        {name !== "data" && (
          <Switch
            label={`${form.title} enabled`}
            value={values.enabled !== false}
            onChange={(enabled) => set({ enabled })}
          />
        )}
        <IconButton icon={X} label={`Remove ${form.title}`} onClick={() => set(null)} />
      </header>
      {name === "data" && <GameData values={values} set={set} />}
      {fields.map(([key, field]) => (
        <FieldRow
          key={key}
          name={key}
          field={field}
          value={values[key]}
          values={values}
          set={(value) => set({ [key]: value ?? null })}
        />
      ))}
    </section>
  );
}
