"""One-verb forms of scene_object_edit, for tiny models."""

from pie_contracts import Verb

EDIT_VERBS: list[Verb] = []
