import gc
import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from neat_env import InputError
from neat_lab.io.frames import from_file, numbers, read_frame
from neat_lab.io.stimuli import by_region, texts_in, words_of
from neat_lab.io.writing import write_table
from neat_lab.report.page import Heatmap, Page

WORDS = ["null", "NA", '"', "=SUM(A1)", "'=x", "-", "-3", "@you", "<b>", "a,b", '"Hello', 'world"', "'tis"]


def test_awkward_words_survive_a_round_trip_and_are_never_formulas(tmp_path):
    write_table(pd.DataFrame({"word": WORDS, "n": range(len(WORDS))}), tmp_path / "t.csv")
    assert read_frame(tmp_path / "t.csv", ["word"])["word"].tolist() == WORDS
    raw = pd.read_csv(tmp_path / "t.csv", keep_default_na=False)["word"]
    assert [word for word in raw if word[0] in "=+-@"] == ["-3"]


@pytest.mark.parametrize("words", [['"', "b"], ['"Hello', "there", 'world"']])
def test_tabs_without_quoting_keep_their_quotation_marks(tmp_path, words):
    (tmp_path / "t.tsv").write_text("word\tn\n" + "".join(f"{word}\t1\n" for word in words))
    assert read_frame(tmp_path / "t.tsv", ["word"])["word"].tolist() == words


def test_a_program_that_never_quotes_keeps_a_quoted_word(tmp_path):
    (tmp_path / "t.tsv").write_text('word\tn\n"experts"\t1\n')
    assert read_frame(tmp_path / "t.tsv", ["word"], quoted=False)["word"].tolist() == ['"experts"']


def test_rs_write_table_gives_its_means():
    frame = read_frame(Path(__file__).with_name("write_table.txt"), ["rt", "cond"])
    means = numbers(frame, "rt").groupby(frame["cond"]).mean()
    assert list(frame) == ["subj", "item", "cond", "rt"]
    assert [means["a"], means["b"] - means["a"]] == pytest.approx([335.111, 48.778], abs=1e-3)


@pytest.mark.parametrize(
    "content",
    [
        '"word" "n"\n"1" "say \\"hi\\"" 1\n"2" "b" NA\n',
        '"word" "n"\n"say \\"hi\\"" 1\n"b" NA\n',
        '"word"\t"n"\n"first"\t"say \\"hi\\""\t1\n"second"\t"b"\tNA\n',
        '"word"\t"n"\n"say \\"hi\\""\t1\n"b"\tNA\n',
        '"word","n"\n"1","say \\"hi\\"",1\n"2","b",NA\n',
        'n\tword\n1\t1\tsay "hi"\n2\tNA\tb\n',
        'n word\n1 1 "say ""hi"""\n2 NA b\n',
    ],
)
def test_write_table_loads_with_any_of_its_options(tmp_path, content):
    (tmp_path / "t.txt").write_text(content)
    assert read_frame(tmp_path / "t.txt", ["word"]).to_dict("list") == {"word": ['say "hi"', "b"], "n": ["1", "NA"]}


@pytest.mark.parametrize("content", ["id,text\n1,Well, yes\n2,Oh, no\n", "id\ttext\n1\tHe left.\tnote\n"])
def test_a_cell_too_many_is_not_taken_for_a_row_name(tmp_path, content):
    (tmp_path / "t.csv").write_text(content)
    with pytest.raises(InputError, match="line 2: more cells than columns"):
        read_frame(tmp_path / "t.csv", ["text"])


def test_decimal_commas_are_seen_from_a_part_of_a_table():
    table = pd.DataFrame({"bits": ["0,5"], "count": ["1.200"]})
    with pytest.raises(InputError, match="could mark decimals or thousands"):
        numbers(table[["count"]], "count", table)


def test_every_kind_of_file_gives_the_same_frame(tmp_path):
    clean = pd.DataFrame({"word": ["a", "null"], "MS": [1, 20]})
    clean.to_parquet(tmp_path / "t.parquet")
    clean.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    clean.to_excel(tmp_path / "t.xlsx", index=False, startrow=2)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress("\ufeffMy words\n\nWORD;MS\na;1\n;\nnull;20\n".encode()))
    for file in tmp_path.iterdir():
        assert read_frame(file, ["word"]).to_dict("list") == {"word": ["a", "null"], "MS": ["1", "20"]}


@pytest.mark.parametrize(("cell", "message"), [("fast", "line 3: ms must be a number"), ("1,234", "line 3.*thousands")])
def test_a_bad_number_is_placed(tmp_path, cell, message):
    (tmp_path / "t.csv").write_text(f"ms;n\n1;1\n{cell};2\n")
    with pytest.raises(InputError, match=message), from_file(tmp_path / "t.csv"):
        numbers(read_frame(tmp_path / "t.csv", ["ms"]), "ms")


def test_regions_sum_and_keep_the_users_columns():
    words = words_of(pd.DataFrame({"Text": ["The cat | sat.", "|A|b c|"], "cond": ["x", "y"]}))
    assert texts_in(words) == [["The", "cat", "sat."], ["A", "b", "c"]]
    regions = by_region(words.assign(bits=[1, 2, 3, np.nan, 5, 6]), ["bits"])
    assert regions["words"].tolist() == ["The cat", "sat.", "A", "b c"]
    assert regions["cond"].tolist() == ["x", "x", "y", "y"]
    np.testing.assert_array_equal(regions["bits"], [3, 3, np.nan, 11])


@pytest.mark.parametrize(
    ("table", "message"),
    [({"text": ["a", " "]}, "row 1: the text is empty"), ({"text": ["a", "b"], "text_id": [1, 1]}, "occurs twice")],
)
def test_bad_stimuli_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        words_of(pd.DataFrame(table))


def test_a_page_keeps_text_as_text(tmp_path):
    page = Page("<b>")
    page.table(pd.DataFrame({"<b>": ["<b>"]}))
    page.heatmaps(Heatmap("<b>", ["<b>"], [0.5], ['"><b>']))
    page.write(tmp_path / "p.html")
    html = (tmp_path / "p.html").read_text()
    assert "<b>" not in html
    assert html.count("&lt;b&gt;") == 7


def test_garbage_collection_is_left_as_it_was_even_after_an_error(tmp_path):
    file = tmp_path / "table.csv"
    file.write_text("a,b\n")
    with pytest.raises(InputError):
        read_frame(file, ["a"])
    assert gc.isenabled()
    file.write_text("a,b\n1,2\n")
    gc.disable()
    try:
        read_frame(file, ["a"])
        assert not gc.isenabled()
    finally:
        gc.enable()
