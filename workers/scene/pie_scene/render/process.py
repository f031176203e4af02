"""The process that draws."""

import os
import queue
import sys
import threading
import traceback

from pie_scene.render.orders import Answer, Order
from pie_scene.scene import Scene, SceneObject


def _listen(lines: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes however the worker dies, and this thread sees it even half way through a picture."""
    for line in sys.stdin.buffer:
        lines.put(line)
    os._exit(0)


def _answer(order: Order, objects: list[bytes]) -> Answer:
    try:
        from pie_scene.render.picture import take_picture  # Here, so that a library that will not load is an answer.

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
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[lines], daemon=True).start()
    while True:
        order = Order.model_validate_json(lines.get())
        answer = _answer(order, [lines.get() for _ in range(order.objects)])
        answers.write(answer.model_dump_json().encode() + b"\n")
        answers.flush()


if __name__ == "__main__":
    main()
