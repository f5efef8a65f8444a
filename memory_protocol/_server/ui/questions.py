"""What the page asks that takes many of the API's calls to answer, or the SDK's own rules."""

import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from memory_protocol import model
from memory_protocol._client.doctor import Mend, Problem, apply, examine
from memory_protocol._client.memory import Memory
from memory_protocol._server.access import Gate, Gated
from memory_protocol._server.http.endpoint import Endpoint, Visit
from memory_protocol._support.secrets import find_secret
from memory_protocol.errors import MemoryProtocolError
from memory_protocol.rules._terms import query_families, query_terms

_WORD = re.compile(r"\w(?:\S*[\w+#])?")


@dataclass(frozen=True, kw_only=True)
class _Asked:
    caller: model.Caller
    text: str = ""
    mends: tuple[Mend, ...] = ()


class Questions:
    """Each is `POST /page/NAME`. `own` is the memory that the page was started for."""

    def __init__(self, own: Memory, gate: Gate) -> None:
        self._own = own
        self._provider = Gated(gate, None)
        self._undoable = model.Extension.HISTORY in own.provider.get_capabilities().extensions

    def endpoints(self) -> list[Endpoint]:
        answers = (self.findings, self.mend, self.projects, self.words, self.secret)
        return [*map(_endpoint, answers)]

    def findings(self, asked: _Asked) -> object:
        project = asked.caller.project
        knows_its_files = project == self._own.caller.project or os.path.isabs(project)
        found = examine(self._memory(asked))
        return [each for each in found if knows_its_files or each.kind != Problem.MISSING_FILE]

    def mend(self, asked: _Asked) -> object:
        """One that fails stops no other, and the changes made are always told."""
        memory, changes, failures = self._memory(asked), list[model.Change](), list[str]()
        for mend in asked.mends:
            try:
                changes += apply(memory, mend)
            except MemoryProtocolError as error:
                failures.append(str(error))
        return {"changes": changes, "failures": failures}

    def projects(self, asked: _Asked) -> object:
        request = model.ListRecordsRequest(scopes=(model.MemoryScope.PROJECT,), page_size=500)
        owners = Counter[str]()
        while True:
            page = self._provider.list_records(request)
            owners.update(record.owner for record in page.records if record.owner)
            if not page.next_page_token:
                return [{"name": name, "records": count} for name, count in owners.most_common()]
            request = replace(request, page_token=page.next_page_token)

    def words(self, asked: _Asked) -> object:
        """Each word of a query as it was typed, with the terms that stand for it in a score."""
        typed = dict.fromkeys(_WORD.findall(asked.text[:2000]))
        return [[word, [*query_terms(word), *query_families(word)]] for word in typed]

    def secret(self, asked: _Asked) -> object:
        return {"kind": find_secret(asked.text)}

    def _memory(self, asked: _Asked) -> Memory:
        namespace = self._own.namespace
        return Memory(self._provider, asked.caller, namespace=namespace, undoable=self._undoable)


def _endpoint(answer: Callable[[_Asked], object]) -> Endpoint:
    def read_and_answer(visit: Visit) -> object:
        return answer(model.from_json(_Asked, visit.fields()))

    name = answer.__name__
    return Endpoint(name, "POST", f"/page/{name}", read_and_answer, _Asked, object, "page", "")
