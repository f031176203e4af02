"""The light that leaves a surface. A matte surface in full light shows just its own colour.

The workbench's viewport/shading.ts does the same in a shader, and a test compares their pictures.
"""

import numpy as np

from pie_scene.render.drawing.arrays import Array, column, dot, unit
from pie_scene.render.drawing.atmosphere import Fog
from pie_scene.render.drawing.lights import Lighting
from pie_scene.render.drawing.shadows import light_through
from pie_scene.render.drawing.surfaces import SurfaceSamples

_FROM_SKY, _FROM_GROUND = column((0.33, 0.345, 0.375)), column((0.2, 0.19, 0.175))
_MIRRORED_SKY, _MIRRORED_GROUND = column((0.8, 0.83, 0.88)), column((0.3, 0.29, 0.27))
_SHOULDER = 0.85


def shade(surface: SurfaceSamples, lighting: Lighting, fog: Fog | None) -> tuple[Array, Array]:
    """The light, and how many pixels wide the finest detail may be: of the surface, or of a shadow on it."""
    detail = surface.detail.copy()
    normal, to_eye, metallic = surface.normal, surface.to_eye, surface.metallic
    gloss = 1 - surface.roughness
    sharpness = 2 / np.square(np.square(np.maximum(surface.roughness, 0.15)))
    diffuse = (_FROM_GROUND + (_FROM_SKY - _FROM_GROUND) * (0.5 + 0.5 * normal[1])) * lighting.ambient
    highlight = np.zeros_like(diffuse)
    for source in lighting.sources:
        towards, strength = source.reaching(surface.point)
        strength *= np.maximum(dot(normal, towards), 0)
        if source.shadows:
            lit = np.flatnonzero(strength > 1e-3)
            through, blur = light_through(source.shadows, surface.point.take(lit, 1), surface.face.take(lit, 1))
            strength[lit] *= through
            detail[lit] = np.minimum(detail[lit], blur)
        arriving = source.color * strength
        diffuse += arriving
        if not source.is_fill:
            off_peak = np.maximum((dot(normal, unit(towards + to_eye)) - 1) * sharpness, -30)
            highlight += arriving * (np.exp(off_peak) * sharpness / 8)
    facing = np.clip(dot(normal, to_eye), 0, 1)
    skyward = np.clip(0.5 + (2 * facing * normal[1] - to_eye[1]) * (0.5 + 4 * gloss * gloss), 0, 1)
    mirrored = (_MIRRORED_GROUND + (_MIRRORED_SKY - _MIRRORED_GROUND) * skyward) * np.minimum(lighting.ambient, 1)
    grazing = np.square(np.square(1 - facing))
    plastic = (
        surface.color * diffuse + 0.04 * gloss * highlight + mirrored * (gloss * gloss * gloss * (0.04 + 0.4 * grazing))
    )
    # With only a plain sky to reflect, a true metal would lose its form, so it keeps some of the matte look.
    metal = surface.color * (diffuse + (mirrored + 0.4 * highlight - diffuse) * (0.25 + 0.55 * gloss))
    light = _within_white(plastic + (metal - plastic) * metallic + surface.emissive)
    light = np.where(surface.unlit, surface.color, light)
    if fog:
        light += (fog.color - light) * (fog.at(surface.point) * surface.fogged)
    return light, detail / surface.pixel


def _within_white(light: Array) -> Array:
    """Bright light keeps its hue, and pales only when it is far too bright."""
    peak = np.maximum(light.max(axis=0), _SHOULDER)
    excess, room = peak - _SHOULDER, 1 - _SHOULDER
    shown = _SHOULDER + room * np.tanh(excess / room)
    light = light * (shown / peak)
    paled: Array = light + (shown - light) * (1 - 1 / (1 + 0.02 * excess * excess))
    return paled
