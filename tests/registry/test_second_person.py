"""Whoever started a run can't make its version champion, once a team has asked for that."""

import pytest
from registry_kit import SETTINGS, build, offer, radsum, versions
from released_store import RELEASED, unpack

from radsum.errors import RadsumError
from radsum.promotion.audit import audit
from radsum.promotion.gate.settings import PromotionSettings
from radsum.registry import ledger, models
from radsum.registry.actor import Actor, login_name
from radsum.registry.ledger import Ledger, current_state
from radsum.runs.run import start_run
from radsum.storage.workspace import home_path

WHY = ("--reason", "Reviewed.")


@pytest.fixture
def log_in(monkeypatch):
    def as_user(name):
        monkeypatch.setattr(ledger, "login_name", lambda: name)

    as_user("ann")
    return as_user


def refused(*arguments):
    error = radsum(*arguments, *WHY).exception
    return isinstance(error, RadsumError) and "can't tell you apart" in str(error)


def test_the_starter_has_no_way_to_make_a_version_champion(embedded, log_in, monkeypatch):
    unapproved, second, third = versions("before the rule", "two", "without the setting")
    offer(unapproved)
    for _ in range(2):
        assert "someone who did not start" in offer(second, "second_person").reason
    assert refused("promote", 2)
    assert refused("promote", 2, "--force")
    with monkeypatch.context() as env:
        env.setenv("RADSUM_ACTOR", "bob")
        assert refused("promote", 2)
    log_in("bob")
    assert radsum("promote", 2, *WHY).exit_code == 0

    log_in("ann")
    assert (offer(third).decision, models.champion(embedded)) == ("challenger", second)
    assert refused("rollback", "--force")
    log_in("bob")
    assert radsum("rollback", *WHY).exit_code == 0
    assert (models.champion(embedded), current_state(embedded).second_person) == (unapproved, True)
    log_in("ann")
    assert radsum("rollback", "--to", 2, *WHY).exit_code == 0  # Bob approved that one.

    assert [(each.action, each.login) for each in Ledger.read(embedded).entries] == [
        *(("promoted", "ann"), ("require approver", "ann"), ("challenger", "ann")),
        *(("promoted", "bob"), ("challenger", "ann"), ("rollback", "bob"), ("rollback", "ann")),
    ]
    assert audit(embedded).mismatches == []


def test_a_run_that_ended_before_the_gate_still_asks_for_it(embedded, log_in):
    settings = PromotionSettings(approval="second_person")
    build(start_run(SETTINGS.model_copy(update={"promotion": settings})), "one")
    assert refused("promote", 1, "--force")


def test_lifting_the_rule_takes_two_people(embedded, log_in):
    radsum("second-person", "require", *WHY)
    assert "until a second person" in radsum("second-person", "lift", *WHY).stdout
    assert refused("second-person", "lift")
    radsum("second-person", "require", *WHY)  # It cancels the request.
    log_in("bob")
    assert "until a second person" in radsum("second-person", "lift", *WHY).stdout
    log_in("ann")
    assert "not required" in radsum("second-person", "lift", *WHY).stdout
    assert not current_state(embedded).second_person


def test_a_version_of_an_earlier_release_is_known_by_its_first_verdict(embedded, log_in):
    unpack(RELEASED / "0.3.0.tar.xz", home_path())
    radsum("second-person", "require", *WHY)
    log_in("release")
    assert refused("promote", 2, "--force")


def test_on_a_server_it_is_the_signed_in_user_that_counts(served, server, monkeypatch):
    def sign_in(user):
        monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", user)
        monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", server[f"MLFLOW_{user.upper()}_PASSWORD"])

    sign_in("train")
    offer(*versions("one"), "second_person")
    monkeypatch.setenv("RADSUM_ACTOR", "admin")
    assert refused("promote", 1)
    sign_in("promote")
    assert radsum("promote", 1, *WHY).exit_code == 0
    entry = Ledger.read(served).entries[-1]
    assert (entry.who, entry.signed_in, entry.stated) == ("promote", True, "admin")


@pytest.mark.parametrize(
    ("asking", "starter", "same"),
    [
        (Actor(who="bob", login="ann"), Actor(who="ann@another-host"), True),
        (Actor(who="Ann", login="bob"), Actor(who="ann", login="service"), True),
        (Actor(who="bob", login="bob"), Actor(who="ann", signed_in=True), True),
        (Actor(who="bob", signed_in=True), Actor(who="ann@host", login="ann"), False),
        (Actor(who="ann@a.org", signed_in=True), Actor(who="ann@b.org", signed_in=True), False),
    ],
)
def test_who_may_be_one_person(asking, starter, same):
    assert asking.may_be(starter) == same


def test_the_login_is_not_taken_from_the_environment(monkeypatch):
    login = login_name()
    for name in ("USER", "LOGNAME", "SUDO_USER"):
        monkeypatch.setenv(name, "someone-else")
    assert login_name() == login
