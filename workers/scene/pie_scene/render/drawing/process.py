"""The process that draws."""

import traceback

from pie_host_process import parent_pipe
from pie_host_process.pipe_messages import ReplyPipe, read_frames
from pie_host_world.transfer import no_collection, unpack_scene
from pie_scene.render.protocol import DrawReply, DrawRequest


def _draw(request: DrawRequest, scene: bytes) -> DrawReply:
    try:
        # Imported here, so that a library that will not load is reported in the reply.
        from pie_scene.render.drawing.picture import take_picture

        with no_collection():
            return DrawReply(drawn=take_picture(request, unpack_scene(scene)))
    except ImportError as error:
        advice = "On Linux, Panda3D needs the system's libX11 (the package libx11-6), though no display."
        return DrawReply(failure=f"The renderer cannot be loaded: {error}. {advice}")
    except MemoryError:
        return DrawReply(failure="There was not enough memory. Ask for a smaller picture, or frame a `target`.")
    except Exception as error:
        traceback.print_exc()
        return DrawReply(failure=f"{type(error).__name__}: {error}")


def main() -> None:
    replies = ReplyPipe()
    for request, scene in parent_pipe.follow_stdin(read_frames):
        replies.send(_draw(DrawRequest.model_validate_json(request), scene).model_dump_json().encode())


if __name__ == "__main__":
    main()
