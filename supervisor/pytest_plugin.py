"""Fixtures for other projects' tests. pytest loads this in every run, so the client is imported only when used."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .client import Fleet, Session, SyncFleet, SyncSession


@pytest.fixture(scope="session")
def fleet_options() -> dict[str, Any]:
    """The arguments of the client. Override it for another home, server or settings."""
    return {"url": os.environ.get("BROWSERFLEET_URL"), "token": os.environ.get("BROWSERFLEET_TOKEN")}


@pytest.fixture(scope="session")
def fleet(fleet_options: dict[str, Any]) -> Iterator["SyncFleet"]:
    """A browserfleet client for the whole run."""
    from .client import SyncFleet

    with SyncFleet(**fleet_options) as client:
        yield client


@pytest.fixture
def fleet_session(fleet: "SyncFleet") -> Iterator["SyncSession"]:
    """Tabs and cookies for this test alone."""
    with fleet.session() as session:
        yield session


@pytest.fixture(scope="session")
def async_fleet(fleet_options: dict[str, Any]) -> Iterator["Fleet"]:
    """As `fleet`, for async tests. It is bound to no loop, and so needs nothing of the plugin that runs them."""
    from .client import Fleet

    client = Fleet(**fleet_options)
    yield client
    client.connection.close().result()


@pytest.fixture
def async_fleet_session(async_fleet: "Fleet") -> Iterator["Session"]:
    """As `fleet_session`, for async tests."""
    session = async_fleet.session()
    yield session
    async_fleet.connection.end_session(session.name).result()
