"""Formats of reading data. Each is a declaration: which files, and which of their columns hold each field."""

from collections.abc import Mapping
from dataclasses import dataclass, field

FIRST_PASS_TIMES = ("first_fixation_ms", "first_pass_ms", "right_bounded_ms", "go_past_ms")
TIMES = (*FIRST_PASS_TIMES, "total_ms", "reading_time_ms")
BOX = ("left_px", "right_px", "top_px", "bottom_px")

_PLACE = ("subject", "text_id", "word_index", "word_number", "word")
WORD_FIELDS = (*_PLACE, "fixated", "skipped", *TIMES, "pos", "line", "region", *BOX)
FIXATION_FIELDS = (*_PLACE, "duration_ms", "x_px", "y_px", "character", "order")


@dataclass(frozen=True)
class Table:
    """One kind of file."""

    columns: Mapping[str, str]
    """The column of each field. ``A|B`` is the first that is there, and ``A+B`` joins two with an underscore."""
    files: tuple[str, ...] = ()
    """Patterns that find it in the corpus's folder."""
    encoding: str = "utf-8-sig"
    quoted: bool = True
    positions: Mapping[str, int] = field(default_factory=dict)
    """Names for the places of a line that is split at whitespace, in a corpus of many small files."""
    header_lines: int = 0
    """How many lines come before such rows."""
    file_name: str = ""
    """A regular expression whose named groups are further columns of those files."""
    not_rows: tuple[str, ...] = ()
    """How those of their lines start that record something else."""


@dataclass(frozen=True)
class Format:
    """The tables of a corpus. Measures come from ``fixations`` if it has them, or else from ``rows``."""

    rows: Table | None = None
    """A row for each reader and word. Beside fixations, it says what each trial showed, and where."""
    fixations: Table | None = None
    stimuli: Table | None = None
    """Whole texts, or a row for each word."""
    tags: Table | None = None
    """A line of Penn Treebank tags for each text."""
    is_report: bool = False
    """Whether ``rows`` lists each trial's interest areas, so that a text may be laid out or read more than once."""
    off_text_in_go_past: bool = False
    """Whether go-past time counts fixations on no word, as UCL's does and EyeLink's does not."""


def _own(fields: tuple[str, ...]) -> Table:
    return Table({name: name for name in fields})


_AREAS = {
    "subject": "RECORDING_SESSION_LABEL|participant_id|DATA_FILE|subject",
    "trial": "TRIAL_INDEX",
    "text_id": "text_id",
    "word_number": "IA_ID",
    "word": "IA_LABEL",
    "skipped": "IA_SKIP",
    "first_fixation_ms": "IA_FIRST_FIXATION_DURATION",
    "first_pass_ms": "IA_FIRST_RUN_DWELL_TIME",
    "right_bounded_ms": "IA_SELECTIVE_REGRESSION_PATH_DURATION",
    "go_past_ms": "IA_REGRESSION_PATH_DURATION",
    "total_ms": "IA_DWELL_TIME",
    "pos": "ptb_pos|universal_pos|pos",
    "region": "region",
    **dict(zip(BOX, ("IA_LEFT", "IA_RIGHT", "IA_TOP", "IA_BOTTOM"), strict=True)),
}
_FIXATIONS = {
    "subject": _AREAS["subject"],
    "trial": "TRIAL_INDEX",
    "order": "CURRENT_FIX_INDEX",
    "word_number": "CURRENT_FIX_INTEREST_AREA_ID|CURRENT_FIX_INTEREST_AREA_INDEX",
    "word": "CURRENT_FIX_INTEREST_AREA_LABEL",
    "duration_ms": "CURRENT_FIX_DURATION",
    "x_px": "CURRENT_FIX_X",
    "y_px": "CURRENT_FIX_Y",
}
_ONESTOP = Table(
    _AREAS
    | {
        "subject": "participant_id",
        "text_id": "article_batch+article_id+paragraph_id+difficulty_level|unique_paragraph_id",
    },
    ("ia_Paragraph*.csv*", "sample_ia.csv"),
)
# Provo's Word and Word_Number come from its cloze norms, which leave out each text's first word.
_PROVO = _AREAS | {"text_id": "Text_ID", "word_number": "IA_ID|Word_Number", "word": "IA_LABEL|Word", "pos": "Word_POS"}
_PROVO_FILES = ("Provo_Corpus-Eyetracking_Data.csv*",)

_UCL = {"subject": "subj_nr", "text_id": "sent_nr", "word_number": "word_pos", "word": "word"}
_UCL_TIMES = dict(zip(FIRST_PASS_TIMES, ("RTfirstfix", "RTfirstpass", "RTrightbound", "RTgopast"), strict=True))
_UCL_STIMULI = Table({"text_id": "sent_nr", "text": "sentence"}, ("stimuli.txt",), "cp1252", quoted=False)
_UCL_TAGS = Table({"text_id": "sent_nr", "tags": "pos"}, ("stimuli_pos.txt",), "cp1252", quoted=False)
_STORIES = {"text_id": "item", "word_number": "zone", "word": "word"}

FORMATS = {
    "table": Format(rows=_own(WORD_FIELDS)),
    "fixations": Format(rows=_own(WORD_FIELDS), fixations=_own(FIXATION_FIELDS)),
    "eyelink": Format(rows=Table(_AREAS), is_report=True),
    "eyelink-fixations": Format(rows=Table(_AREAS), fixations=Table(_FIXATIONS), is_report=True),
    "ucl": Format(
        rows=Table(_UCL | _UCL_TIMES, ("eyetracking.RT*",), "cp1252", quoted=False),
        stimuli=_UCL_STIMULI,
        tags=_UCL_TAGS,
    ),
    "ucl-fixations": Format(
        fixations=Table(
            _UCL | {"duration_ms": "fix_duration", "character": "letter_pos"},
            ("eyetracking.fix*",),
            "cp1252",
            quoted=False,
        ),
        stimuli=_UCL_STIMULI,
        tags=_UCL_TAGS,
        off_text_in_go_past=True,
    ),
    "natural-stories": Format(
        rows=Table(_STORIES | {"subject": "WorkerId", "reading_time_ms": "RT"}, ("processed_RTs.tsv*",)),
        stimuli=Table(_STORIES, ("all_stories.tok",), quoted=False),
    ),
    "onestop": Format(rows=_ONESTOP, is_report=True),
    "onestop-fixations": Format(
        rows=_ONESTOP,
        fixations=Table(
            _FIXATIONS | {"subject": "participant_id"}, ("fixations_Paragraph*.csv*", "sample_fixations.csv")
        ),
        is_report=True,
    ),
    "provo": Format(
        rows=Table(_PROVO | {"subject": "Participant_ID"}, _PROVO_FILES, "mac-roman"),
        is_report=True,
    ),
    "provo-fixations": Format(
        rows=Table(_PROVO, _PROVO_FILES, "mac-roman"),
        fixations=Table(_FIXATIONS, ("Provo_Corpus-*Fixation_Report.csv*",), "mac-roman"),
        is_report=True,
    ),
    "geco": Format(
        rows=Table(
            {
                "subject": "PP_NR",
                "text_id": "PART+TRIAL",
                "word_number": "WORD_ID_WITHIN_TRIAL|WORD_ID",
                "word": "WORD",
                "skipped": "WORD_SKIP",
                "first_fixation_ms": "WORD_FIRST_FIXATION_DURATION",  # WORD_FIRST_FIXATION_TIME is when it began
                "first_pass_ms": "WORD_GAZE_DURATION",
                "right_bounded_ms": "WORD_SELECTIVE_GO_PAST_TIME",
                "go_past_ms": "WORD_GO_PAST_TIME",
                "total_ms": "WORD_TOTAL_READING_TIME",
            },
            ("MonolingualReadingData.*",),
        ),
        is_report=True,
    ),
    "dundee": Format(
        fixations=Table(
            {name: name for name in (*_PLACE, "duration_ms", "character")},
            ("*ma1p.dat",),
            "latin-1",
            positions={"word": 0, "character": 5, "word_number": 6, "duration_ms": 7},
            header_lines=1,
            file_name=r"(?P<subject>.+)(?P<text_id>\d\d)ma1p",
            not_rows=("*blink",),
        ),
        stimuli=Table(
            {"text_id": "text_id", "word_number": "word_number", "word": "word", "line": "screen+screen_line"},
            ("tx??wrdp.dat",),
            "latin-1",
            positions={"word": 0, "screen": 2, "screen_line": 3, "word_number": 12},
            file_name=r"tx(?P<text_id>\d\d)",
        ),
    ),
}
