import { CopyPlus, MousePointer2, Plus, Trash2 } from "lucide-preact";
import { selection } from "../shell/shared";
import { EmptyState, IconButton, Note, Switch } from "../ui";
import { FORMS, type Values } from "./component-forms";
import { ComponentSection, listIn } from "./component-section";
import { deleteSelected, duplicateSelected, setPose, update, whyReadOnly } from "./edits";
import { ColorField, NumberField, Property, TextField, VectorField } from "./fields";
import { iconOf } from "./icons";
import { Menu, MenuItem } from "./menu";
import type { Pose, SceneObject, Triple } from "./objects";
import { AUTHORED, world } from "./provider";
import { inspected } from "./selection";
import { mirror } from "./watch";

const POSE: [keyof Pose, string, Triple, number][] = [
  ["position", "Position", [0, 0, 0], 0.1],
  ["rotation", "Rotation", [0, 0, 0], 5],
  ["scale", "Scale", [1, 1, 1], 0.1],
];

function Basics({ item }: { item: SceneObject }) {
  const { id, components } = item;
  const colourable = !components.material && (components.mesh || mirror.childIds(id).size > 0);
  return (
    <section aria-label="Object">
      {POSE.map(([part, label, usual, step]) => (
        <Property key={part} label={label}>
          <VectorField
            label={label}
            value={item[part]}
            usual={usual}
            step={step}
            onCommit={([x = 0, y = 0, z = 0]) => setPose(id, part, [x, y, z], item[part])}
          />
        </Property>
      ))}
      {colourable && (
        <Property label="Color">
          <ColorField label="Color" value={undefined} onCommit={(color) => color && update(id, { color })} />
        </Property>
      )}
      <Property label="Tags">
        <TextField
          label="Tags"
          value={item.tags.join(", ")}
          placeholder="None"
          onCommit={(text) => update(id, { tags: listIn(text) })}
        />
      </Property>
      <Property label="Layer">
        <NumberField
          label="Layer"
          value={item.layer}
          step={1}
          onCommit={(layer) => update(id, { layer: layer ?? 0 })}
        />
      </Property>
      {components.source && (
        <Property label="Model">
          <span class="truncate muted" title={components.source.asset}>
            {components.source.asset}
          </span>
        </Property>
      )}
    </section>
  );
}

function Components({ item }: { item: SceneObject }) {
  const has = item.components as Record<string, Values | undefined>;
  const set = (name: string, fields: Values | null) => update(item.id, { components: { [name]: fields } });
  const forms = Object.entries(FORMS);
  const missing = forms.filter(([name]) => !has[name]);
  return (
    <>
      {forms.map(([name, form]) => {
        const values = has[name];
        return (
          values && <ComponentSection key={name} {...{ name, form, values }} set={(fields) => set(name, fields)} />
        );
      })}
      {missing.length > 0 && (
        <footer>
          <Menu label="Add a component" button={{ icon: Plus, variant: "plain", children: "Add a component" }}>
            {missing.map(([name, form]) => (
              <MenuItem key={name} label={form.title} onClick={() => set(name, form.start ?? {})} />
            ))}
          </Menu>
        </footer>
      )}
    </>
  );
}

export function Inspector() {
  const item = inspected.value;
  if (!item) {
    return (
      <EmptyState icon={MousePointer2} title="Nothing selected">
        Click an object to edit it, or to point the agent at it.
      </EmptyState>
    );
  }
  const Icon = iconOf(item);
  const count = selection.value.length;
  return (
    <fieldset key={item.id} class="inspector" disabled={!!whyReadOnly.value}>
      <header class="toolbar">
        <Icon />
        <TextField label="Name" class="name" value={item.name} onCommit={(name) => update(item.id, { name })} />
        <Switch label="Active" value={item.active} onChange={(active) => update(item.id, { active })} />
        <IconButton icon={CopyPlus} label="Duplicate" title="Duplicate (Ctrl-D)" onClick={duplicateSelected} />
        <IconButton icon={Trash2} label="Delete" title="Delete (Del)" onClick={deleteSelected} />
      </header>
      <div class="inspector-body">
        {whyReadOnly.value && <Note>{whyReadOnly.value}</Note>}
        {world.value !== AUTHORED && <Note tone="warning">Changes last until the game stops.</Note>}
        {count > 1 && <Note>{`${count} objects are selected. These fields are the last one's.`}</Note>}
        <Basics item={item} />
        <Components item={item} />
      </div>
    </fieldset>
  );
}
