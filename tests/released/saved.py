"""A release's folder: `project/`, `home/`, and in `expected.json` the calls to make and what they must give.

A step has `why`, `call`, `arguments`, maybe a `token` and an idempotency `key`, and the `reply`. It may also have
`files` that the project must then hold (null for none), and `modelReads`, texts that the model's request must have.
Later releases must be able to read every older folder, so this form only grows.
"""

import json
import time
from pathlib import Path

from pie_host_project.home import instance_id

FOLDER = Path(__file__).resolve().parent
AND_MORE = "@AND MORE@"
"""At the end of an expected list: other items may follow."""
TODAY = "@TODAY@"
DAY_SECONDS = 86_400


def places(project, home, model):
    """What differs between machines, and the text that stands for it."""
    folders = {"@PROJECT@": str(project), "@HOME@": str(home), "@CHECKOUT@": str(FOLDER.parents[1])}
    return folders | {"@ID@": instance_id(project), "@MODEL@": model.base_url}


def unpack(release, project, home, model):
    """Put a release's files in place, as if they had been made there today. Returns its `expected.json`."""
    here = places(project, home, model)

    def localised(text):
        for mark, value in here.items():
            text = text.replace(mark, value)
        return text

    for source, target in (release / "project", project), (release / "home", home):
        for path in filter(Path.is_file, source.rglob("*")):
            data = path.read_bytes()
            if target == home:
                data = _dated(localised(data.decode("latin-1"))).encode("latin-1")
            copy = target / localised(path.relative_to(source).as_posix())
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
    return json.loads(localised((release / "expected.json").read_text("utf-8")))


def _dated(text):
    """Spending counts for one day. It is given for tomorrow too, in case midnight comes during the test."""
    today = int(time.time()) // DAY_SECONDS
    return "".join(text.replace(TODAY, str(day)) for day in (today, today + 1)) if TODAY in text else text


async def perform(http, step):
    headers = {"Idempotency-Key": step["key"]} if "key" in step else {}
    headers |= {"Authorization": f"Bearer {step['token']}"} if "token" in step else {}
    return (await http.post(f"/rpc/{step['call']}", json=step["arguments"], headers=headers)).json()


def texts_of(project, names):
    return {name: (project / name).read_bytes().decode() if (project / name).exists() else None for name in names}


def as_expected(found, expected):
    """`found`, without the fields that a later release has added."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: as_expected(found[key], expected[key]) for key in expected if key in found}
    if isinstance(found, list) and isinstance(expected, list):
        if expected[-1:] == [AND_MORE]:
            return [*as_expected(found[: len(expected) - 1], expected[:-1]), AND_MORE]
        return [*map(as_expected, found, expected), *found[len(expected) :]]
    return found
