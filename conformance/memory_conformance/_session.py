"""One run's hold on a provider: the connection, what it declared, and what its store held."""

import itertools
import json
import secrets
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Self

from memory_conformance._signals import CannotRun, Refusal, Skip, Violation
from memory_conformance._targets import Target
from memory_protocol import Store, model

_SHUT_OUT = ("UNAUTHENTICATED", "PERMISSION_DENIED")
_FIRST_EXTENSIONS = tuple(itertools.takewhile(model.Extension.TIME.__ne__, model.Extension))


class Resident(NamedTuple):
    """A record that was there before the run."""

    type: model.MemoryType
    scope: model.MemoryScope
    tokens: int


class Breach(NamedTuple):
    """An answer that broke a requirement, in a check of that one or of another."""

    message: str
    script: tuple[str, ...]
    seen_in: str


class Session:
    """Connects, and sets the provider up in the order that a host would."""

    def __init__(
        self,
        target: Target,
        *,
        config: Mapping[str, Any],
        seed: int,
        timeout: float,
        own_token_counter: bool = False,
        semantic: bool = False,
    ) -> None:
        self.target, self.config, self.seed = target, config, seed
        self.own_token_counter, self.semantic = own_token_counter, semantic
        # Not from the seed: two runs at once must never take each other's records for their own.
        self.mark = f"certify-{secrets.token_hex(3)}"
        self.serials = itertools.count(1)
        self.description = model.Description(name="")
        self.capabilities = model.Capabilities(types=(), scopes=())
        self.setup_faults: dict[str, str] = {}
        """What went wrong in setting up, by step. The checks of those steps report it."""
        self.residents: dict[str, Resident] | None = None
        self.page_size = 1000
        self.checking = ""
        """The id of the requirement whose check is running."""
        self.left_behind: list[str] = []
        self.breaches: dict[str, Breach] = {}
        """By requirement, the first answer that broke it."""
        self.durations: dict[str, list[float]] = defaultdict(list)
        """By operation, the seconds that each call took."""
        self.durable: bool | None = target.durable or None
        self._twin: Session | None = None
        try:
            self.connection = target.connect(timeout)
        except BaseException:
            target.stop(kill=True)
            raise
        try:
            self._set_up()
        except BaseException:
            self.close()
            raise

    @property
    def store(self) -> Store | None:
        """A provider that declares no namespaces may stand on a store that has none."""
        has_namespaces = model.Extension.NAMESPACE in self.capabilities.extensions
        return self.connection.store if has_namespaces else None

    @property
    def missing_settings(self) -> list[str]:
        settings = self.capabilities.settings
        return [s.name for s in settings if s.required and s.name not in self.config]

    def relaunchable(self) -> "Session":
        """A session on the same data whose server the suite controls."""
        target = self.target.relaunchable()
        if target is None:
            raise Skip("the suite did not launch this provider, so it cannot restart it")
        if target is self.target:
            return self
        if self._twin is None:
            timeout = self.connection.timeout
            self._twin = Session(target, config=self.config, seed=self.seed, timeout=timeout)
            self._twin.mark, self._twin.serials = self.mark, self.serials
            self._twin.residents, self._twin.left_behind = self.residents, self.left_behind
            self._twin.breaches = self.breaches
            self._twin.own_token_counter = self.own_token_counter
        self._twin.checking = self.checking
        return self._twin

    def restart(self, kill: bool = False) -> None:
        self.connection.close()
        self.target.stop(kill)
        self.connection = self.target.connect(self.connection.timeout)
        self._configure()

    def close(self) -> None:
        try:
            if self._twin:
                self._twin.close()
            with suppress(Refusal, CannotRun):
                self.connection.close()
        finally:
            self.target.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _set_up(self) -> None:
        try:
            self.capabilities = self.connection.capabilities()
        except Refusal as refusal:
            raise_if_shut_out(refusal)
            if refusal.code == "UNIMPLEMENTED":
                raise CannotRun(
                    f"{self.target.name} does not serve pluggableharness.memory.v1.MemoryService"
                ) from None
            self.setup_faults["GetCapabilities"] = str(refusal)
        except Violation as violation:
            self.setup_faults["GetCapabilities"] = str(violation)
        try:
            self.description = self.connection.describe()
        except Refusal as refusal:
            self.setup_faults["Describe"] = str(refusal)
        if "GetCapabilities" not in self.setup_faults:
            self._configure()
            self._forgive_declaring_everything()

    def _forgive_declaring_everything(self) -> None:
        """`tuple(Extension)`, in a provider for the first release, has since come to name more."""
        if set(self.capabilities.extensions) != set(model.Extension):
            return
        users, versions = model.ListUsersRequest(page_size=1), model.ListVersionsRequest(id="none")
        if self._lacks("list_users", users) and self._lacks("list_versions", versions):
            self.capabilities = replace(self.capabilities, extensions=_FIRST_EXTENSIONS)

    def _lacks(self, operation: str, request: model.Request) -> bool:
        try:
            self.connection.call(operation, request)
        except Refusal as refusal:
            return refusal.code == "UNIMPLEMENTED"
        return False

    def _configure(self) -> None:
        # With a required setting missing, the provider may have been configured by its owner.
        if self.missing_settings and not self.config:
            return
        try:
            self.connection.call("configure", model.ConfigureRequest(config=self._typed_config()))
        except Refusal as refusal:
            if self.config:
                raise CannotRun(f"the provider refused the settings: {refusal}") from None
            # A token may be allowed to use a server, yet not to configure it.
            if refusal.code not in _SHUT_OUT:
                self.setup_faults["Configure"] = str(refusal)

    def _typed_config(self) -> dict[str, Any]:
        """Text given for a setting of another type is read as JSON."""
        config = dict(self.config)
        for setting in self.capabilities.settings:
            if setting.type != "string" and isinstance(text := config.get(setting.name), str):
                try:
                    config[setting.name] = json.loads(text)
                except ValueError:
                    raise CannotRun(
                        f"the setting {setting.name!r} is a {setting.type}: write it as JSON"
                    ) from None
        return config


def raise_if_shut_out(refusal: Refusal) -> None:
    if refusal.code in _SHUT_OUT:
        raise CannotRun(
            f"the server answered {refusal}; set MEMP_TOKEN to a token with the review role"
        )
