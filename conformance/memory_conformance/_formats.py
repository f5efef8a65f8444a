"""A report as JSON, as JUnit XML, and as a certificate in Markdown."""

import json
import re
from collections import Counter
from xml.etree import ElementTree

from memory_conformance._report import Outcome, Report, Result, Verdict
from memory_conformance._requirements import RULINGS
from memory_protocol.model import to_json

_HEADLINES = {
    Verdict.CERTIFIED: "Certified",
    Verdict.PASSED: "Passed, but not certified: checks were left out or failures excused",
    Verdict.FAILED: "Not certified",
    Verdict.COULD_NOT_RUN: "Could not run",
}


def headline(report: Report) -> str:
    return _HEADLINES[report.verdict]


def printable(text: str) -> str:
    """A provider chooses its own words; they must not steer a terminal or break a file."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def tally(results: list[Result]) -> str:
    counts = Counter(result.outcome for result in results)
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])


def by_part(report: Report) -> dict[str, list[Result]]:
    parts: dict[str, list[Result]] = {}
    for result in report.results:
        parts.setdefault(result.part, []).append(result)
    return parts


def as_json(report: Report) -> str:
    return json.dumps(to_json(report), indent=2) + "\n"


def as_junit(report: Report) -> str:
    root = ElementTree.Element("testsuites", name="memory-protocol conformance")
    for part, results in by_part(report).items():
        suite = ElementTree.SubElement(root, "testsuite", name=part, tests=str(len(results)))
        for result in results:
            name = f"{result.requirement} {result.check}"
            case = ElementTree.SubElement(
                suite, "testcase", classname=part, name=name, time=str(result.seconds)
            )
            if result.outcome != Outcome.PASSED:
                failed = result.outcome == Outcome.FAILED
                message = printable(f"{result.outcome}: {result.message}")
                note = ElementTree.SubElement(
                    case, "failure" if failed else "skipped", message=message
                )
                note.text = printable("\n".join((result.text, *result.script)))
        suite.set("failures", str(len(suite.findall("*/failure"))))
        suite.set("skipped", str(len(suite.findall("*/skipped"))))
    if report.exit_code and report.problems:
        suite = ElementTree.SubElement(root, "testsuite", name="run", tests="1", errors="1")
        case = ElementTree.SubElement(suite, "testcase", classname="run", name="run")
        ElementTree.SubElement(case, "error", message=printable("\n".join(report.problems)))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"


def as_certificate(report: Report) -> str:
    facts = {
        "Provider": f"{report.provider} {report.provider_version}",
        "Target": report.target,
        "Specification": report.spec_version,
        "Levels met": ", ".join(report.levels) or "none",
        "Strict": "yes" if report.strict else "no",
        "Seed": str(report.seed),
        "Date": f"{report.started_at:%Y-%m-%d}",
    }
    lines = ["# Memory protocol conformance", "", f"**{headline(report)}.**", ""]
    lines += [f"- {name}: {_markdown(value)}" for name, value in facts.items()]
    lines += [f"- Problem: {_markdown(problem)}" for problem in report.problems]
    lines += ["", "| Level | Checks |", "|---|---|"]
    for part, results in by_part(report).items():
        lines.append(f"| {part}{' (not binding)' if part == RULINGS else ''} | {tally(results)} |")
    if notable := [result for result in report.results if result.outcome != Outcome.PASSED]:
        lines += ["", "| Requirement | Outcome | Why |", "|---|---|---|"]
        rows = (f"| {r.requirement} | {r.outcome} | {_markdown(r.message)} |" for r in notable)
        lines += dict.fromkeys(rows)
    return "\n".join(lines) + "\n"


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&!]|\b_|_\b)", r"\\\1", " ".join(printable(text).split()))
