"""A session's to-do list."""

from typing import Literal, Self

from pydantic import Field, model_validator

from pie_contracts.model import HIDE_DOCSTRING, Arguments, Model


class NewTodo(Arguments):
    """A step as a model writes it."""

    model_config = HIDE_DOCSTRING
    title: str = Field(pattern=r"\S", max_length=200)
    description: str | None = Field(default=None, max_length=2000)


class ManageTodos(Arguments):
    """The arguments of `manage_todo_list`."""

    action: Literal["create", "read", "complete_current", "clear"]
    items: list[NewTodo] = Field(default_factory=list, max_length=100, description="For `create`: the steps, in order.")
    reason: str | None = Field(default=None, description="Why, for the user to read.")

    @model_validator(mode="after")
    def _items_go_with_create(self) -> Self:
        if bool(self.items) != (self.action == "create"):
            raise ValueError("`create` needs at least one of `items`, and no other action takes any")
        return self


class Todo(Model):
    """A step of a to-do list, with its status."""

    id: int
    title: str
    description: str | None = None
    status: Literal["not-started", "in-progress", "completed"]


class TodoList(Model):
    """The result of `manage_todo_list` and `todo_list`, and the data of a `todo_changed` event."""

    items: list[Todo]
    summary: str
