"""Each kind of break is caught, and each kind of addition passes."""

import enum
from typing import Literal

import pytest
from pydantic import Field, TypeAdapter, create_model

from pie_contracts import Arguments, Model
from surface import documents, pin
from surface.python import describe
from surface.schemas import gives, schema_of_output, takes
from surface.sources import csharp_names, typescript_names


def arguments(**fields):
    return takes("f", create_model("F", __base__=Arguments, **fields).model_json_schema())


def result(**fields):
    return gives("f", schema_of_output(TypeAdapter(create_model("F", __base__=Model, **fields))))


def nested(**fields):
    return list[create_model("Inner", __base__=Arguments, **fields)]


def function(declared):
    return describe("f", declared)


def members(**values):
    return describe("f", enum.StrEnum("F", values))


def methods(**declared):
    return describe("f", type("F", (), declared))


def command(*options, **settings):
    import click

    from surface.doors import command

    return command("f", click.Command("f", params=[click.Option(options, **settings)]))


def names(found):
    return {name: set() for name in found}


def typescript(*lines):
    return names(typescript_names("\n".join(["export interface F {", *(f"  {line}" for line in lines), "}"])))


def csharp(*lines):
    body = (f"        {line}" for line in lines)
    return names(csharp_names("\n".join(["    public sealed class F", "    {", *body, "    }"])))


async def waits(a): ...


def limited(kind, **limits):
    return arguments(a=(kind, Field(**limits)))


# What was pinned, what there is now, and the break. None is an addition.
CHANGES = [
    lambda: (arguments(a=int), arguments(), "f a is gone"),
    lambda: (arguments(), arguments(a=int), "f a is new, and required"),
    lambda: (arguments(), arguments(a=(int, 1)), None),
    lambda: (arguments(), arguments(a=(nested(b=int), None)), None),
    lambda: (arguments(a=nested()), arguments(a=nested(b=int)), "f a [] b is new, and required"),
    lambda: (arguments(a=(int, 1)), arguments(a=int), "f a now demands `required`"),
    lambda: (arguments(a=int), arguments(a=(int, 1)), None),
    lambda: (arguments(a=float), arguments(a=int), "f a has lost `number`"),
    lambda: (arguments(a=int), arguments(a=float), None),
    lambda: (arguments(a=int | None), arguments(a=int), "f a has lost `null`"),
    lambda: (arguments(a=str), arguments(a=str | create_model("Form", __base__=Arguments, b=int)), None),
    lambda: (arguments(a=str), arguments(a=Literal["x"]), "f a has lost `string`"),
    lambda: (arguments(a=Literal["x", "y"]), arguments(a=Literal["x"]), 'f a has lost `is="y"`'),
    lambda: (arguments(a=Literal["x"]), arguments(a=Literal["x", "y"]), None),
    lambda: (arguments(a=Literal["x"]), arguments(a=str), None),
    lambda: (arguments(a=(bool, False)), arguments(a=(bool, True)), "f a has lost `default=false`"),
    lambda: (limited(int, le=9), limited(int, le=8), "f a now demands `maximum=8`"),
    lambda: (limited(int, le=9), limited(int, le=10), None),
    lambda: (limited(int, ge=0), limited(int, ge=1), "f a now demands `minimum=1`"),
    lambda: (limited(int, ge=0), limited(int), None),
    lambda: (limited(str), limited(str, max_length=9), "f a now demands `maxLength=9`"),
    lambda: (limited(str, pattern="a"), limited(str, pattern="b"), 'f a now demands `pattern="b"`'),
    lambda: (result(a=int), result(), "f a is gone"),
    lambda: (result(), result(a=int), None),
    lambda: (result(a=int), result(a=str), "f a has lost `as integer`"),
    lambda: (result(a=int), result(a=int | None), "f a has lost `always`"),
    lambda: (function(lambda a: 0), function(lambda b=0: 0), "f a is gone"),
    lambda: (function(lambda a: 0), function(lambda a, b: 0), "f b is new, and required"),
    lambda: (function(lambda a: 0), function(lambda a, b=0: 0), None),
    lambda: (function(lambda a=0: 0), function(lambda b=0, a=0: 0), "f a has lost `position 1`"),
    lambda: (function(lambda a: 0), function(lambda a, /: 0), "f a has lost `by name`"),
    lambda: (function(lambda a: 0), function(waits), "f has lost `def`"),
    lambda: (methods(a=lambda self, b: 0), methods(), "f a is gone"),
    lambda: (methods(_a=lambda self: 0), methods(b=lambda self, c: 0), None),
    lambda: (members(A="a", B="b"), members(A="a"), "f B is gone"),
    lambda: (members(A="a"), members(A="b"), 'f A has lost `value="a"`'),
    lambda: (command("--all", "-a"), command("--all"), "f -a is gone"),
    lambda: (command("--all", is_flag=True), command("--all"), "f --all has lost `flag`"),
    lambda: (command("--all"), command("--all", required=True), "f --all now demands `required`"),
    lambda: (typescript("a(b: number): void;"), typescript("b?: number;"), "F a is gone"),
    lambda: (typescript("a(", "  b: number,", "): void;"), typescript("a(c: number): void;", "d: 1;"), None),
    lambda: (csharp("public Task<Json> A(int b)"), csharp("internal Task<Json> A(int b)"), "F A is gone"),
    lambda: (csharp("public event Action<int, int> A, B;"), csharp("public event Action A;"), "F B is gone"),
    lambda: ({"error A": set()}, {"error B": set()}, "error A is gone"),
]


@pytest.mark.parametrize("change", CHANGES)
def test_a_break_is_named_and_an_addition_only_asks_to_be_pinned(change, tmp_path):
    before, now, expected = change()
    pin.write(before, tmp_path / "pinned.txt")
    pinned = pin.read(tmp_path / "pinned.txt")
    assert pin.differences(pinned, before) == []
    assert list(map(str, pin.breaks(pinned, now))) == ([expected] if expected else [])
    assert expected or pin.differences(pinned, now)


SURFACE = {
    "capability dig": set(),
    "capability dig takes": {"object"},
    "capability dig takes holeDepth": {"number"},
    "capability dig takes spade": {"required", "string"},
    "capability dig takes trace": {"boolean"},
    "capability dig takes trace holeDepth": {"number"},
}


def test_only_what_the_docs_show_is_pinned_with_what_it_requires():
    assert SURFACE.keys() - documents.shown(SURFACE, "dig(hole_depth=2)").keys() == {
        "capability dig takes trace",
        "capability dig takes trace holeDepth",
    }


def test_a_name_that_the_docs_drop_stays_pinned():
    assert pin.renewed(SURFACE, SURFACE, documents.shown(SURFACE, "")) == SURFACE


@pytest.mark.parametrize(
    ("steps", "passes"),
    [
        ("| Give `dig` a `holeDepth` | Give it `depth` |", True),
        ("| Give `fill` a `holeDepth` | Give it `depth` |", False),
        ("| Call `dig` | Stop |\n| Give `fill` a `holeDepth` | Give it `depth` |", False),
        ("| Give dig a holeDepth | Give it `depth` |", False),
        ("\n## Upgrading from 0.0\n| Give `dig` a `holeDepth` | Give it `depth` |", False),
    ],
)
def test_a_break_passes_only_with_its_own_step_in_the_latest_section_of_the_changelog(steps, passes):
    broken = [pin.Break("capability dig takes holeDepth", "is gone")]
    changelog = f"# Changelog\n\n## Upgrading from 0.1\n{steps}"
    assert documents.without_a_step(broken, changelog) == ([] if passes else broken)
