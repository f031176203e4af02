"""What a project adds to the system prompt."""

from pydantic import Field

from pie_contracts.model import Arguments, Model


class GetPromptContext(Arguments):
    """`prompt_context`. The kernel calls it at the start of each turn, if a worker provides it."""

    skills: bool = Field(default=True, description="List the skills.")
    context_files: bool = Field(default=True, description="Include AGENTS.md.")


class PromptContext(Model):
    sections: list[str] = Field(description="They follow the host's own prompt, in this order.")
    problems: list[str] = Field(default_factory=list, description="Files that could not be read, each with its cause.")
