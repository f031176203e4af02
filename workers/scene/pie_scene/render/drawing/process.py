"""The process that draws."""

import os
import traceback

from pie_host_process import system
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
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints goes to the log.
    lines = system.follow_orders()
    for line in lines:
        order = Order.model_validate_json(line)
        answer = _answer(order, [next(lines) for _ in range(order.objects)])
        answers.write(answer.model_dump_json().encode() + b"\n")
        answers.flush()


if __name__ == "__main__":
    main()
