"""The coding agents' part of `memp status`."""

from typing import Any

from memory_protocol._agents.hosts import HOSTS
from memory_protocol._agents.hosts.inspecting import AgentStatus, agent_status
from memory_protocol._cli.output import counted
from memory_protocol.model import to_json


def agent_rows() -> list[tuple[str, str]]:
    agents = [agent_status(name) for name in HOSTS]
    problems = [("warning", f"{agent.name}: {agent.problem}") for agent in agents if agent.problem]
    return [*((agent.name, _line(agent)) for agent in agents), *problems]


def agents_as_json() -> list[Any]:
    return [_as_json(agent_status(name)) for name in HOSTS]


def _line(agent: AgentStatus) -> str:
    parts = [part for part in ("hooks", "tools", "capture") if getattr(agent, part)]
    if not parts:
        return f"not wired in (`memp install {agent.name}`)" if agent.found else "not found"
    wired = f"wired in ({', '.join(parts)})"
    if not (done := agent.activity):
        return f"{wired}; the hook has not run yet"
    last, first = done.last_run.astimezone(), done.first_run.astimezone()
    cost = f"{counted(done.tokens, 'token')} in {counted(done.runs, 'run')}"
    return f"{wired}; the hook last ran {last:%Y-%m-%d %H:%M}; {cost} since {first:%Y-%m-%d}"


def _as_json(agent: AgentStatus) -> Any:
    fields = agent._asdict()
    done = fields.pop("activity")
    return fields | to_json(done._asdict() if done else {"last_run": None, "runs": 0, "tokens": 0})
