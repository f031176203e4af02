from pie_sdk.runner.inbox import Inbox


def test_text_that_is_still_waiting_is_joined_and_keeps_its_place():
    inbox, heard = Inbox(), []
    inbox.put_text("a", "Hel", heard.append)
    inbox.put_text("b", "Other", heard.append)
    inbox.put_text("a", "lo", heard.append)
    inbox.put(lambda: heard.append("end"))
    inbox.deliver(60)
    inbox.put_text("a", "!", heard.append)
    inbox.deliver(60)
    assert heard == ["Hello", "Other", "end", "!"]


def test_a_spent_budget_leaves_the_rest_for_the_next_poll():
    inbox, heard = Inbox(), []
    inbox.put(lambda: heard.append(1))
    inbox.put(lambda: heard.append(2))
    inbox.deliver(0)
    assert heard == [1]
    inbox.deliver(0)
    assert heard == [1, 2]
