"""A correct provider that takes a query and has no other extension."""

import re
from dataclasses import replace

from memory_protocol import MemoryProvider, StoreProvider, model, rules
from memory_providers import InMemoryStore


class QueryOnly(MemoryProvider):
    """It returns every record, those that share the most words with the query first."""

    def __init__(self):
        self.inner = StoreProvider(InMemoryStore())

    def get_capabilities(self):
        return model.Capabilities(extensions=(model.Extension.QUERY,))

    def words(self, text):
        return set(re.findall(r"\w+", text.lower()))

    def text_of(self, record):
        return f"{record.title} {record.content}"

    def recall(self, request):
        page = model.ListRecordsRequest(types=request.types, scopes=request.scopes, page_size=1000)
        ranked = self.ranked(self.inner.list_records(page).records, request.query)
        return model.RecallResult(records=tuple(self.fitting(ranked, request)))

    def ranked(self, records, query):
        sought = self.words(query)
        return sorted(records, key=lambda r: -len(sought & self.words(self.text_of(r))))

    def fitting(self, ranked, request):
        return rules.pack(ranked, request.token_budget or 2000)[0]

    def record(self, request):
        return self.inner.record(replace(request, caller=None))

    def update_record(self, request):
        return self.inner.update_record(replace(request, caller=None))

    def delete_record(self, request):
        return self.inner.delete_record(replace(request, caller=None))

    def get_record(self, request):
        return self.inner.get_record(replace(request, caller=None))

    def list_records(self, request):
        return self.inner.list_records(replace(request, caller=None))
