"""Each tool's arguments. The docstrings and descriptions are what the model reads."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from memory_protocol._engine.context.composing import MIN_BUDGET

# Hosts warn about a result of 10,000 tokens.
MAX_BUDGET = 8000

Type = Literal["user", "feedback", "project", "reference"]
Scope = Literal["session", "project", "global"]
Id = Annotated[str, Field(min_length=1, description="A record's id, as search shows it.")]
# A model seldom names a zone, and then means the user's.
Moment = Annotated[datetime, AfterValidator(lambda at: at if at.tzinfo else at.astimezone())]
Title = Annotated[str | None, Field(description="A few words to list it by.")]
AllowSecret = Annotated[
    bool,
    Field(
        strict=True,
        description="Store text that was refused as a secret. Set it only after the user has "
        "said to store that very text.",
    ),
]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Remember(Arguments):
    """Save one fact for later conversations, or update a saved one.

    Worth keeping is what will still matter next week and cannot be read from the code or its
    history. Choose a type:
    - user: who the user is: their role, skills and preferences. Follows them to every project.
    - feedback: how they want you to work: a correction, or an approach they confirmed, and why.
    - project: decisions, goals, deadlines and incidents, and the reasons behind them.
    - reference: where to find something outside the repository: a dashboard, a tracker, a doc.

    Don't save the state of the current task, guesses, secrets, or what you have just recalled.
    Write one fact per note, so that it makes sense on its own, with dates rather than "tomorrow".

    To update a note, give its id and the whole new text; for a small change, use append or
    replace. If a note already says the same, nothing is saved and you are shown it: leave it, or
    update it.
    """

    text: str = Field(description="The whole note, in Markdown. [[id]] links to another.")
    type: Type | None = Field(None, description="Required for a new note. It never changes.")
    scope: Scope | None = Field(
        None,
        description="Who recalls it: this conversation, this project, or every project. "
        "The default is global for type user, and else project. It never changes.",
    )
    id: str = Field("", description="The note to update, or else a name for the new one.")
    append: bool = Field(False, description="Add text as a new last line of the note with this id.")
    replace: str = Field(
        "", description="An exact passage, found once in the note with this id, to swap for text."
    )
    title: Title = None
    summary: str | None = Field(None, description="One line that says when it is useful.")
    tags: list[str] | None = None
    expires_at: Moment | None = Field(
        None, description="When it stops being true, as an ISO 8601 date or time."
    )
    supersedes: str = Field("", description="The id of a note that this new one makes outdated.")
    expected_version: str = Field(
        "", description="Update only if the note still has the version that get showed."
    )
    allow_duplicate: bool = Field(
        False, description="Save it though a close match exists, as it is a different fact."
    )
    allow_secret: AllowSecret = False


class Search(Arguments):
    """Find saved notes about the user, their feedback, this project and outside references.

    Search before you start on a task that may have a history, and when the user refers to
    something from before. The best notes come first; those that don't fit the budget are listed
    by title, for get. Notes may be out of date: check what they say against the code.
    """

    query: str = Field("", description="Plain words. With none, the most important notes.")
    types: list[Type] = []
    scopes: list[Scope] = []
    tags: list[str] = Field([], description="Only notes with all of these.")
    as_of: Moment | None = Field(None, description="What was believed at this ISO 8601 time.")
    token_budget: int = Field(2000, ge=MIN_BUDGET, le=MAX_BUDGET)
    names_only: bool = Field(False, description="List ids and titles without the text.")


class Get(Arguments):
    """Open one note by its id, or by the name in a [[link]]. A long note comes in parts."""

    id: Id
    offset: int = Field(0, ge=0, description="The character to start from, for a later part.")


class Forget(Arguments):
    """Delete one note that is wrong, or that the user asks you to forget.

    If the fact has only changed, update or supersede the note instead.
    """

    id: Id


class Supersede(Arguments):
    """Mark a note as replaced by a newer one. It is kept as history, and ranks below that one."""

    id: Id
    by: str = Field(min_length=1, description="The id of the newer note.")


class Clusters(Arguments):
    """List groups of related episodes that deserve one written lesson, for crystallize."""

    limit: int = Field(3, ge=1, le=10)


class Crystallize(Arguments):
    """Save the lesson that some episodes teach: what holds in general, and what to do next time.

    It is linked to them, and takes the place of any lesson that was extracted from them.
    """

    text: str = Field(pattern=r"\S", description="The lesson, in Markdown.")
    sources: list[str] = Field(min_length=1, description="The episodes' ids, from clusters.")
    title: Title = None
    allow_secret: AllowSecret = False
