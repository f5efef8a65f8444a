"""A provider bound to one caller: what every method of `Memory` stands on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from typing import Any, Protocol, Self, TypeVar, cast

from memory_protocol import model
from memory_protocol._client.honest import Honest
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._support.log import warn
from memory_protocol.model import DEFAULT_NAMESPACE, Caller, MemoryType
from memory_protocol.model._fields import fields_of
from memory_protocol.model._request import switch
from memory_protocol.model._taxonomy import member_of


class _Paged(Protocol):
    @property
    def next_page_token(self) -> str: ...


_Request = TypeVar("_Request", bound=model.Request)
_Page = TypeVar("_Page", bound=_Paged)
Names = str | Iterable[str]


class Binding:
    def __init__(
        self,
        provider: MemoryProvider,
        caller: Caller,
        *,
        namespace: str = DEFAULT_NAMESPACE,
        review: bool = False,
        undoable: bool = False,
    ) -> None:
        chosen = [field for field, value in vars(caller).items() if value and field != "repository"]
        self._calls = Honest(provider, chosen)
        self.caller = caller
        self.namespace = namespace
        self._review = switch(review, "review")
        self._undoable = switch(undoable, "undoable")
        self._owns_provider = True

    @property
    def provider(self) -> MemoryProvider:
        """What answers this memory's calls."""
        return self._calls.provider

    @provider.setter
    def provider(self, provider: MemoryProvider) -> None:
        if provider is not self.provider:
            self._calls = Honest(provider, self._calls.chosen)

    def close(self) -> None:
        """Close the provider, unless this memory came from `for_user`."""
        if self._owns_provider:
            self.provider.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _own_alone(self) -> Self:
        """With no other mount: a conversation or an application's data is not the team's."""
        if not (own_alone := getattr(self.provider, "own_alone", None)):
            return self
        alone = copy(self)
        alone.provider = own_alone()
        return alone

    def _write(self, build: type[_Request], /, **fields: Any) -> _Request:
        if isinstance(text := fields["content"], str) and text.isspace():
            warn("the text is only white space, so no query will find it")
        return self._request(build, **fields)

    def _request(self, build: type[_Request], /, **fields: Any) -> _Request:
        """A request of this caller, with as much of this memory's own settings as it takes."""
        takes, caller = fields_of(cast(type, build)), self.caller
        settings = {"review": self._review, "undoable": self._undoable}
        own: dict[str, Any] = {name: on for name, on in settings.items() if name in takes}
        if "session_id" in takes:
            own.update(session_id=caller.session, turn_id=caller.turn)
        if clash := own.keys() & fields:
            raise TypeError(f"{min(clash)} is a setting of the Memory, and not of one call")
        return build(namespace=self.namespace, caller=caller, **own, **fields)


def scope_for(type: str, scope: str | None) -> str:
    return member_of(MemoryType, type, "type").default_scope if scope is None else scope


def chosen_sector(sector: str) -> str | None:
    return None if sector == "auto" else sector


def pages(call: Callable[[Any], _Page], request: Any) -> Iterator[_Page]:
    while True:
        yield (page := call(request))
        if not page.next_page_token:
            return
        request = replace(request, page_token=page.next_page_token)
