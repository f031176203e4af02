"""A session as a web page. That it holds no secret is in end_to_end/secrets."""

import pytest

from rig import refused, tidy_host


async def run_command(host, command, output):
    await host.call("chat_note_command", {"message": {"command": command, "output": output}})


async def test_a_session_with_no_messages_is_not_exported():
    async with tidy_host(workers=[]) as host:
        await refused(host.call("session_export"), "NOT_FOUND")


@pytest.mark.heavy
async def test_a_session_of_several_pages_is_exported_whole_and_without_a_secret_that_a_later_page_shows():
    secret, filler = "made4up7value9z8q", "a few words\n" * 400_000
    async with tidy_host(workers=[]) as host:
        await run_command(host, "first", f"{filler}{secret}")
        await run_command(host, "second", filler)
        await run_command(host, "third", f"API_KEY={secret}")
        first = await host.call("session_read_redacted")
        page = (await host.call("session_export"))["html"]
    assert (len(first["messages"]), first["total"]) == (1, 3)
    assert [page.count(f"$ {command}<") for command in ("first", "second", "third")] == [1, 1, 1]
    assert secret not in page
