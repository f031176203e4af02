import { X } from "lucide-preact";
import { IconButton, Switch, toast } from "../ui";
import { type Field, type Form, MOTION, type Values } from "./component-forms";
import { ChoiceField, ColorField, NumberField, Property, TextField, VectorField } from "./fields";
import { AUTHORED, world } from "./provider";

/** Null removes the component, or resets a field. */
type Setter = (fields: Values | null) => unknown;

function labelOf(name: string): string {
  const words = name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function listIn(text: string): string[] {
  return text.split(",").flatMap((word) => word.trim() || []);
}

function Input(props: { label: string; field: Field; value: unknown; set(value: unknown): unknown }) {
  const { label, field, value, set } = props;
  switch (field.kind) {
    case "number": {
      const shown = (value as number | undefined) ?? field.usual;
      return <NumberField label={label} value={shown} step={field.step} placeholder="Not set" onCommit={set} />;
    }
    case "vector": {
      const shown = (value as number[] | undefined) ?? (field.optional ? undefined : field.usual);
      return <VectorField label={label} value={shown} usual={field.usual} onCommit={set} />;
    }
    case "choice":
      return (
        <ChoiceField label={label} value={`${value ?? field.choices[0]}`} choices={field.choices} onCommit={set} />
      );
    case "color":
      return <ColorField label={label} value={(value as string | undefined) ?? field.usual} onCommit={set} />;
    case "switch":
      return <Switch label={label} value={value === true} onChange={set} />;
    case "text":
      return <TextField label={label} value={`${value ?? ""}`} lines={2} onCommit={set} />;
    case "layers": {
      const commit = (text: string) => set(listIn(text));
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
        <Property key={key} label={labelOf(key)}>
          <Input
            label={labelOf(key)}
            field={field}
            value={values[key]}
            set={(value) => set({ [key]: value ?? null })}
          />
        </Property>
      ))}
    </section>
  );
}
