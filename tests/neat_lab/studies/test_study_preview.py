import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from agents.environment import Environment
from agents.policies.heuristics import Random
from agents.runs.config import RunConfig
from neat_env import InputError
from neat_env.text.sources import from_texts
from neat_lab.studies import terms
from neat_lab.studies.interactions import Panel, panel_means
from neat_lab.studies.preview import attention, claims, tradeoff
from neat_lab.studies.preview.attention import PREDICTORS, table_5, token_rows
from neat_lab.studies.preview.pictures import Stimulus, read_questions
from neat_lab.studies.study import Study

TEXT = "Rain fell on Oslo. Then Ada Brook sold the <b>boat</b>, and left Oslo."


def verdicts(study):
    study.finish()
    return pd.read_csv(study.folder / "claims.csv").set_index("claim")["verdict"]


def only(series, words):
    [found] = series[series.index.str.contains(words, regex=False)]
    return found


@pytest.mark.usefixtures("no_workers")
def test_the_quick_study_runs_and_resumes(command, refusal, tmp_path):
    stimuli, out = tmp_path / "mine.csv", tmp_path / "study"
    rows = [("a", TEXT, "Who sold the boat?", "Ada Brook"), ("b", TEXT, "What fell on Oslo?", "rain")]
    pd.DataFrame(rows, columns=["text_id", "Text", "question", "answer"]).to_csv(stimuli, index=False)
    arguments = ["evaluate", "study", "preview", "--quick", "--workers", 1, "--stimuli", stimuli, "--out", out]
    first = command(*arguments)

    table = pd.read_csv(out / "tradeoff.csv").set_index(["reader", "condition"])
    assert table.loc["neat", "fixation_rate"].mean() == pytest.approx(0.42, abs=0.02)
    np.testing.assert_allclose(table.loc["random", "fixation_rate"], table.loc["neat", "fixation_rate"], atol=0.01)
    assert (table.loc["neat", "accuracy"] > table.loc["random", "accuracy"]).all()
    assert pd.read_csv(out / "table5.csv").set_index("term").at["IsNamedEntity", "sign"] == "positive"
    assert all((out / f"study-figure{number}.pdf").is_file() for number in (10, 11, 12, 13))
    page, claimed = (out / "study.html").read_text("utf-8"), (out / "claims.csv").read_text("utf-8")
    assert "&lt;" in page
    assert "<b>" not in page
    assert "builtin, 2 runs" in claimed
    assert str(tmp_path) not in claimed

    again = command(*arguments)
    assert again.out == first.out
    assert "3 finished, 0 to do" in again.err
    assert "Working on" not in again.err
    assert "other options" in refusal(*arguments, "--runs", 3)


@pytest.mark.usefixtures("no_workers")
def test_the_study_takes_a_task_whose_answers_are_spans(command, refusal, tmp_path):
    data, stimuli, out = tmp_path / "questions.csv", tmp_path / "mine.csv", tmp_path / "study"
    asked = [("Who sold the boat?", "Ada Brook"), ("What was sold?", "the <b>boat</b>")]
    rows = [(f"{TEXT} It was in {1900 + i}.", *pair) for i in range(30) for pair in asked]
    table = pd.DataFrame(rows, columns=["text", "question", "answer"])
    table.to_csv(data, index=False)
    table.head(2).assign(answer=["Ada Brook", "not in the text"]).to_csv(stimuli, index=False)
    arguments = ["evaluate", "study", "preview", "--quick", "--task", "skim", "--data", data, "--stimuli", stimuli]
    arguments += ["--steps", 500, "--set", "texts=4", "--out", out, "--env"]
    command(*arguments, "letter_cost=0.1")

    config = json.loads((out / "study.json").read_bytes())["config"]
    assert config["policy"] == RunConfig(task="skim").completed([], ()).policy
    runs = pd.read_csv(out / "runs.csv")
    assert len(runs) == 4
    assert runs[["rate_before", "rate_in", "rate_after"]].notna().all(axis=None)
    assert "less after the answer" in (out / "claims.csv").read_text("utf-8")
    assert pd.read_csv(out / "table5.csv").set_index("term").loc[list(PREDICTORS), "estimate"].notna().all()
    assert "other options" in refusal(*arguments, "letter_cost=0.2")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--runs", 1], "at least 2"),
        (["--fixation-rate", 42], "fraction"),
        (["--text", "a"], "--stimuli"),
        (["--sheet", "a"], "--stimuli"),
        (["--data", "nowhere"], "no corpus"),
        (["--set", "speed=1"], "speed"),
        (["--task", "memorize"], "compares preview and no-preview"),
        (["--env", "condition=preview"], "compares preview and no-preview"),
        (["--env", "split=all"], "--env cannot set it"),
        (["--task", "skim", "--env", "paragraphs=0"], "paragraphs"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(refusal, tmp_path, arguments, cause):
    assert cause in refusal("evaluate", "study", "preview", "--out", tmp_path / "study", *arguments)
    assert not (tmp_path / "study").exists()


def test_stimuli_may_list_their_questions(tmp_path):
    asked = [{"question": "Who sold it?", "answer": "Ada Brook", "distractors": ["Oslo"]}, {"question": "When?"}]
    lines = [{"text_id": name, "text": TEXT, "questions": asked} for name in (None, 200)]
    (tmp_path / "stimuli.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert read_questions(tmp_path, "200") == [
        Stimulus(name, TEXT, "Who sold it?", "Ada Brook") for name in ("200", "#1")
    ]
    with pytest.raises(InputError, match="no text '7'"):
        read_questions(tmp_path, "7")
    (tmp_path / "bare.csv").write_text("text,question\nSome text.,\n")
    with pytest.raises(InputError, match="line 2: the question is empty"):
        read_questions(tmp_path / "bare.csv")


def test_stimuli_take_the_options_of_any_command(refusal, tmp_path):
    table = pd.DataFrame({"Story line": ["Zoé left | Oslo."], "question": "Who left?"})
    expected = [Stimulus("#1", "Zoé left   Oslo.", "Who left?", "")]
    table.to_csv(tmp_path / "mac.csv", index=False, encoding="mac-roman")
    assert read_questions(tmp_path / "mac.csv", text_column="Story line", encoding="mac-roman") == expected
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        table.assign(question="Why?").to_excel(book, sheet_name="pilot", index=False)
        table.to_excel(book, sheet_name="main", index=False)
    assert read_questions(tmp_path / "two.xlsx", text_column="Story line", sheet="main") == expected

    start = ("evaluate", "study", "preview", "--out", tmp_path / "study", "--stimuli", tmp_path / "two.xlsx")
    assert "--sheet" in refusal(*start, "--text-column", "Story line")
    assert "--text-column" in refusal(*start, "--sheet", "main")
    assert "--per-line gives texts with no questions" in refusal(*start, "--per-line")
    assert "no text 'x'" in refusal(*start, "--sheet", "main", "--text-column", "Story line", "--text", "x")


def test_tokens_are_described_without_punctuation():
    corpus = from_texts(["Rain fell on Oslo. Then Ada Brook left."] * 2, ["Who left?", "Where?"], ["Ada Brook", "Oslo"])
    rows = token_rows(corpus, np.arange(2))
    assert rows.index.tolist() == [0, 1, 2, 3, 5, 6, 7, 9, 10, 11, 12, 14, 15, 16]
    assert rows.index[rows["is_entity"]].tolist() == [3, 6, 12, 15]
    assert rows.index[rows["is_answer"]].tolist() == [6, 12]
    assert rows.index[rows["near_answer"]].tolist() == [5, 6, 7, 9, 10, 11, 12]
    assert rows.at[2, "frequency"] > rows.at[0, "frequency"] > rows.at[6, "frequency"]


def test_words_between_spaces_are_marked_by_their_names_and_answer_spans():
    text = "Rain fell on Oslo. Then Ada Brook left - by boat."
    rows = token_rows(from_texts([text], ["How did she leave?"], ["by boat"], span_answers=True), np.arange(1))
    assert rows.index.tolist() == [0, 1, 2, 3, 4, 5, 6, 7, 9, 10]
    assert rows.index[rows["is_entity"]].tolist() == [3, 5, 6]
    assert rows.index[rows["is_answer"]].tolist() == [9, 10]
    assert rows.index[rows["near_answer"]].tolist() == [4, 5, 6, 7, 9, 10]


def test_a_spent_budget_leaves_each_logit_on_its_own_word():
    environment = Environment("NEAT/QA-v0", arguments={"budget": 2})
    logits = attention._logits([(environment, Random(environment.layout, 1))], np.arange(2), seed=0)
    second = environment.corpus.lengths[0]
    assert logits["item"].tolist() == [0, 1, second, second + 1] * 2


def test_table_5_finds_what_was_planted_and_judges_each_sign(tmp_path):
    rng, count = np.random.default_rng(0), 300
    names = rng.random(count) < 0.3
    words = {"frequency": rng.normal(5, 1.5, count), "is_entity": names, "is_answer": names & (rng.random(count) < 0.3)}
    words = pd.DataFrame(words).assign(item=range(count), word_index=np.arange(count) % 100)
    rows = pd.DataFrame({"subject": np.arange(8) // 2, "condition": terms.CONDITIONS * 4}).merge(words, how="cross")
    unprepared = rows["condition"] == "no-preview"
    frequency = (rows["frequency"] - rows["frequency"].mean()) / rows["frequency"].std()
    rows["logit"] = rng.normal(0, 0.3, len(rows)) + rng.normal(0, 0.2, count)[rows["item"]] + rows["subject"] / 10
    rows["logit"] += 0.5 * unprepared - frequency * np.where(unprepared, 0.9, 0.3) - rows["is_entity"]

    study, rows = Study("test", tmp_path), terms.coded(rows, PREDICTORS)
    fitted, _ = terms.selected_models(study, "table5", rows, ["logit"], PREDICTORS)
    table = table_5(fitted, rows).set_index("term")
    planted = {"Condition": 0.5, "LogWordFreq": -0.6, "Condition:LogWordFreq": -0.6, "IsNamedEntity": -1}
    assert table["estimate"][list(planted)].to_dict() == pytest.approx(planted, abs=0.07)
    assert table.at["Condition", "runs_agreeing"] == 4
    assert table.loc["IsNamedEntity", ["sign", "published_sign", "human_sign"]].tolist() == [
        "negative",
        "positive",
        "positive",
    ]
    assert pd.isna(table.at["Condition:IsCorrectAnswer", "estimate"])

    claims.of_table_5(study, "", table, terms.effects(fitted, "logit"), 4)
    found = verdicts(study)
    expected = {"Condition": "holds", "Condition:LogWordFreq": "holds", "IsCorrectAnswer": "holds"}
    expected |= {"IsNamedEntity": "fails", "PositionText": "fails", "Condition:IsCorrectAnswer": "fails"}
    assert {term: only(found, f"({term})") for term in expected} == expected

    means = panel_means(rows, Panel("logit", "is_entity", "condition")).set_index(["level", "x"])["mean"]
    assert means[True, 0] - means[False, 0] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("lead", "verdict"), [(0.05, "holds"), (0.0, "fails"), (-0.05, "fails")])
def test_accuracy_in_preview_is_judged_over_the_runs(tmp_path, lead, verdict):
    def result(baseline, seed, condition, accuracy, rate):
        config = SimpleNamespace(fixation_rate=0.42, seed=seed)
        episodes = SimpleNamespace(is_success=np.array([accuracy]), fixation_rate=np.array([rate]), metrics={})
        run = None if seed is None else SimpleNamespace(folder=seed, config=config)
        return SimpleNamespace(baseline=baseline, run=run, condition=condition, episodes=episodes)

    results = [result("read-all", None, condition, 0.8, 1) for condition in terms.CONDITIONS]
    for seed, noise in enumerate([-0.01, 0.012, 0.0, 0.003]):
        results += [
            result(None, seed, "preview", 0.6 + lead + noise, 0.33),
            result(None, seed, "no-preview", 0.6, 0.51),
        ]
        results += [result("random", seed, condition, 0.3 + noise, 0.4) for condition in terms.CONDITIONS]
    study = Study("test", tmp_path)
    tradeoff._claims_at_rate(study, tradeoff._scores(results), "")
    found = verdicts(study)
    assert only(found, "more accurately in Preview") == verdict
    assert [only(found, words) for words in ("fewer words", "close to people's", "beats random")] == ["holds"] * 3
