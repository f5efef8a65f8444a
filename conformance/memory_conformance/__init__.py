"""The conformance suite: checks a provider, in any language, against the specification.

`memp certify` and `certify` run it whole; `memory_conformance.testing` runs it under pytest.
"""

from memory_conformance._report import Outcome, Report, Result, Timing, Verdict
from memory_conformance._runner import certify

__all__ = ["Outcome", "Report", "Result", "Timing", "Verdict", "certify"]
