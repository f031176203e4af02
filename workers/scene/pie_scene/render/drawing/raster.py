"""Panda3D's software renderer, asked only which triangle is nearest at each sample.

It has no shadows, lights by the vertex and keeps 8 bits a channel, so each triangle is painted with its own number and
all shading is done afterwards.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from panda3d import core  # type: ignore[import-untyped]

from pie_scene.render.drawing.arrays import Array

NOTHING = -1
SLICE = 64.0
"""Far over near, for one perspective slice. The depth buffer has 20 bits, too few for a whole view at once."""
OVERLAP = 1.1

_KEPT_SAMPLES = 20_000_000
_KEPT_MEMORIES = 2
"""For each buffer. Fresh pages cost more than drawing on them, so an image reuses any that no array refers to."""
_MARGIN = 4  # Panda leaves gaps along the edge of its buffer.
_VERTEX = np.dtype([("position", "<f4", 3), ("color", "<u4")])


class Raster:
    """One image of triangles' numbers."""

    def __init__(self, width: int, height: int, *, perspective: bool) -> None:
        self._buffer, self._memories = _device().buffer(width + 2 * _MARGIN, height + 2 * _MARGIN)
        (texture := self._buffer.get_texture()).clear_ram_image()
        self._memory = next((memory for memory in self._memories if memory.get_ref_count() == 1), None)
        if self._memory is not None:
            texture.set_ram_image(self._memory)
        lens = core.PerspectiveLens() if perspective else core.OrthographicLens()
        lens.set_coordinate_system(core.CS_yup_left)
        lens.set_film_size(2 * self._buffer.get_x_size() / width, 2 * self._buffer.get_y_size() / height)
        if perspective:
            lens.set_focal_length(1)
        lens.set_near_far(*((1 / OVERLAP**2, SLICE * OVERLAP) if perspective else (0, 1)))
        self._root = core.NodePath("root")
        self._root.set_two_sided(True)
        self._root.set_attrib(core.ColorAttrib.make_vertex())
        self._root.set_attrib(core.ShadeModelAttrib.make(core.ShadeModelAttrib.M_flat))
        self._root.set_transparency(core.TransparencyAttrib.M_none)
        self._buffer.get_display_region(1).camera = self._root.attach_new_node(core.Camera("camera", lens))
        self._buffer.set_clear_color_active(True)

    def draw(self, corners: Array, numbers: Array) -> None:
        """Over what has been drawn. x and y are -1 to 1 (times z, in perspective); z is 1 to `SLICE`, or 0 to 1."""
        if not len(corners):
            return
        vertices = np.empty((len(corners), 3), _VERTEX)
        vertices["position"] = corners
        vertices["color"] = numbers[:, None]
        data = core.GeomVertexData("triangles", core.GeomVertexFormat.get_v3cp(), core.Geom.UH_static)
        data.modify_array_handle(0).copy_data_from(vertices.reshape(-1).view(np.uint8))
        triangles = core.GeomTriangles(core.Geom.UH_static)
        triangles.set_nonindexed_vertices(0, vertices.size)
        geom, node = core.Geom(data), core.GeomNode("triangles")
        geom.set_bounds(core.OmniBoundingVolume())
        geom.add_primitive(triangles)
        node.add_geom(geom)
        attached = self._root.attach_new_node(node)
        _device().engine.render_frame()
        attached.remove_node()
        self._buffer.set_clear_color_active(False)

    def numbers(self) -> Array:
        """(height, width), from the top."""
        texture = self._buffer.get_texture()
        if self._memory is None and len(self._memories) < _KEPT_MEMORIES:
            self._memories.append(texture.modify_ram_image())
        pixels = np.frombuffer(texture.modify_ram_image(), "<i4").reshape(self._buffer.get_y_size(), -1)[::-1]
        return pixels[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]


class _Device:
    """Panda's engine, with its latest offscreen buffers."""

    def __init__(self) -> None:
        core.load_prc_file_data("", "notify-level error")
        self._pipe = core.GraphicsPipeSelection.get_global_ptr().make_pipe("TinyOffscreenGraphicsPipe", "p3tinydisplay")
        if not self._pipe:
            raise ImportError("Panda3D's software renderer, p3tinydisplay, did not open")
        self.engine = core.GraphicsEngine(self._pipe)
        self._buffers: dict[tuple[int, int], tuple[Any, list[Any]]] = {}

    def buffer(self, width: int, height: int) -> tuple[Any, list[Any]]:
        """The only one that the next frames draw, and the memory of its earlier images."""
        buffer = self._buffers.pop((width, height), None) or (self._open(width, height), [])
        while self._buffers and sum(map(math.prod, self._buffers)) + width * height > _KEPT_SAMPLES:
            self.engine.remove_window(self._buffers.pop(next(iter(self._buffers)))[0])
        self._buffers[width, height] = buffer
        for size, (each, _) in self._buffers.items():
            each.set_active(size == (width, height))
        return buffer

    def _open(self, width: int, height: int) -> Any:
        wanted = core.FrameBufferProperties()
        wanted.set_rgba_bits(8, 8, 8, 8)
        wanted.set_depth_bits(1)
        size = core.WindowProperties.size(width, height)
        buffer = self.engine.make_output(self._pipe, "raster", 0, wanted, size, core.GraphicsPipe.BF_refuse_window)
        buffer.set_clear_color((1, 1, 1, 1))  # With every bit set, a sample is NOTHING.
        buffer.add_render_texture(core.Texture(), core.GraphicsOutput.RTM_copy_ram)
        buffer.make_display_region()
        return buffer


_device = cache(_Device)
