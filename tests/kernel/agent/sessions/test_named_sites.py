import pytest

from pie_kernel.agent.sessions.named_sites import sites_in


@pytest.mark.parametrize(
    ("text", "sites"),
    [
        ("See https://WWW.Docs.test:8443/a?b, or (docs.unity3d.com/Manual).", {"docs.test", "docs.unity3d.com"}),
        ("[here](https://docs.rs) and www.itch.zone", {"docs.rs", "itch.zone"}),
        ("看看example.com的文档", {"example.com"}),
        ("Fix README.md, build.sh, System.IO and enemy.health in src/a.com", set()),
        ("Mail ada@mail.test", set()),
        ("https://good.test/?next=https://other.test and good.test/out/third.test", {"good.test"}),
    ],
)
def test_a_message_names_the_sites_that_a_person_would_read_in_it(text, sites):
    assert sites_in(text) == sites
