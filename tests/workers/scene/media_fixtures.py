"""The least of an image and of a sound."""

import wave

from PIL import Image


def write_image(project, name, color="red"):
    (project / name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (8, 8), color).save(project / name)
    return name


def write_sound(project, name, samples=800):
    (project / name).parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(project / name), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(2 * samples))
    return name
