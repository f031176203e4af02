import { Plus, Upload } from "lucide-preact";
import { toastError } from "../ui";
import { create, importModel, whyReadOnly } from "./edits";
import { ICONS } from "./icons";
import { Menu, MenuItem } from "./menu";
import { lacking } from "./provider";
import { mirror } from "./watch";

/** Each with its icon, its fields, and the height at which it stands on the ground or is of use. */
const NEW: [string, keyof typeof ICONS, object, number][] = [
  ["Cube", "cube", { primitive: "cube" }, 0.5],
  ["Sphere", "sphere", { primitive: "sphere" }, 0.5],
  ["Cylinder", "cylinder", { primitive: "cylinder" }, 0.5],
  ["Capsule", "capsule", { primitive: "capsule" }, 1],
  ["Plane", "plane", { primitive: "plane", scale: [10, 1, 10] }, 0],
  ["Group", "group", {}, 0],
  ["Sun", "sun", { name: "Sun", rotation: [-50, -30, 0], components: { light: { type: "directional" } } }, 5],
  ["Lamp", "light", { name: "Lamp", components: { light: { intensity: 9 } } }, 3],
  ["Camera", "camera", { name: "Camera", components: { camera: {} } }, 1.6],
  ["Environment", "environment", { name: "Environment", components: { environment: {} } }, 0],
  ["Particles", "particles", { name: "Particles", components: { particles: {} } }, 0],
  ["Screen text", "text", { name: "Text", components: { text: { text: "Text" } } }, 0],
  ["Button", "button", { name: "Button", components: { button: {} } }, 0],
  ["Bar", "bar", { name: "Bar", components: { bar: { value: 0.7 } } }, 0],
  ["Panel or image", "image", { name: "Panel", components: { image: { width: 400, height: 300 } } }, 0],
];

function chooseModel(): void {
  const input = Object.assign(document.createElement("input"), { type: "file", accept: ".glb,.gltf", multiple: true });
  input.onchange = () => [...(input.files ?? [])].forEach((file) => importModel(file).catch(toastError));
  input.click();
}

export function AddMenu() {
  const label = "Add an object";
  const disabled = mirror.level.value === undefined || !!whyReadOnly.value;
  return (
    <Menu label={label} button={{ icon: Plus, class: "icon", disabled, title: whyReadOnly.value ?? label }}>
      {NEW.map(([name, icon, fields, height]) => (
        <MenuItem key={name} icon={ICONS[icon]} label={name} onClick={() => create(fields, height)} />
      ))}
      <hr />
      <MenuItem icon={Upload} label="Import a model…" why={lacking("scene_upload")} onClick={chooseModel} />
    </Menu>
  );
}
