"""Putting a new character in a scene."""

from dataclasses import replace

from pie_contracts.world.characters import MakeCharacter
from pie_contracts.world.components import Animator
from pie_contracts.world.scene import Imported
from pie_host_world.gltf.importing import LoadedModel, place_model
from pie_host_world.names import resolve
from pie_host_world.quick_copies import copy_of
from pie_host_world.scene import ObjectChanges, Scene
from pie_scene.assets.character.body import HEIGHT


def height_for(scene: Scene, args: MakeCharacter) -> float:
    """It raises for a parent that is not there."""
    controller = resolve(scene, args.parent).components.character_controller if args.parent else None
    return args.height or (controller.height if controller else HEIGHT)


def place_character(args: MakeCharacter, model: LoadedModel, scene: Scene, _changes: ObjectChanges) -> Imported:
    parent, (root, *nodes) = resolve(scene, args.parent) if args.parent else None, model.objects
    controller = parent and parent.components.character_controller
    root = root.but(parent=parent and parent.id, position=args.position)
    root = root.with_components(animator=Animator(auto=True, turn=True, fade=0.15))
    made = place_model(scene, replace(model, objects=[root, *nodes]), args.name)
    name = made.objects[0].name
    made.objects, made.truncated = made.objects[:1], None
    made.summary = (
        f'Made "{name}", which faces +Z and has its origin at its middle. In play it '
        f"idles, walks, runs, jumps and turns by itself as it or its parent moves. "
        f"A mod's handle.play can add: {', '.join(model.clips)}. "
        f'To give it something to hold or wear, parent that to its "HandR", "HandL" or "Head". '
        f"Model a sword or a staff upright, along +Y, with its grip at the hand's origin, and do not rotate it: "
        f"the hand carries it upright, and points it forwards in an attack."
    )
    if parent and controller and (mesh := parent.components.mesh) and mesh.enabled:
        scene.put({parent.id: parent.with_components(mesh=copy_of(mesh, enabled=False))})
        made.summary += f' The mesh of "{parent.name}" would hide it, and is now disabled.'
    return made
