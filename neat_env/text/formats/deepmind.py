"""The anonymised questions of Hermann et al. (2015): their ``.question`` files, and Chen et al.'s layout."""

import re
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

from neat_env.errors import InputError
from neat_env.text.entities import Marked
from neat_env.text.formats.naming import split_of
from neat_env.text.passages import NOT_IN_TEXT, Article, Passage, Question
from neat_env.text.tokens import BLANK, MAX_TOKENS, from_words

_ENTITY = re.compile(r"@entity(\d+)")


def read_question_file(file: Path) -> Iterator[Article]:
    """Read one question: address, text, question and answer, then a line for each entity's name."""
    yield _question(file.read_text("utf-8-sig"), str(file))


def read_archive(file: Path) -> Iterator[Article]:
    """Read the ``.question`` files in a tar archive, without unpacking it."""
    try:
        with tarfile.open(file, "r|*") as archive:
            for member in archive:
                path = PurePosixPath(member.name)
                if path.suffix == ".question" and path.name[0] != "." and (data := archive.extractfile(member)):
                    yield _question(data.read().decode("utf-8-sig"), f"{file}: {path}", split_of(path.parts))
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise InputError(f"{file} is not a readable tar archive: {error}") from None


def read_chen(file: Path) -> Iterator[Article]:
    """Read blocks of three lines: question, answer and text."""
    with file.open(encoding="utf-8-sig") as stream:
        lines = _filled(stream)
        while block := list(islice(lines, 3)):
            where = f"{file}, line {block[0][0]}"
            if len(block) < 3:
                raise InputError(f"{where}: expected three lines (question, answer, text), but the file ends")
            question, answer, text = (line for _, line in block)
            yield _article(text, question, answer, {}, where)


def _filled(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    return ((number, line.strip()) for number, line in enumerate(lines, 1) if line.strip())


def _question(content: str, where: str, split: str | None = None) -> Article:
    lines = [line for _, line in _filled(re.split(r"[\r\n]", content))]
    if len(lines) < 4:
        raise InputError(f"{where}: expected an address, a text, a question and an answer, each on its own line")
    names = {marker: name.strip() for marker, _, name in (line.partition(":") for line in lines[4:])}
    return _article(lines[1], lines[2], lines[3], names, where, split)


def _article(
    text: str, question: str, answer: str, names: dict[str, str], where: str, split: str | None = None
) -> Article:
    if BLANK not in question.split():
        raise InputError(f"{where}: expected a question with {BLANK}, but found {question[:60]!r}")
    if not (match := _ENTITY.fullmatch(answer)):
        raise InputError(f"{where}: expected an answer such as @entity7, but found {answer[:60]!r}")
    tokens = _mark(text.split()[:MAX_TOKENS], names)
    article = _ENTITY.sub("", text)  # each question about an article numbers its entities anew
    if int(match[1]) not in tokens.entities.values():
        passage = Passage(tokens, [], article, dropped=[NOT_IN_TEXT])
    else:
        asked = Question(_mark(question.split(), names), names.get(answer) or answer, int(match[1]))
        passage = Passage(tokens, [asked], article)
    named = _ENTITY.sub(lambda marker: names.get(marker[0]) or marker[0], text) if names else text
    return Article(named, lambda _: [passage], article, split)


def _mark(words: list[str], names: dict[str, str]) -> Marked:
    """Mark the entities, and show their names where known: a word's length is its name's."""
    entities = {
        i: int(match[1]) for i, word in enumerate(words) if word[0] == "@" and (match := _ENTITY.fullmatch(word))
    }
    for i in entities:
        words[i] = names.get(words[i]) or words[i]
    return Marked(**vars(from_words(words)), entities=entities)
