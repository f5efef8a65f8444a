"""A namespace's policy, and its archived projects."""

from memory_protocol import model
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import InvalidArgument
from memory_protocol.model._record import check_name
from memory_protocol.rules._policy import check_policy
from memory_protocol.store._settings import Settings


def get_policy(workspace: Workspace, request: model.GetPolicyRequest) -> model.PolicyResult:
    return _result(workspace)


def set_policy(workspace: Workspace, request: model.SetPolicyRequest) -> model.PolicyResult:
    if not isinstance(request.policy, model.Policy):
        raise InvalidArgument(f"policy must be a Policy, not {type(request.policy).__name__}")
    check_policy(request.policy)
    workspace.change_settings(lambda settings: settings._replace(policy=request.policy))
    # Even when the policy is the same, so that a repeat finishes a call that was cut short.
    workspace.reindex()
    return _result(workspace)


def archive_project(
    workspace: Workspace, request: model.ArchiveProjectRequest
) -> model.PolicyResult:
    check_name(request.project, "project")
    if not request.project:
        raise InvalidArgument("project is empty")

    def change(settings: Settings) -> Settings:
        projects = set(settings.archived_projects) - {request.project}
        if request.archived:
            projects.add(request.project)
        return settings._replace(archived_projects=tuple(sorted(projects)))

    workspace.change_settings(change)
    return _result(workspace)


def _result(workspace: Workspace) -> model.PolicyResult:
    archived = workspace.settings.archived_projects
    return model.PolicyResult(policy=workspace.policy, archived_projects=archived)
