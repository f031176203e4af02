import { DirectionalLight, Group, MathUtils, PointLight, Sphere, SpotLight, Vector3 } from "three";
import type { LightValues } from "../scene/objects";
import { ambient, setHex } from "./materials";
import { quality } from "./quality";
import type { Placed } from "./transforms";

type Lamp = DirectionalLight | PointLight | SpotLight;

interface Source {
  values: LightValues;
  position: Vector3;
  direction: Vector3;
}

const MAX_LIGHTS = 16;
const MAX_SHADOWED = 4;
const SUN_MAP = quality.shadowPixels;
const LAMP_MAP = SUN_MAP / 4;
const LAMP_REACH = 200;

// A screenshot's default lights turn with its view. These stay where those are for the three-quarter view.
const STUDIO: Source[] = [
  sun("#fffcf6", 0.74, new Vector3(0.236, -0.76, -0.605)),
  sun("#f6f9ff", 0.2, new Vector3(-0.78, -0.39, -0.6)),
];

function sun(color: string, intensity: number, direction: Vector3): Source {
  return {
    values: { type: "directional", color, intensity },
    position: new Vector3(),
    direction: direction.normalize(),
  };
}

/** The scene's own lights, or default studio lights if it has none. */
export class Lighting {
  readonly root = new Group();
  private readonly lamps: Lamp[] = [];
  private readonly covered = new Sphere();

  /** `focus` is what the camera is looking at. Returns whether the shadows must be drawn again because of that. */
  update(lights: Placed[], focus: Sphere): boolean {
    const moved = this.cover(focus);
    const daylight = lights.some((each) => each.item.components.light?.type === "directional");
    ambient.value = !lights.length ? 1 : daylight ? 0.8 : 0.35;
    const sources = lights.length ? this.strongest(lights.map(sourceOf)) : STUDIO;
    for (const lamp of this.lamps.splice(sources.length)) discard(lamp);
    sources.forEach((source, at) => {
      this.aim(this.lampAt(at, source.values), source, at < (lights.length ? MAX_SHADOWED : 1));
    });
    return moved;
  }

  /** In steps, so that shadows neither shimmer nor are drawn again for each small move of the camera. */
  private cover(focus: Sphere): boolean {
    const radius = 1.25 ** Math.ceil(Math.log(focus.radius) / Math.log(1.25));
    const step = radius / 8;
    const wanted = new Sphere(focus.center.clone().divideScalar(step).round().multiplyScalar(step), radius);
    const moved = !wanted.equals(this.covered);
    this.covered.copy(wanted);
    return moved;
  }

  private strongest(sources: Source[]): Source[] {
    if (sources.length <= MAX_SHADOWED) return sources;
    const effect = ({ values, position }: Source) =>
      (values.intensity ?? 1) /
      (values.type === "directional" ? 1e-3 : Math.max(position.distanceToSquared(this.covered.center), 1));
    return sources.sort((a, b) => effect(b) - effect(a)).slice(0, MAX_LIGHTS);
  }

  private lampAt(at: number, { type = "point" }: LightValues): Lamp {
    const Kind = { directional: DirectionalLight, point: PointLight, spot: SpotLight }[type];
    const old = this.lamps[at];
    if (old instanceof Kind) return old;
    if (old) discard(old);
    const lamp = new Kind();
    lamp.shadow.mapSize.setScalar(type === "directional" ? SUN_MAP : LAMP_MAP);
    lamp.shadow.radius = 1.5;
    this.root.add(lamp);
    this.lamps[at] = lamp;
    return lamp;
  }

  private aim(lamp: Lamp, { values, position, direction }: Source, casts: boolean): void {
    setHex(lamp.color, values.color ?? "#ffffff");
    lamp.intensity = (values.intensity ?? 1) * Math.PI;
    lamp.castShadow = casts;
    if (lamp instanceof DirectionalLight) {
      const { center, radius } = this.covered;
      lamp.position.copy(center).addScaledVector(direction, -4 * radius);
      Object.assign(lamp.shadow.camera, { left: -radius, right: radius, top: radius, bottom: -radius });
      Object.assign(lamp.shadow.camera, { near: 0, far: 6 * radius }).updateProjectionMatrix();
      lamp.shadow.normalBias = (5 * radius) / SUN_MAP;
      lamp.shadow.bias = -0.5 / SUN_MAP;
    } else {
      lamp.position.copy(position);
      lamp.distance = values.range ?? 0;
      Object.assign(lamp.shadow.camera, { near: 0.05, far: values.range ?? LAMP_REACH }).updateProjectionMatrix();
      lamp.shadow.normalBias = 0.06;
    }
    if (lamp instanceof SpotLight) {
      const outer = values.outerAngle ?? 45;
      lamp.angle = Math.min(outer, 89) * MathUtils.DEG2RAD;
      lamp.penumbra = 1 - (values.innerAngle ?? 0) / outer;
    }
    if (!(lamp instanceof PointLight)) {
      lamp.target.position.copy(lamp.position).add(direction);
      lamp.target.updateMatrixWorld();
    }
  }
}

function sourceOf({ item, matrix }: Placed): Source {
  return {
    values: item.components.light ?? {},
    position: new Vector3().setFromMatrixPosition(matrix),
    direction: new Vector3(0, 0, -1).transformDirection(matrix),
  };
}

function discard(lamp: Lamp): void {
  lamp.removeFromParent().dispose();
}
