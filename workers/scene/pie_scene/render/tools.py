"""The screenshot capabilities."""

import base64
import contextlib
from collections.abc import AsyncIterator
from itertools import islice
from pathlib import Path

import trio

from pie_contracts import Category, ErrorCode, PieError, Risk
from pie_contracts.agent.messages import Image, Text
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.wording import counted, listing
from pie_contracts.workers.playtest import DrawnFilmstrip, Filmstrip
from pie_contracts.world.checks import Route
from pie_contracts.world.scene import InLevel, InWorld
from pie_contracts.world.screenshot import (
    CameraStart,
    KeepScreenshot,
    SavedScreenshot,
    SaveScreenshot,
    Screenshot,
    TakeScreenshot,
)
from pie_host_game.animation.stills import posed_objects, still_animators
from pie_host_game.cameras.in_level import as_play_begins
from pie_host_game.cameras.lens import main_camera
from pie_host_process.tasks import background
from pie_host_project.files.path_guard import confirm_write, resolve_inside
from pie_host_storage.atomic import writing
from pie_host_world.media import lost_media, media_users
from pie_host_world.names import path_of, resolve
from pie_host_world.scene import Scene, SceneObject
from pie_scene.assets.media import ProjectMedia
from pie_scene.check_tools import find_path
from pie_scene.render.protocol import Drawn, DrawnRoute, DrawRequest
from pie_scene.render.recent import RecentScreenshots
from pie_scene.render.renderer import DRAW_SECONDS, Renderer
from pie_scene.spatial_queries import query_shapes
from pie_scene.state import WorkerState
from pie_sdk import Call, tool

_MAX_LOST_MEDIA = 3
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


class ScreenshotTools:
    """Takes screenshots, and saves those of any provider of the scene."""

    _state: WorkerState
    _recent: RecentScreenshots
    _renderer: Renderer

    @contextlib.asynccontextmanager
    async def lifespan(self, state: WorkerState) -> AsyncIterator[None]:
        self._state, self._renderer = state, Renderer()
        self._recent = RecentScreenshots(state.context.state / "screenshots")
        async with background() as nursery:
            nursery.start_soon(self._renderer.run)
            yield

    # It records nothing itself. `journaled` has it sent again after a crash, unless it had begun to save.
    @tool(
        category=Category.SCENE_OPERATION,
        journaled=True,
        playtest_safe=True,
        timeout=DRAW_SECONDS + 30,
        normalizer="screenshot",
        rare_arguments=["level", "width", "height", "includeUI", "colliders", "names", "route"],
    )
    async def scene_screenshot(self, args: TakeScreenshot, call: Call) -> Screenshot:
        """See the scene, to check your work: through the first camera, unless `target` or `view` frames a view."""
        if args.path:
            self._destination(args.path)
        world = self._state.world(call)
        scene = await world.scene()
        camera, target = _camera(scene, args), resolve(scene, args.target) if args.target else None
        camera_path = path_of(scene, camera) if camera else None
        viewpoint = f'through "{camera_path}"' if camera else _framing(scene, target, args)
        request = DrawRequest(
            project=self._state.project,
            output=self._recent.new_path(),
            width=args.width,
            height=args.height,
            include_ui=args.include_ui,
            frame=world.frame,
            camera=camera.id if camera else None,
            target=target.id if target else None,
            view=args.view or "three-quarter",
            colliders=args.colliders,
            names=args.names,
        )
        verdict = await self._add_route(request, args.route, call) if args.route else []
        followed = await self._as_play_begins(call, camera)
        objects, faults = list((scene.objects | followed).values()), list[str]()
        if call.stamp.world == AUTHORED and (stills := still_animators(scene)):
            objects, faults = await trio.to_thread.run_sync(posed_objects, objects, stills, self._state.geometry)
        drawn = await self._renderer.draw(request, objects)
        drawn.warnings += faults
        drawn.warnings += await trio.to_thread.run_sync(self._lost_media, objects, call)
        path = (await _saved(request.output, args.path, call)).path
        summary = f"A {args.width}x{args.height} picture {viewpoint}, with {_contents(drawn)}."
        caption = " ".join(
            [summary, *verdict, *drawn.warnings, *([f"It is saved as {args.path}."] if args.path else [])]
        )
        return world.with_notices(
            Screenshot(
                summary=summary,
                content=[Text(text=caption), Image(data=drawn.image, mime_type="image/png")],
                path=path,
                width=args.width,
                height=args.height,
                camera=camera_path,
                warnings=drawn.warnings,
            )
        )

    @tool(kind="rpc", read_only=True, timeout=DRAW_SECONDS + 30)
    async def scene_world_filmstrip(self, args: InWorld, call: Call) -> DrawnFilmstrip:
        """Draw the earlier frames that a playtest which has failed has kept, as one picture."""
        from pie_scene.render.filmstrip import filmstrip_of  # Pillow would slow a restart.

        if not (stills := await self._state.copy(call.stamp.world).stills()):
            raise PieError(ErrorCode.NOT_FOUND, f'No playtest has failed in "{call.stamp.world}", or not late enough.')
        path, tiles = self._recent.new_path(), []
        for frame, scene in stills:
            camera = _camera(scene, TakeScreenshot())
            request = DrawRequest(
                project=self._state.project,
                output=path,
                width=400,
                height=225,
                include_ui=True,
                frame=frame,
                camera=camera.id if camera else None,
                target=None,
                view="three-quarter",
            )
            tiles.append((frame, base64.b64decode((await self._renderer.draw(request, scene.objects.values())).image)))
        png = await trio.to_thread.run_sync(filmstrip_of, tiles)
        with writing(path):
            path.write_bytes(png)
        return DrawnFilmstrip(
            filmstrip=Filmstrip(frames=[frame for frame, _ in tiles], path=str(path)),
            image=Image(data=base64.b64encode(png).decode(), mime_type="image/png"),
        )

    @tool(category=Category.ASSET_OPERATION, journaled=True, primary=False, alias=True)
    async def scene_screenshot_keep(self, args: KeepScreenshot, call: Call) -> SavedScreenshot:
        """Give a file to a picture that an engine has drawn. Its `scene_screenshot` calls this."""
        if not args.data.startswith(_PNG_SIGNATURE):
            raise PieError(ErrorCode.INVALID_ARGUMENTS, "data: this is not a PNG.")
        return await _saved(await trio.to_thread.run_sync(self._recent.add, args.data), args.path, call)

    # A call of its own, so that only a saved screenshot counts as a change, and does so whichever world it shows.
    @tool(category=Category.ASSET_OPERATION, risk=Risk.MEDIUM, journaled=True, undoable=True, primary=False, alias=True)
    async def scene_screenshot_save(self, args: SaveScreenshot, call: Call) -> SavedScreenshot:
        """Copy a recent screenshot into the project. `scene_screenshot` calls this when it is given a `path`."""
        path = self._destination(args.path)
        picture = await trio.to_thread.run_sync(self._recent.read, args.name)
        await confirm_write(self._state.project, args.path, call)
        saved = SavedScreenshot(path=str(path))
        await self._state.write_file(call, path, args.path, picture, saved)
        return saved

    @tool(kind="rpc", read_only=True, summed=True)
    async def scene_camera_start(self, args: InLevel, call: Call) -> CameraStart:
        """Where a level's first camera will be as play begins, if it follows an object."""
        camera = main_camera(await self._state.world(call).scene())
        placed = camera and (await self._as_play_begins(call, camera)).get(camera.id)
        return (
            CameraStart(id=placed.id, position=placed.position, rotation=placed.rotation) if placed else CameraStart()
        )

    async def _add_route(self, request: DrawRequest, route: Route, call: Call) -> list[str]:
        found, track, goal = await find_path(self._state, route, call)
        request.route = DrawnRoute(track=track, goal=goal, blocked_at=track[-1] if found.blockers else None)
        return [found.summary]

    async def _as_play_begins(self, call: Call, camera: SceneObject | None) -> dict[str, SceneObject]:
        """A game has placed its cameras itself."""
        if not (
            call.stamp.world == AUTHORED and camera and camera.components.camera and camera.components.camera.follow
        ):
            return {}
        return await query_shapes(self._state.world(call), as_play_begins, camera.id, self._state.geometry)

    def _lost_media(self, objects: list[SceneObject], call: Call) -> list[str]:
        media = ProjectMedia(self._state.project, call.stamp, {use.path for use in media_users(objects)})
        return [failure.message for failure in islice(lost_media(objects, media.check), _MAX_LOST_MEDIA)]

    def _destination(self, given: str) -> Path:
        path = resolve_inside(self._state.project, given)
        if path.suffix.lower() != ".png":
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f'path: "{given[:200]}" must end in .png.')
        return path


async def _saved(recent: Path, wanted: str | None, call: Call) -> SavedScreenshot:
    if not wanted:
        return SavedScreenshot(path=str(recent))
    saved = await call.call("scene_screenshot_save", SaveScreenshot(name=recent.name, path=wanted))
    return SavedScreenshot.model_validate(saved)


def _camera(scene: Scene, args: TakeScreenshot) -> SceneObject | None:
    """One that is asked for by name works even when it is switched off."""
    if args.target or args.view or (args.route and not args.camera):
        return None
    if args.camera:
        if not (item := resolve(scene, args.camera)).components.camera:
            advice = "To look at it, give it as `target`."
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f'camera: "{item.name}" has no camera component. {advice}')
        return item
    return main_camera(scene)


def _framing(scene: Scene, target: SceneObject | None, args: TakeScreenshot) -> str:
    subject = f'"{path_of(scene, target)}"' if target else "the route" if args.route else "the whole scene"
    match args.view:
        case None | "three-quarter":
            return f"of {subject} from the front right and above"
        case "top":
            return f"of {subject} from the top (+X is right, -Z is up)"
        case str(side):
            return f"of {subject} from the {side}"
        case direction:
            return f"of {subject} from the direction ({', '.join(f'{part:g}' for part in direction)})"


def _contents(drawn: Drawn) -> str:
    if not drawn.in_view:
        return "nothing in view"
    others = drawn.in_view - len(drawn.largest)
    names = [f'"{name}"' for name in drawn.largest]
    return f"{listing([*names, counted(others, 'other object')] if others else names)} in view"
