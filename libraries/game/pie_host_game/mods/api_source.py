"""The JavaScript that every mod runs on: the files of `api`, in one scope, with the tables that they need."""

import functools
from pathlib import Path
from typing import get_args

from pie_contracts.bus.codec import to_json
from pie_contracts.world.components import SETTABLE
from pie_contracts.world.input import GamepadButton, MouseButton
from pie_contracts.world.keys import KEY_NAMES, SPELLINGS
from pie_host_game.controls import controls_source
from pie_host_javascript.actions import ACTIONS_SOURCE

_API_FILES = (
    "strict.js",
    "views.js",
    "hooks.js",
    "poses.js",
    "vectors.js",
    "assignments.js",
    "handles.js",
    "clips.js",
    "sensing.js",
    "devices.js",
    "ui.js",
    "game.js",
    "sound.js",
    "api.js",
)


@functools.cache
def api_source() -> str:
    parts = ((Path(__file__).with_name("api") / name).read_text("utf-8") for name in _API_FILES)
    defaults = {
        name: {
            field.alias or key: None if field.is_required() else field.default
            for key, field in kind.model_fields.items()
        }
        for name, kind in SETTABLE.items()
    }
    tables = f"const KEYS = new Map({to_json(list(SPELLINGS.items()))}), KEY_NAMES = {to_json(KEY_NAMES)};\n"
    tables += f"const [MOUSE_BUTTONS, GAMEPAD_BUTTONS] = {to_json([get_args(MouseButton), get_args(GamepadButton)])};\n"
    tables += f"const DEFAULTS = {to_json(defaults)};\n"
    return f'(() => {{ "use strict";\n{tables}{ACTIONS_SOURCE}{controls_source()}{"".join(parts)}}})()'
