"""The process that draws."""

import traceback

from pie_host_process import parent_pipe
from pie_host_process.frames import ReplyPipe, read_frames
from pie_host_world.scene import Scene, SceneObject
from pie_scene.render.protocol import Answer, Order


def _answer(order: Order, objects: list[bytes]) -> Answer:
    try:
        from pie_scene.render.drawing.picture import (
            take_picture,  # Here, so that a library that will not load is an answer.
        )

        return Answer(drawn=take_picture(order, Scene(map(SceneObject.model_validate_json, objects))))
    except ImportError as error:
        advice = "On Linux, Panda3D needs the system's libX11 (the package libx11-6), though no display."
        return Answer(failure=f"The renderer cannot be loaded: {error}. {advice}")
    except MemoryError:
        return Answer(failure="There was not enough memory. Ask for a smaller picture, or frame a `target`.")
    except Exception as error:
        traceback.print_exc()
        return Answer(failure=f"{type(error).__name__}: {error}")


def main() -> None:
    replies = ReplyPipe()
    for order, objects in parent_pipe.follow_stdin(read_frames):
        replies.send(_answer(Order.model_validate_json(order), objects.splitlines()).model_dump_json().encode())


if __name__ == "__main__":
    main()
