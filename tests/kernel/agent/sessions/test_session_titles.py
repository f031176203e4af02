import json

from pie_kernel.agent.sessions.listing import listing


def line(**entry):
    return json.dumps({"type": "session_info", "id": "a", "parentId": None} | entry) + "\n"


def test_a_title_follows_its_file_though_only_what_is_new_is_read(tmp_path):
    path = tmp_path / "session.jsonl"

    def title_with(text):
        path.write_text(text)
        return listing([path], None, (), 1).sessions[0].title

    said = line(type="message", message={"role": "user", "content": [{"type": "text", "text": "Hello"}]})
    filler = line(type="custom", data="x" * 200)
    assert title_with(said + filler) == "Hello"
    assert title_with(said.replace("Hello", "Never") + filler) == "Hello"
    assert title_with(said + filler + line(name="Harbour")[:30]) == "Hello"
    assert title_with(said + filler + line(name="Harbour")) == "Harbour"
    assert title_with(said + filler + line(name="Edited by hand")) == "Edited by hand"
    assert title_with(said) == "Hello"
