"""Pie's scene tools."""

from typing import Literal

from pydantic import Field

from pie_contracts import Arguments, Category, Model, Vector3
from pie_contracts.world.scene import Edited, Page, QueryScene
from pie_contracts.world.screenshot import Pixels, Screenshot, TakeScreenshot
from pie_gateway.unity.alias import alias
from pie_gateway.unity.components import component_type, types_on
from pie_gateway.unity.edits import UNTAGGED, EditObject, change, creation
from pie_gateway.unity.refs import Ref, Target, find_target, space_under
from pie_gateway.unity.space import mirror_position
from pie_sdk import Call


class QueryObjects(Arguments):
    """The arguments of `unity_scene_query`."""

    scope: Literal["scene_object", ""] = "scene_object"
    name: str | None = Field(default=None, description="The whole name, in any case. * stands for any text.")
    path: str | None = Field(default=None, description="Names joined by /, from the top of the scene.")
    type: str | None = Field(default=None, description="A component that it has, such as Camera or MeshRenderer.")
    limit: int = Field(default=20, ge=1, description="A page has at most 500.")
    cursor: str | None = Field(default=None, description="From the last page, to get the next.")


class QueryResult(Model):
    """One page of matches."""

    scope: str = "scene_object"
    summary: str
    results: list[Ref]
    total: int
    cursor: str | None


class InspectTarget(Arguments):
    """The arguments of `unity_scene_object_inspect`."""

    target: Target


class Xyz(Model):
    """A vector, as Unity serializes one."""

    x: float
    y: float
    z: float


class Inspection(Model):
    """One object, in Unity's terms."""

    summary: str
    target: Ref
    found: bool = True
    active_self: bool
    active_in_hierarchy: bool
    child_count: int
    component_types: list[str]
    position: Xyz
    rotation: Xyz
    scale: Xyz
    tag: str
    layer: int


class EditResult(Model):
    """The object that an edit made or changed."""

    action: str
    summary: str
    target: Ref
    created_refs: list[Ref]


class CaptureScreenshot(Arguments):
    """The arguments of `unity_screenshot`."""

    width: Pixels = 1280
    height: Pixels = 720
    camera_name: str | None = Field(default=None, description="By default, the first camera.")
    path: str | None = Field(default=None, description="A .png in the project.")
    include_ui: bool = Field(default=True, alias="includeUI")


class CapturedScreenshot(Model):
    """A screenshot's file, without the picture."""

    summary: str
    path: str
    width: int
    height: int
    camera_name: str
    warnings: list[str]


@alias(Category.SCENE_OPERATION, read_only=True)
async def unity_scene_query(args: QueryObjects, call: Call) -> QueryResult:
    """Find objects, as `scene_query` does, and give Pie's refs."""
    component = component_type(args.type).ours if args.type else None
    query = QueryScene(name=args.name, path=args.path, component=component, limit=args.limit, cursor=args.cursor)
    page = Page.model_validate(await call.call("scene_query", query))
    results = [Ref.of(item, page.world) for item in page.results]
    return QueryResult(summary=page.summary, results=results, total=page.total, cursor=page.cursor)


@alias(Category.SCENE_OPERATION, read_only=True)
async def unity_scene_object_inspect(args: InspectTarget, call: Call) -> Inspection:
    """Describe one object. Its position and rotation are in Unity's world space."""
    item = await find_target(call, args.target)
    space = await space_under(call, item.parent)
    return Inspection(
        summary=f'Inspected "{item.path}".',
        target=Ref.of(item, item.world),
        active_self=item.active,
        active_in_hierarchy=item.active_in_hierarchy,
        child_count=item.child_count,
        component_types=types_on(item),
        position=_xyz(mirror_position(item.world_position)),
        rotation=_xyz(space.world_rotation(item.rotation)),
        scale=_xyz(item.scale),
        tag=next(iter(item.tags), UNTAGGED),
        layer=item.layer,
    )


@alias(Category.SCENE_OPERATION)
async def unity_scene_object_edit(args: EditObject, call: Call) -> EditResult:
    """Create, change or destroy one object, with one `scene_object_edit`. Coordinates are Unity's."""
    item = None if args.action == "create_scene_object" else await find_target(call, args.target)
    edit = await change(args, item, call) if item else await creation(args, call)
    edited = Edited.model_validate(await call.call("scene_object_edit", edit))
    ref = Ref.of(item if item and not edited.objects else edited.objects[0], edited.world)
    # The scene's own summary would quote coordinates in its own space.
    summary = f'Applied {args.action} to "{ref.path}".' if item else f'Created "{ref.path}".'
    return EditResult(action=args.action, summary=summary, target=ref, created_refs=[] if item else [ref])


@alias(Category.SCENE_OPERATION)
async def unity_screenshot(args: CaptureScreenshot, call: Call) -> CapturedScreenshot:
    """Take a picture, as `scene_screenshot` does, and give its file's path."""
    wanted = TakeScreenshot(
        camera=args.camera_name or None, path=args.path or None, width=args.width, height=args.height
    )
    wanted.include_ui = args.include_ui
    taken = Screenshot.model_validate(await call.call("scene_screenshot", wanted))
    return CapturedScreenshot.model_validate(taken.wire() | {"cameraName": (taken.camera or "").rpartition("/")[2]})


def _xyz(vector: Vector3) -> Xyz:
    return Xyz(x=vector[0], y=vector[1], z=vector[2])
