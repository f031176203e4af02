"""What the model reads. The examples never change, and each request only adds to the end, so the rest is cached."""

import json
import re

from pie_contracts.agent.messages import AssistantMessage, Message, Text, UserMessage
from pie_contracts.workers.llm import Complete
from pie_llm.compact_mode.history import ActionPlan, ChatExchange

INSTRUCTIONS = (
    "Turn each request about a 3D level into JSON actions, one for each thing that is asked. Call objects what the "
    "user calls them, even if they are not listed."
)
_EXAMPLES = {
    "Objects: Well\nPut the cube on top of the well": '{"move":"cube","on":"Well"}',
    "Add a green ball at 2, 0, -1": '{"create":"sphere","color":"green","at":[2,0,-1]}',
    "Objects: Goat\nThe gaot should stand at 4 0 1": '{"move":"Goat","to":[4,0,1]}',
    "lower it 3 m and bring it 1 to the left": '{"move":"it","down":3,"left":1}',
    "Get rid of the barrels": '{"delete":"all barrels"}',
    "I need 4 cylinders named Post, and a lamp over the hut": (
        '{"create":"cylinder","count":4,"name":"Post"},{"create":"light","above":"Hut"}'
    ),
    "shift barrel 2 by -4 along z": '{"move":"Barrel 2","dz":-4}',
    "Copy the goat, next to the well": '{"duplicate":"Goat","beside":"Well"}',
    "Turn the hut 45° and paint it red": '{"rotate":"Hut","degrees":45},{"color":"it","to":"red"}',
    "halve the blue one": '{"scale":"blue one","times":0.5}',
    "The hut should be 5 metres tall": '{"scale":"Hut","along":"height"}',
    "Make the goat walk back and forth": '{"cannot":"behaviour"}',
    "I don't want the wagon here": '{"delete":"wagon"}',
    "Make the well match the hut's colour": '{"color":"Well","like":"Hut"}',
    "Call the biggest barrel Keg": '{"rename":"biggest barrel","to":"Keg"}',
    "make all but the hut invisible": '{"hide":"all except Hut"}',
    "unhide them": '{"show":"them"}',
    "Make Torch a child of Hut": '{"attach":"Torch","to":"Hut"}',
    "take the torch out of the hut": '{"detach":"Torch"}',
    "Mark the goat as prey": '{"tag":"Goat","as":"prey"}',
    "Let the goat fall, at 30 kg": '{"set":"Goat","physics":true,"mass":30}',
    "torch brightness 4": '{"set":"Torch","intensity":4}',
    "turn the well into a capsule": '{"set":"Well","shape":"capsule"}',
    "Swap the well and the hut": '{"swap":"Well","with":"Hut"}',
    "oops, take that back": '{"undo":1}',
    "Tools: ring_bell(times: integer) Ring the bell.\nring it twice": '{"ring_bell":{"times":2}}',
    "How many blue barrels do we have?": '{"count":"blue barrels"}',
    "Where is the goat?": '{"get":"position","of":"Goat"}',
    "What's closest to the well?": '{"find":"nearest to Well"}',
    "What is on the hut?": '{"find":"things on Hut"}',
    "Is the hut or the well taller?": '{"compare":"Hut","with":"Well","which":"taller"}',
    "Design a village for me": '{"cannot":"design"}',
    "Don't touch the well": '{"nothing":true}',
}


def from_user(text: str) -> UserMessage:
    return UserMessage(content=[Text(text=text)])


def as_messages(examples: dict[str, str]) -> list[Message]:
    """A model follows examples far better as turns of the conversation than as lines of its instructions."""
    pairs = ((from_user(asked), AssistantMessage(content=[Text(text=said)])) for asked, said in examples.items())
    return [message for pair in pairs for message in pair]


_OPENING = as_messages({request: f"[{actions}]" for request, actions in _EXAMPLES.items()})
FIXED_MESSAGES = len(_OPENING)
_KEPT_EXCHANGES = 2
_DROPPED_AT_ONCE = 6
_MAX_EARLIER_CHARACTERS = 300


def question(earlier: list[ChatExchange], now: ActionPlan) -> Complete:
    """Old exchanges go several at a time, since dropping one makes the model read all the later ones again."""
    plans = [each.plan for each in earlier if each.plan]
    start = max(len(plans) - _KEPT_EXCHANGES, 0) // _DROPPED_AT_ONCE * _DROPPED_AT_ONCE
    messages, shown = [*_OPENING], set[tuple[str, str]]()
    for plan in [*plans[start:], now]:
        lines = []
        for heading, entries in plan.listed.items():
            if new := [entry for entry in entries if (heading, entry) not in shown or heading == "Selected"]:
                lines.append(f"{heading}: {(' ' if heading == 'Tools' else ', ').join(new)}")
                shown |= {(heading, entry) for entry in new}
        lines.append(plan.english if plan is now else plan.english[:_MAX_EARLIER_CHARACTERS])
        messages.append(from_user("\n".join(lines)))
        if plan is not now:
            answer = json.dumps(plan.actions or [{"nothing": True}], ensure_ascii=False, separators=(",", ":"))
            messages.append(AssistantMessage(content=[Text(text=answer)]))
    return Complete(system=INSTRUCTIONS, messages=messages)


def folded(names: list[str]) -> list[str]:
    """Each name once, and "Coin 1-40" for a numbered run."""
    runs: dict[str, list[int]] = {}
    for name in names:
        match = re.fullmatch(r"(.*\D)(\d{1,9})", name)
        runs.setdefault(match[1] if match else name, []).extend([int(match[2])] if match else [])
    folds = []
    for start, numbers in runs.items():
        if len(each := sorted({*numbers})) > 1 and (len(each) > 3 or each[-1] - each[0] < len(each)):
            folds.append(f"{start}{each[0]}-{each[-1]}")
        else:
            folds += [f"{start}{number}" for number in each] or [start]
    return folds
