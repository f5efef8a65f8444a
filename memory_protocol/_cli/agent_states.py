"""The coding agents' part of `memp status`."""

from typing import Any

from memory_protocol._agents.hosts import HOSTS
from memory_protocol._agents.hosts.inspecting import AgentStatus, agent_status
from memory_protocol._cli.output import counted
from memory_protocol._cli.previews import CREDENTIAL
from memory_protocol.model import to_json


def agent_rows() -> list[tuple[str, str]]:
    agents = [agent_status(name) for name in HOSTS]
    problems = [("warning", f"{agent.name}: {agent.problem}") for agent in agents if agent.problem]
    return [*((agent.name, _line(agent)) for agent in agents), *problems]


def agents_as_json() -> list[Any]:
    return [_as_json(agent_status(name)) for name in HOSTS]


def _line(agent: AgentStatus) -> str:
    wiring = {"hooks": agent.hooks, "tools": agent.tools, "capture": agent.capture}
    if not (parts := [part for part, is_in in wiring.items() if is_in]):
        return f"not wired in (`memp install {agent.name}`)" if agent.found else "not found"
    wired = f"wired in ({', '.join(parts)})"
    if agent.store:
        wired += f" with --store {CREDENTIAL.sub('***', agent.store)}"
    if not agent.runs:
        return f"{wired}; the hook has not run yet"
    times, tokens = zip(*agent.runs, strict=True)
    last, first = times[-1].astimezone(), times[0].astimezone()
    cost = f"{counted(sum(tokens), 'token')} in {counted(len(times), 'run')}"
    return f"{wired}; the hook last ran {last:%Y-%m-%d %H:%M}; {cost} since {first:%Y-%m-%d}"


def _as_json(agent: AgentStatus) -> Any:
    times, tokens = [at for at, _ in agent.runs], sum(tokens for _, tokens in agent.runs)
    span = {"first_run": times[0], "last_run": times[-1]} if times else {"last_run": None}
    shown = {"store": CREDENTIAL.sub("***", agent.store), "runs": len(times), "tokens": tokens}
    return to_json(agent._asdict() | shown | span)
