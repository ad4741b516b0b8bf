import pytest

from bridge.sandbox.events import ALEX, SAM
from tests.sandbox.drivers import Chat


def find(chat, name):
    return chat.call("GET", "spaces:findDirectMessage", name=name)


def test_a_direct_chat_is_found_while_its_person_has_the_app():
    chat = Chat()
    of_alex, of_sam = chat.events.direct_chat(ALEX), chat.events.direct_chat(SAM)
    assert find(chat, ALEX["name"]).status == 404
    chat.hear(chat.events.added(space=of_alex))
    chat.fake.install(of_sam, SAM)
    assert [find(chat, user["name"]).body for user in (ALEX, SAM)] == [of_alex, of_sam]
    chat.hear(chat.events.removed(space=of_alex))
    assert find(chat, ALEX["name"]).status == 404
    assert chat.fake.refusals == []


@pytest.mark.parametrize(("name", "status"), [("users/alex@example.com", 403), ("alex", 400), ("", 400)])
def test_an_app_finds_a_person_only_by_id(name, status):
    chat = Chat()
    assert (find(chat, name).status, chat.cause) == (status, "earned")
