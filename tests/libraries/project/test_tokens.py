import pytest

from pie_contracts import PieError
from pie_host_project.roles.tokens import Bearer, make_token, read_token
from pie_host_project.settings import host_settings

OWNERS = "0123456789abcdef" * 4


@pytest.mark.parametrize("user", ["a", "ab", "abc", "ada.lovelace@example.com", "玩家: 1"])
def test_a_token_says_whose_it_is_and_fits_in_a_header_or_a_url(user):
    token = make_token(OWNERS, Bearer(role="player", user=user))
    assert read_token(OWNERS, token).stamp.principal == f"player:{user}"
    assert token.isascii() and token.replace(".", "").replace("-", "").replace("_", "").isalnum()
    assert read_token(OWNERS, OWNERS).stamp.principal == "owner"


def test_a_token_that_was_changed_or_is_another_hosts_or_has_expired_is_refused():
    ada, bob = (make_token(OWNERS, Bearer(role="player", user=user)).split(".") for user in ("ada", "bob"))
    spliced, foreign = ".".join([*bob[:2], ada[2]]), make_token("f" * 64, Bearer(role="player"))
    for wrong in "", "é", "pie1..", ".".join(ada[:2]), ".".join(ada)[:-1], spliced, foreign, OWNERS[:-1]:
        with pytest.raises(PieError, match="Wrong token"):
            read_token(OWNERS, wrong)
    with pytest.raises(PieError, match="expired"):
        read_token(OWNERS, make_token(OWNERS, Bearer(role="player", expires_at=1)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[roles.owner]", "another name"),
        ('[roles."player:ada"]', "a-z, 0-9 and _"),
        ('[roles.guide]\ntool = ["bash"]', 'Did you mean "tools"'),
        ('[roles.guide]\ntools = ["scene query"]', r"roles.guide.tools\[0\]"),
        ('[roles.guide]\nroots = ["saves"]', "not one of persistent"),
        ("[roles.guide]\nturns_per_minute = 99999999999999999999", "turns_per_minute"),
        ("[roles.guide]\nspend_per_day = -1", "spend_per_day"),
    ],
)
def test_a_role_that_cannot_work_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "pie.toml").write_text(text)
    with pytest.raises(PieError, match=rf"pie\.toml.*{cause}"):
        host_settings(tmp_path)


def test_a_signed_token_never_has_the_owners_rights():
    with pytest.raises(PieError, match="cannot have the owner's rights"):
        read_token(OWNERS, make_token(OWNERS, Bearer(user="ada")))
