"""The query extension: the checks of search that need nothing but a query."""

from collections.abc import Callable
from functools import wraps

from memory_conformance._check import check
from memory_conformance._checks import crowds, search
from memory_conformance._probe import Probe
from memory_conformance._signals import Skip


def _unless_search(function: Callable[[Probe], None]) -> Callable[[Probe], None]:
    @wraps(function)
    def run(p: Probe) -> None:
        if p.has("search"):
            raise Skip("the checks of search cover it")
        function(p)

    return run


check("QUERY-01")(search.a_query_finds_the_current_text)
check("QUERY-01")(_unless_search(search.a_match_is_chosen_when_there_is_room_for_one))
check("QUERY-01")(_unless_search(search.a_query_reads_all_of_a_text))
check("QUERY-01")(_unless_search(search.a_query_may_be_in_any_script))
check("QUERY-01")(_unless_search(search.old_words_are_forgotten))
check("QUERY-01")(_unless_search(search.a_query_lifts_no_other_rule))
check("QUERY-01")(_unless_search(crowds.better_matches_that_are_ruled_out_hide_nothing))
check("QUERY-01")(_unless_search(crowds.pending_matches_hide_nothing))
check("QUERY-02")(search.the_better_match_leads)
check("QUERY-03")(_unless_search(search.a_query_is_only_text))
