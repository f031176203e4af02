"""The tools that make a sound or an image. What does the work loads when it is first used, as numpy does."""

import base64
import contextlib
from collections.abc import AsyncIterator
from pathlib import PurePosixPath

import trio

from pie_contracts import Category, ErrorCode, Model, PieError, Risk
from pie_contracts.agent.messages import Image, Text
from pie_contracts.world.makers import MadeSound, MadeTexture, MakeSound, MakeTexture
from pie_contracts.world.media import MEDIA_FOLDERS, MediaKind
from pie_host_project.files.path_guard import confirm_write
from pie_scene.assets.media import ProjectMedia
from pie_scene.state import WorkerState
from pie_sdk import Call, tool

_SUFFIXES: dict[MediaKind, str] = {"sound": ".wav", "image": ".png"}


class MakerTools:
    """They write files and touch no level, so no engine claims them."""

    _state: WorkerState

    @contextlib.asynccontextmanager
    async def lifespan(self, state: WorkerState) -> AsyncIterator[None]:
        self._state = state
        yield

    @tool(category=Category.ASSET_OPERATION, risk=Risk.MEDIUM, journaled=True, undoable=True, primary=False)
    async def scene_sound_make(self, args: MakeSound, call: Call) -> MadeSound:
        """Create or generate a sound effect (sfx), an ambient loop or background music, as a WAV audio file.

        Give a `preset`, a `mood` for a song or your own `notes`. It goes in pie/sounds, and replaces
        an earlier one of that name.
        """
        from pie_scene.makers.sounds import make_sound

        path = _path("sound", args, args.preset or args.mood or "tune")
        sound = await trio.to_thread.run_sync(make_sound, args, abandon_on_cancel=True)
        how = f'Give an object components.audio {{"path": "{path}"}}' if sound.loops else f'Use api.playSound("{path}")'
        summary = f"Made {path}: {sound.seconds:g} s{', a seamless loop' * sound.loops}. {how} to play it."
        result = MadeSound(summary=summary, path=path, seconds=sound.seconds, loops=sound.loops)
        await self._write(call, path, sound.wav, result)
        return result

    @tool(category=Category.ASSET_OPERATION, risk=Risk.MEDIUM, journaled=True, undoable=True, primary=False)
    async def scene_texture_make(self, args: MakeTexture, call: Call) -> MadeTexture:
        """Create or generate a tiling texture, or a pixel-art icon or sprite, as a PNG image, and see it.

        Give a `pattern`, or `rows` with a `palette`. It goes in pie/textures, and replaces an earlier one of that name.
        """
        from pie_scene.makers.images import make_image

        path = _path("image", args, args.pattern or "icon")
        image = await trio.to_thread.run_sync(make_image, args, abandon_on_cancel=True)
        use = "material.texture" if args.pattern else "image.path or material.texture"
        summary = f"Made {path}, {image.width}x{image.height}. Give that path as {use}."
        caption = summary + " The picture shows it tiled 2 by 2." * bool(args.pattern)  # A script gets no picture.
        picture = Image(data=base64.b64encode(image.preview).decode(), mime_type="image/png")
        result = MadeTexture(
            summary=summary, content=[Text(text=caption), picture], path=path, width=image.width, height=image.height
        )
        await self._write(call, path, image.png, result)
        return result

    async def _write(self, call: Call, path: str, data: bytes, result: Model) -> None:
        real = ProjectMedia(self._state.project, call.stamp).allowed(path)
        await confirm_write(self._state.project, path, call)
        await self._state.write_file(call, real, path, data, result)


def _path(kind: MediaKind, args: MakeSound | MakeTexture, usual_name: str) -> str:
    suffix = _SUFFIXES[kind]
    if args.path and PurePosixPath(args.path).suffix.lower() != suffix:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f'path: "{args.path}" must end in {suffix}.')
    return args.path or f"{MEDIA_FOLDERS[kind]}/{args.name or usual_name}{suffix}"
