"""Runs in Blender. It stands for the user: each line of input is Python, run on the main thread between calls."""

import ast
import importlib
import json
import os
import queue
import sys
import threading
import time
import traceback

answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

import bpy  # noqa: E402 - it prints

MODULE = "bl_ext.user_default.pie_host"
lines = queue.SimpleQueue()
names = {"bpy": bpy}


def listen():
    for line in sys.stdin:
        lines.put(json.loads(line))
    os._exit(0)


def evaluated(code):
    """The value of its last line."""
    *statements, last = ast.parse(code).body
    has_value = isinstance(last, ast.Expr)
    exec(compile(ast.Module(statements if has_value else [*statements, last], []), "<artist>", "exec"), names)
    return eval(compile(ast.Expression(last.value), "<artist>", "eval"), names) if has_value else None


def say(**answer):
    print(
        json.dumps(answer, default=lambda value: list(value) if hasattr(value, "__len__") else repr(value)),
        file=answers,
        flush=True,
    )


def hold():
    """Keep the main thread until the next line comes."""
    say(value="holding")
    lines.get()


def tick():
    """Until the next line comes, run only the extension's timer, as a window would."""
    say(value="ticking")
    while lines.empty():
        time.sleep(names["pie"]._tick())
    lines.get()


class Layout:
    """Takes the place of a UILayout, which needs a window. It checks what it is given against Blender's own API."""

    def __init__(self, drawn):
        self.drawn = drawn

    def __getattr__(self, name):
        parameters = bpy.types.UILayout.bl_rna.functions[name].parameters

        def draw(*arguments, **options):
            assert set(options) <= set(parameters.keys()), options
            assert "icon" not in options or options["icon"] in parameters["icon"].enum_items
            text = options.get("text")
            if name == "operator":
                text = text or getattr(bpy.ops.pie, arguments[0].removeprefix("pie.")).get_rna_type().name
            self.drawn += [text] if text else []
            return Layout(self.drawn)

        return draw


def panel():
    """The texts that the side panel draws."""
    drawn = []
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(area=area, region=area.regions[-1]):
        bpy.types.PIE_PT_host.draw(type("Panel", (), {"layout": Layout(drawn)}), bpy.context)
    return " ".join(drawn)


names.update(hold=hold, tick=tick, panel=panel)
threading.Thread(target=listen, daemon=True).start()
sys.excepthook = lambda *error: (traceback.print_exception(*error), os._exit(1))  # bpy can hang on its way out.
while True:
    if MODULE in bpy.context.preferences.addons:
        names["pie"] = importlib.import_module(MODULE)
        names["pie"].serve(until=lambda: not lines.empty())
    try:
        say(value=evaluated(lines.get()))
    except Exception:
        say(error=traceback.format_exc())
