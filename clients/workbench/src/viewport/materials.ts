/** Materials, shaded as the scene worker's screenshots are. */

import { Color, FrontSide, type Material, MeshStandardMaterial } from "three";
import type { MaterialValues } from "../scene/objects";

export type Tintable = Material & { color: Color };

/** How much of the sky's light there is. Every material reads it. */
export const ambient = { value: 1 };

export const plainMaterial = new MeshStandardMaterial({ color: new Color(0.6, 0.6, 0.6), roughness: 0.6 });

// With only a plain sky to reflect, a true metal would lose its form, so it keeps some of the matte look.
const SOFTER_METAL = "metalnessFactor *= 0.8 - 0.55 * roughnessFactor;";

const SKY_LIGHT = `
  vec3 skyward = viewMatrix[1].xyz;
  float gloss = 1.0 - roughnessFactor;
  float grazing = pow4(1.0 - saturate(dot(normal, geometryViewDir)));
  float mirrorsSky = saturate(0.5 + dot(reflect(-geometryViewDir, normal), skyward) * (0.5 + 4.0 * gloss * gloss));
  vec3 scattered = mix(vec3(0.2, 0.19, 0.175), vec3(0.33, 0.345, 0.375), 0.5 + 0.5 * dot(normal, skyward));
  vec3 mirrored = mix(vec3(0.3, 0.29, 0.27), vec3(0.8, 0.83, 0.88), mirrorsSky);
  reflectedLight.indirectDiffuse += ambient * scattered * diffuseColor.rgb * (1.0 - metalnessFactor);
  reflectedLight.indirectSpecular +=
    ambient * mirrored * mix(vec3(pow3(gloss) * (0.04 + 0.4 * grazing)), diffuseColor.rgb, metalnessFactor);
  reflectedLight.directSpecular *= mix(gloss, 1.0, metalnessFactor);`;

// Bright light keeps its hue, and pales only when it is far too bright.
const TONE_MAPPING = `
  float peak = max(max3(outgoingLight), 0.85);
  float excess = peak - 0.85;
  float white = 0.85 + 0.15 * tanh(min(excess / 0.15, 10.0));
  outgoingLight = mix(vec3(white), outgoingLight * white / peak, 1.0 / (1.0 + 0.02 * excess * excess));`;

const litBySky: Material["onBeforeCompile"] = (shader) => {
  shader.uniforms.ambient = ambient;
  shader.fragmentShader = `uniform float ambient;\n${shader.fragmentShader}`
    .replace("#include <metalnessmap_fragment>", `$&\n${SOFTER_METAL}`)
    .replace("#include <lights_fragment_end>", `$&\n${SKY_LIGHT}`)
    .replace("#include <opaque_fragment>", `${TONE_MAPPING}\n$&`);
};

export function setHex(color: Color, hex: string): Color {
  return color.setHex(Number.parseInt(hex.slice(1, 7), 16));
}

function alphaOf(hex: string): number {
  return Number.parseInt(hex.slice(7) || "ff", 16) / 255;
}

/** The same for any two objects that can share a material. Their colours may differ. */
export function materialKey(values: MaterialValues | undefined): string {
  return `${values?.color?.slice(7) ?? ""}/${values?.metallic ?? ""}/${values?.roughness ?? ""}/${values?.emissive ?? ""}`;
}

/** A white copy of a mesh's own material, with an object's `material` component on top. */
export function materialFor(base: Tintable, values: MaterialValues | undefined): Tintable {
  const material = base.clone();
  material.color.setRGB(1, 1, 1);
  material.shadowSide = base.side === FrontSide ? FrontSide : null; // So a lamp shines out of a mesh that it is inside.
  if (values?.color) material.opacity = alphaOf(values.color);
  if (values?.color && material.opacity < 1) material.setValues({ transparent: true, depthWrite: false });
  if (material instanceof MeshStandardMaterial) {
    material.metalness = values?.metallic ?? material.metalness;
    material.roughness = values?.roughness ?? material.roughness;
    if (values?.emissive) {
      setHex(material.emissive, values.emissive);
      material.emissiveIntensity = 1;
    }
    material.onBeforeCompile = litBySky;
  }
  return material;
}

export function tintOf(base: Tintable, values: MaterialValues | undefined, into: Color): Color {
  return values?.color ? setHex(into, values.color) : into.copy(base.color);
}

export function castsShadow(material: Material): boolean {
  return !material.transparent || material.opacity >= 0.5;
}
