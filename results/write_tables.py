"""Writes the tables of the README, docs/results.md and docs/papers.md from the summaries.

    python results/write_tables.py

A table stands in its page between the lines `<!-- table: NAME -->` and `<!-- end -->`.
"""

import csv
import re
import tomllib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "docs" / "results.md", ROOT / "docs" / "papers.md"]
MARKED = re.compile(r"(<!-- table: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
OTHER_DATASETS = {"inspired": "INSPIRED", "opendialkg": "OpenDialKG", "sgd-restaurants": "SGD"}

Row = dict[str, str]


@cache
def rows_of(folder: str, file: str = "summary.csv") -> list[Row]:
    if not (path := ROOT / "results" / folder / file).exists():
        return []
    with path.open(encoding="utf-8", newline="") as opened:
        return list(csv.DictReader(opened))


class Examples(NamedTuple):
    """What a table's systems were scored on."""

    dataset: str
    task: str
    limit: str = ""
    simulator: str = ""

    def rows(self, file: str = "summary.csv", **wanted: str) -> list[Row]:
        wanted = self._asdict() | wanted
        return [row for row in rows_of(self.dataset, file) if wanted.items() <= row.items()]

    def row(self, label: str, protocol: str, metric: str) -> Row:
        """Empty if the summary has none."""
        return next(iter(self.rows(label=label, protocol=protocol, metric=metric)), {})

    def required_row(self, label: str, protocol: str, metric: str) -> Row:
        if not (row := self.row(label, protocol, metric)):
            raise LookupError(f"The summary of {self} lacks {metric} of {label}.")
        return row


def number(value: str | float, form: str = ".3f") -> str:
    """Without the zero before the point."""
    return re.sub(r"^([+-]?)0\.", r"\1.", format(float(value), form)).replace("-", "−")


def with_interval(row: Row, name: str = "mean", prefix: str = "", form: str = ".3f") -> str:
    low, high = (number(row[prefix + end], form) for end in ("low", "high"))
    return f"{number(row[name], form)} ({low}\N{EN DASH}{high})"


class Column(NamedTuple):
    heading: str
    metric: str
    protocol: str = "standard"
    form: str = ".3f"
    interval: bool = False
    simulator: str | None = None
    """In place of the table's."""

    def cell(self, examples: Examples, label: str) -> str:
        examples = examples._replace(simulator=self.simulator or examples.simulator)
        row = examples.row(label, self.protocol, self.metric)
        return self.text(row) if row else ""

    def text(self, row: Row) -> str:
        return with_interval(row, form=self.form) if self.interval else number(row["mean"], self.form)


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cells) + " |" for cells in (header, *rows)]
    lines.insert(1, "|" + "---|" * len(header))
    return "\n".join(lines).replace("|  ", "| ")


def comparable_rows(examples: Examples, labels: str, column: Column) -> list[Row]:
    """The summary's row for each of the labels, which have commas between them."""
    rows = [examples.required_row(label, column.protocol, column.metric) for label in labels.split(", ")]
    if len({row["signature"] for row in rows}) > 1:
        raise ValueError(f"The rows of {examples} were scored by different rules. Make the older ones again.")
    return rows


def scores(examples: Examples, labels: str, columns: Sequence[Column], *, seeds: bool = False) -> str:
    rows = []
    for row in comparable_rows(examples, labels, columns[0]):
        count = [row["seeds"] if row["preset"] else ""] if seeds else []
        rows.append([f"`{row['label']}`", *count, *(column.cell(examples, row["label"]) for column in columns)])
    header = ["System", *(["Seeds"] if seeds else []), *(column.heading for column in columns)]
    return markdown(header, rows)


def by_dataset(datasets: Sequence[Examples], labels: str, columns: Sequence[Column]) -> str:
    """For each dataset, a row for each of the labels."""
    rows = []
    for examples in datasets:
        for place, row in enumerate(comparable_rows(examples, labels, columns[0])):
            cells = [
                column.text(examples.required_row(row["label"], column.protocol, column.metric)) for column in columns
            ]
            rows.append(["" if place else f"`{examples.dataset}`", f"`{row['label']}`", *cells])
    return markdown(["Dataset", "System", *(column.heading for column in columns)], rows)


def published(examples: Examples, label: str, metrics: Sequence[str]) -> str:
    """The figures that `bench report --protocol paper --published` quotes."""
    (file,) = (ROOT / "bench").rglob("published.toml")
    for table in tomllib.loads(file.read_text(encoding="utf-8"))["table"]:
        if examples.dataset in table["datasets"] and examples.task == table["task"] and "paper" in table["protocols"]:
            for name, figures in table["rows"].items():
                if name.lower() == label.removesuffix(" at full size"):
                    by_metric = dict(zip(table["metrics"], figures.split(), strict=True))
                    return " / ".join(number(by_metric[metric]) for metric in metrics)
    return ""


def beside_published(task: str, labels: str, heading: str, metrics: Sequence[str]) -> str:
    rows = []
    for label in labels.split(", "):
        cells = [f"`{label}`"]
        for examples in (Examples("redial", task), Examples("inspired", task)):
            ours = [examples.row(label, "paper", metric) for metric in metrics]
            cells += (
                [" / ".join(number(row["mean"]) for row in ours), published(examples, label, metrics)]
                if all(ours)
                else ["", ""]
            )
        rows.append(cells)
    return markdown([heading, "ReDial, ours", "Published", "INSPIRED, ours", "Published"], rows)


class Claim(NamedTuple):
    """That `label` is ahead of `versus`."""

    text: str
    label: str
    versus: str
    examples: Examples
    protocol: str
    metric: str

    def cells(self) -> list[str]:
        examples, protocol, metric = self.examples, self.protocol, self.metric
        ahead, behind = (examples.required_row(label, protocol, metric) for label in (self.label, self.versus))
        gap = float(ahead["mean"]) - float(behind["mean"])
        tests = examples.rows("differences.csv", label=self.label, versus=self.versus, protocol=protocol, metric=metric)
        if tests:
            ends = [number(tests[0][end], "+.3f") for end in ("low", "high") if tests[0][end]]
            interval, is_significant = " to ".join(ends), tests[0]["significant"] == "True"
        else:
            # A difference's standard error is at most the sum of its two sides', however they are correlated.
            margin = sum(float(row["high"]) - float(row["low"]) for row in (ahead, behind)) / 2
            interval = f"{number(gap - margin, '+.3f')} to {number(gap + margin, '+.3f')} †"
            is_significant = abs(gap) > margin
        verdict = "Not shown"
        if is_significant:
            verdict = "**Holds**" if gap > 0 else "**The reverse holds**"
        score = [metric]
        if protocol != "paper" and examples.task != "extract":
            score.append(f"`{protocol}`")
        if examples.dataset in OTHER_DATASETS:
            score.append(OTHER_DATASETS[examples.dataset])
        pair = f"`{self.label}` − `{self.versus}`"
        return [self.text, pair, ", ".join(score), number(gap, "+.3f"), interval, verdict]


def claims(listed: Sequence[Claim]) -> str:
    header = ["Claim", "Systems", "Score", "Difference", "95% interval", "Verdict"]
    return markdown(header, [claim.cells() for claim in listed])


def agreement() -> str:
    rows = [
        [
            row["rubric"],
            f"{row['n']} {row['unit']}s",
            *(with_interval(row, name, f"{name}_", ".2f") for name in ("spearman", "length")),
        ]
        for row in rows_of("crsarena-eval", "agreement.csv")
    ]
    return markdown(["Rubric", "Rated", "The judge", "Length alone"], rows)


def timed_extractors() -> str:
    labels, seconds = "nl2api-cot, pearl", Column("Seconds", "latency", form=".1f", interval=True)
    if any(
        "Calls were timed as: one at a time." not in row["notes"] for row in comparable_rows(TIMED, labels, seconds)
    ):
        raise ValueError("Some calls were timed in batches. Run multiwoz-h/timed.toml with an empty cache.")
    tokens = [Column(f"Tokens {way}", f"tokens-{way}", form=",.0f") for way in ("in", "out")]
    return scores(TIMED, labels, [*FILTERS[:2], seconds, *tokens])


def latency() -> str:
    rows = sorted(rows_of("timings"), key=lambda row: (row["task"], float(row["p50"])))
    if len({re.sub(r" \| precision.*", "", row["hardware"]) for row in rows}) > 1:
        raise ValueError("The timings are from several machines. Make them all again on one.")
    forms = {"p50": ",.0f", "p95": ",.0f", "throughput": ",.0f", "cold-start": ".1f", "memory": ",.0f"}
    return markdown(
        ["System", "Task", "p50 ms", "p95 ms", "Requests a second, best batch", "Cold start, s", "Peak MB"],
        [
            [f"`{row['label']}`", row["task"], *(number(row[name], form) for name, form in forms.items())]
            for row in rows
        ],
    )


REDIAL, INSPIRED = Examples("redial", "recommend"), Examples("inspired", "recommend")
OPENDIALKG = Examples("opendialkg", "recommend")
REDIAL_RESPONSES, INSPIRED_RESPONSES = Examples("redial", "respond"), Examples("inspired", "respond")
SAMPLED_RESPONSES = Examples("redial", "respond", limit="300")
MULTIWOZ, SGD = Examples("multiwoz-h", "extract", limit="100"), Examples("sgd-restaurants", "extract", limit="100")
EXTRACTED = [MULTIWOZ, MULTIWOZ._replace(dataset="multiwoz-h-2.4"), SGD]
TIMED = Examples("multiwoz-h", "extract", limit="40")

RECALL_10 = Column("R@10", "recall@10", interval=True)
RECALLS = [
    Column("R@1", "recall@1"),
    RECALL_10,
    Column("R@50", "recall@50"),
    Column("`novel` R@10", "recall@10", "novel"),
    Column("`novel` R@50", "recall@50", "novel"),
]
RESPONSES = [
    Column("BLEU-2", "bleu-2", interval=True),
    Column("ROUGE-L", "rouge-l"),
    Column("Distinct-2", "distinct-2"),
    Column("Context gain", "context-gain"),
    Column("Most common reply", "top-reply-share", form=".0%"),
]
FILTERS = [Column("EM", "em", interval=True), Column("F1", "f1", interval=True), Column("FED", "fed", form=".2f")]
PUBLISHED = "textcnn, bert, redial, kbrd, kgsf, trea, cola, vricr, unicrs, dcrs"
RECOMMENDERS = f"popularity, recent, dense, {PUBLISHED}, hybrid"
RESPONDERS = "constant, kbrd, unicrs, dcrs, hybrid"
FULL_SIZE = "dcrs at full size, unicrs at full size"

DCRS_CLAIMS = [
    Claim("DCRS recommends better than UniCRS", "dcrs", "unicrs", REDIAL, "paper", "recall@10"),
    Claim("", "dcrs", "unicrs", REDIAL, "novel", "recall@10"),
    Claim("", "dcrs", "unicrs", REDIAL, "novel", "recall@50"),
    Claim("", "dcrs", "unicrs", INSPIRED, "paper", "recall@10"),
    Claim("", "dcrs", "unicrs", OPENDIALKG, "standard", "recall@10"),
    Claim("DCRS recommends better than KBRD", "dcrs", "kbrd", REDIAL, "paper", "recall@10"),
    Claim("", "dcrs", "kbrd", REDIAL, "novel", "recall@10"),
    Claim("DCRS recommends better than CoLA", "dcrs", "cola", REDIAL, "paper", "recall@10"),
    Claim("DCRS is the best recommender", "dcrs", "vricr", REDIAL, "paper", "recall@50"),
    Claim("", "dcrs", "hybrid", REDIAL, "paper", "recall@10"),
    Claim("Knowledge graphs beat ReDial's autoencoder", "kgsf", "redial", REDIAL, "paper", "recall@10"),
    Claim("", "kgsf", "redial", REDIAL, "paper", "recall@50"),
    Claim("DCRS's responses are the most diverse", "dcrs", "unicrs", REDIAL_RESPONSES, "paper", "distinct-4"),
    Claim("", "dcrs", "unicrs", INSPIRED_RESPONSES, "paper", "distinct-4"),
    Claim("", "dcrs", "kbrd", REDIAL_RESPONSES, "paper", "distinct-4"),
    Claim("They are the closest to the references", "dcrs", "unicrs", REDIAL_RESPONSES, "paper", "bleu-2"),
    Claim("", "dcrs", "kbrd", REDIAL_RESPONSES, "paper", "bleu-2"),
    Claim("Entity prompts help", "dcrs", "dcrs-no-kp", REDIAL, "paper", "recall@10"),
    Claim("The demonstrations' entities help", "dcrs", "dcrs-no-id", REDIAL, "paper", "recall@10"),
    Claim("Alignment helps", "dcrs", "dcrs-no-sai", REDIAL, "paper", "recall@10"),
    Claim("", "dcrs", "dcrs-no-sai", REDIAL, "standard", "recall@50"),
    Claim("Contextualised prompts help", "dcrs", "dcrs-no-cp", SAMPLED_RESPONSES, "paper", "bleu-2"),
    Claim("", "dcrs", "dcrs-no-cp", SAMPLED_RESPONSES, "paper", "distinct-4"),
    Claim("The semantic mapping helps", "dcrs", "dcrs-no-smr", SAMPLED_RESPONSES, "paper", "bleu-2"),
    Claim("", "dcrs", "dcrs-no-smr", SAMPLED_RESPONSES, "paper", "distinct-4"),
    Claim("The retriever beats BM25", "dcrs", "dcrs-bm25", REDIAL, "paper", "recall@10"),
    Claim("", "dcrs", "dcrs-bm25", REDIAL, "novel", "recall@10"),
    Claim("", "dcrs", "dcrs-bm25", SAMPLED_RESPONSES, "paper", "bleu-2"),
    Claim("The retriever beats chance", "dcrs", "dcrs-random", REDIAL, "paper", "recall@10"),
    Claim("", "dcrs", "dcrs-random", SAMPLED_RESPONSES, "paper", "bleu-2"),
    Claim("Prompts beat concatenated demonstrations", "dcrs", "dcrs-concat", REDIAL, "paper", "recall@10"),
    Claim("", "dcrs", "dcrs-concat", SAMPLED_RESPONSES, "paper", "bleu-2"),
    Claim("", "dcrs", "dcrs-concat", SAMPLED_RESPONSES, "paper", "distinct-4"),
    Claim("More demonstrations help", "dcrs", "dcrs [demonstrations=1]", SAMPLED_RESPONSES, "paper", "bleu-2"),
    Claim("", "dcrs [demonstrations=5]", "dcrs", SAMPLED_RESPONSES, "paper", "bleu-2"),
]
PEARL_CLAIMS = [
    Claim("Reasoning is slower than PEARL", "nl2api-cot", "pearl", TIMED, "standard", "latency"),
    Claim("PEARL is more accurate than reasoning", "pearl", "nl2api-cot", TIMED, "standard", "em"),
    Claim("", "pearl", "nl2api-cot", TIMED, "standard", "f1"),
    *(
        Claim(text if (examples, metric) == (MULTIWOZ, "em") else "", "pearl", versus, examples, "standard", metric)
        for text, versus in [
            ("PEARL is more accurate than NL2API", "nl2api-icl"),
            ("PEARL is more accurate than OperatorLLM", "operatorllm-icl"),
        ]
        for examples in (MULTIWOZ, SGD)
        for metric in ("em", "f1")
    ),
]

TABLES: dict[str, Callable[[], str]] = {
    "headline": lambda: scores(
        REDIAL,
        "popularity, kbrd, unicrs, dcrs, hybrid, fusion",
        [
            Column("Recall@10", "recall@10", interval=True),
            Column("Recall@50", "recall@50", interval=True),
            Column("Recall@50 without repeats", "recall@50", "novel", interval=True),
        ],
    ),
    "redial-recommend": lambda: scores(
        REDIAL,
        f"{RECOMMENDERS}, hybrid [encoder=sentence-transformers/all-mpnet-base-v2], fusion, "
        "dcrs-bm25, dcrs-random, dcrs-concat, dcrs-no-id, dcrs-no-sai, dcrs-no-kp",
        RECALLS,
        seeds=True,
    ),
    "redial-respond": lambda: scores(REDIAL_RESPONSES, RESPONDERS, RESPONSES),
    "redial-generator": lambda: scores(
        SAMPLED_RESPONSES,
        "constant, dcrs, dcrs [demonstrations=1], dcrs [demonstrations=5], "
        "dcrs-bm25, dcrs-random, dcrs-concat, dcrs-no-smr, dcrs-no-cp",
        [
            Column("BLEU-2", "bleu-2", "paper", interval=True),
            Column("ROUGE-L", "rouge-l", "paper"),
            Column("Distinct-4", "distinct-4", "paper"),
        ],
    ),
    "redial-converse": lambda: scores(
        Examples("redial", "converse", limit="300", simulator="attributes"),
        "popularity, kbrd [replies=template], unicrs [replies=template], dcrs [replies=template], "
        "hybrid [replies=template]",
        [
            Column("Success in round 1", "success-by-1"),
            Column("Success@10, `silent`", "success@10", simulator="silent"),
            Column("Success@10, `attributes`", "success@10", interval=True),
            Column("Rounds, `attributes`", "rounds", form=".2f"),
        ],
    ),
    "inspired-recommend": lambda: scores(INSPIRED, f"{RECOMMENDERS}, {FULL_SIZE}", RECALLS, seeds=True),
    "inspired-respond": lambda: scores(INSPIRED_RESPONSES, RESPONDERS, RESPONSES),
    "opendialkg-recommend": lambda: scores(
        OPENDIALKG, "popularity, recent, dense, kbrd, kgsf, unicrs, dcrs, hybrid", RECALLS, seeds=True
    ),
    "agreement": agreement,
    "mentions": lambda: by_dataset([sample._replace(limit="") for sample in EXTRACTED], "mentions", FILTERS),
    "llm-extractors": lambda: by_dataset(EXTRACTED, "mentions, nl2api-icl, operatorllm-icl, pearl", FILTERS),
    "timed-extractors": timed_extractors,
    "latency": latency,
    "published-recommend": lambda: beside_published(
        "recommend", f"popularity, {PUBLISHED}, {FULL_SIZE}", "Recall@10 / 50", ["recall@10", "recall@50"]
    ),
    "published-respond": lambda: beside_published(
        "respond",
        "constant, kbrd, kgsf, unicrs, dcrs",
        "BLEU-2 / ROUGE-L / Distinct-2",
        ["bleu-2", "rouge-l", "distinct-2"],
    ),
    "dcrs-claims": lambda: claims(DCRS_CLAIMS),
    "pearl-claims": lambda: claims(PEARL_CLAIMS),
}


def with_tables(page: str) -> str:
    return MARKED.sub(lambda found: f"{found[1]}\n{TABLES[found[2]]()}\n\n{found[3]}", page)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_tables(page.read_text(encoding="utf-8")), encoding="utf-8")
