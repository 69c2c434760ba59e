"""What every corpus format produces: articles, which become texts with their questions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from neat_env.text.entities import NO_ENTITY, Marked

NOT_IN_TEXT = "the answer is not in the clipped text"


@dataclass(frozen=True)
class Question:
    """A question, numbering its entities as its text does."""

    tokens: Marked
    answer: str = ""
    """As written; empty where it is not known."""
    answer_entity: int = NO_ENTITY


@dataclass(frozen=True)
class Passage:
    """A text as the agent meets it, and the questions about it."""

    tokens: Marked
    questions: list[Question]
    article: str
    """Equal for passages that come from one article, and so must share a split."""
    split: str | None = None
    """The split that the source puts it in, if any."""
    dropped: list[str] = field(default_factory=list)
    """A reason for each question that could not be kept."""
    cased: bool = False
    """Whether the corpus keeps the words' letter case."""


@dataclass(frozen=True)
class Article:
    """A text as its file has it."""

    text: str
    with_questions: Callable[[str], Iterable[Passage]]
    """From the text to its passages with their questions. That takes time, so it waits until a task needs them."""
    name: str = ""
    """Equal for articles that must share a split; by default their text decides."""
    split: str | None = None
