"""embed, search and eval."""

import json
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import crawler
from crawler.cli.shared import Duration, db_option, plain
from crawler.errors import CrawlerError
from crawler.wording import count, some

if TYPE_CHECKING:
    from crawler.search import EmbedSummary, Evaluation, Hit
    from crawler.search.intervals import Estimate

_MODE = click.Choice(["keyword", "vector", "hybrid"])
_AGE_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))
_CONTEXT_HITS = 30
_FILTERS = ("source", "version", "country", "language", "url_prefix", "fresh")


class _Search(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """An unknown option is the query if there is no other, as in: crawler search --dry-run."""
        try:
            return super().parse_args(ctx, args.copy())
        except click.NoSuchOption as error:
            unknown = next((word for word in args if word.startswith(error.option_name)), error.option_name)
            others = [word for word in args if word != unknown]
            with suppress(click.NoSuchOption):
                if not self.make_context(ctx.info_name, others.copy(), ctx.parent).params["query"]:
                    return super().parse_args(ctx, [*others, "--", unknown])
            raise click.UsageError(f"{error.format_message()} To search for it, put -- first.", ctx) from None


@click.command(cls=_Search)
@click.argument("query", nargs=-1)
@db_option
@click.option("-k", "--limit", "k", type=int, help="How many hits.  [default: 10, or 30 with --context]")
@click.option("--mode", type=_MODE, help="[default: hybrid once there are vectors, else keyword]")
@click.option("--source", metavar="NAME", multiple=True, help="Only this source. Repeatable.")
@click.option("--version", metavar="LABEL", help="Only pages of this version. 3.2 covers 3.2.4.")
@click.option("--country", metavar="CC", help="Only pages as seen from this country.")
@click.option("--language", "--lang", metavar="LANG", help="Only pages in this language.")
@click.option("--url-prefix", metavar="URL", help="Only pages whose URL starts with this.")
@click.option("--fresh", type=Duration(), help="Only pages fetched within this time, such as 30d.")
@click.option("--prefer-recent", is_flag=True, help="Favour pages that changed lately.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, one hit a line.")
@click.option(
    "--context", type=click.IntRange(1), metavar="TOKENS", help="Print cited chunks within this budget."
)
@click.option("--log", is_flag=True, help="Record the query and what it returned.")
@click.option("--show-log", is_flag=True, help="Print the recorded searches as JSON Lines instead.")
def search(
    query: tuple[str, ...],
    db: Path,
    k: int | None,
    as_json: bool,
    context: int | None,
    show_log: bool,
    **options: Any,
) -> None:
    """Find the chunks that best answer QUERY.

    Any text is a valid query. Quote it, or put -- before it, if a word of it starts with a dash.
    """
    from crawler.search import WEAK_MATCH, cited_context

    if show_log:
        _print_log(db)
        return
    with crawler.Corpus(db) as corpus:
        k = k if k is not None else _CONTEXT_HITS if context else 10
        hits = corpus.search(" ".join(query), k=k, max_tokens=context, **options)
    if not hits:
        filters = " with these filters" * any(map(options.get, _FILTERS))
        click.echo(f"Nothing matches{filters}{f' within {context} tokens' if context else ''}.", err=True)
        return
    if hits[0].weak and (as_json or not context):  # the cited passages say so themselves
        click.echo(WEAK_MATCH, err=True)
    if as_json:
        click.echo("\n".join(json.dumps(hit.as_json()) for hit in hits))
    elif context:
        click.echo(plain(cited_context(hits)), nl=False)
    else:
        click.echo("\n\n".join(_shown(number, hit) for number, hit in enumerate(hits, 1)))


def _print_log(db: Path) -> None:
    from crawler.store import database
    from crawler.store.index import query_log

    with closing(database.open_reader(db)) as connection:
        for entry in query_log.entries(connection):
            click.echo(json.dumps(entry))


def _shown(number: int, hit: "Hit") -> str:
    version = hit.version and f"version {hit.version}"
    where = ", ".join(filter(None, [hit.source, version, hit.country, f"fetched {_ago(hit.age)}"]))
    lines = [
        f"{number:>2}. {click.style(_line(hit.path), bold=True)}",
        f"    {click.style(_line(hit.link), fg='cyan')}  {click.style(f'({_line(where)})', dim=True)}",
        f"    {_highlighted(hit)}",
    ]
    if others := [*hit.also_at, *(each.link for each in hit.near_duplicates)]:
        lines.append(click.style(f"    also at {_line(some(others, 3))}", dim=True))
    return "\n".join(lines)


def _line(text: str) -> str:
    return " ".join(plain(text).split())


def _highlighted(hit: "Hit") -> str:
    parts, done = [], 0
    for start, end in hit.highlights:
        parts += [plain(hit.excerpt[done:start]), click.style(hit.excerpt[start:end], fg="yellow", bold=True)]
        done = end
    return "".join(parts) + plain(hit.excerpt[done:])


def _ago(seconds: float) -> str:
    for unit, length in _AGE_UNITS:
        if whole := int(seconds // length):
            return f"{count(whole, unit)} ago"
    return "just now"


@click.command()
@db_option
@click.option(
    "--model",
    help="A Hugging Face ONNX model, a folder, or the endpoint's model."
    "  [default: the database's, at first Xenova/all-MiniLM-L6-v2]",
)
@click.option("--endpoint", metavar="URL", help="An OpenAI-compatible API. Its key is $CRAWLER_EMBED_KEY.")
@click.option("--onnx-file", metavar="PATH", help="Which ONNX file of the model to run.")
@click.option(
    "--pooling",
    type=click.Choice(["mean", "cls", "last", "max", "weightedmean"]),
    help="[default: the model's, or mean]",
)
@click.option("--query-prefix", help='Put before each query, such as "query: ".')
@click.option("--passage-prefix", help='Put before each chunk, such as "passage: ".')
@click.option(
    "--window", type=int, metavar="TOKENS", help="Tokens read at a time. Longer chunks get several vectors."
)
@click.option("--tokenizer", help="How the endpoint's model counts tokens.  [default: o200k_base]")
@click.option("--batch-size", default=32, show_default=True, help="Inputs in one request.")
@click.option("--workers", type=int, help="Batches at once.  [default: every core, or 4 requests]")
@click.option("--cluster", metavar="ADDRESS", help="Embed on this Dask scheduler's workers.")
@click.option("--replace", is_flag=True, help="Drop the stored vectors first, to change the model.")
def embed(db: Path, cluster: str | None, **options: Any) -> None:
    """Give a vector to each chunk that lacks one. Stop it at any time: the next run goes on."""
    from crawler.cli.display import counting
    from crawler.engine.workers.dask import cluster_executor
    from crawler.engine.workers.pool import WorkerLost

    with (
        crawler.Corpus(db) as corpus,
        cluster_executor(cluster) if cluster else nullcontext() as executor,
        counting("Embedding") as advance,
    ):
        try:
            summary = corpus.embed(executor=executor, on_progress=advance, **options)
        except WorkerLost as error:
            raise CrawlerError("the model crashed several workers: they may need more memory") from error
    _summarise(summary)


def _summarise(summary: "EmbedSummary") -> None:
    from crawler.cli.summary import embedding_line, refusal_lines

    click.echo("\n".join([embedding_line(summary), *refusal_lines(summary)]), err=True)
    if summary.has_failed:
        raise CrawlerError("every chunk was refused: check --window and --tokenizer")


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> list[int]:
    try:
        return [int(number) for number in (text or "").replace(",", " ").split()]
    except ValueError:
        raise click.BadParameter("give whole numbers, such as 200,350,512") from None


@click.command("eval")
@click.argument("questions", type=click.Path(path_type=Path))
@db_option
@click.option("--mode", "modes", type=_MODE, multiple=True, help="Only this mode; may be repeated.")
@click.option("--chunk-tokens", metavar="N,N", callback=_numbers, help="Compare these chunk sizes.")
@click.option("--overlap", metavar="N,N", callback=_numbers, help="Compare these overlaps.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, one mode and setting a line.")
def evaluate(questions: Path, db: Path, as_json: bool, **options: Any) -> None:
    """Measure search on QUESTIONS: JSON Lines or CSV with question, url and answer."""
    from crawler.cli.display import counting

    with crawler.Corpus(db) as corpus, counting("Embedding") as advance:
        scores = corpus.evaluate(questions, on_progress=advance, **options)
    if as_json:
        click.echo("\n".join(json.dumps(score.as_json()) for score in scores))
    else:
        _print_scores(scores)
        _print_misses(
            max(reversed(scores), key=lambda score: (score.mode == "hybrid", score.mrr_at_10.value))
        )


def _print_scores(scores: list["Evaluation"]) -> None:
    row = "{:<8} {:>6} {:>7} {:>9}  {:<17} {:<17} {}".format
    click.echo(f"{len(scores[0].ranks)} questions; 95% confidence intervals in brackets\n")
    click.echo(row("mode", "tokens", "overlap", "chunks", "hit@1", "hit@5", "MRR@10"))
    for score in scores:
        figures = map(_figure, (score.hit_at_1, score.hit_at_5, score.mrr_at_10))
        click.echo(row(score.mode, score.chunk_tokens, score.overlap, f"{score.passages:,}", *figures))


def _figure(estimate: "Estimate") -> str:
    return f"{estimate.value:.2f} [{estimate.low:.2f}-{estimate.high:.2f}]"


def _print_misses(score: "Evaluation") -> None:
    if score.misses:
        click.echo(
            f"\nNot in the first 5 ({score.mode}, {score.chunk_tokens} tokens, overlap {score.overlap}):"
        )
    for miss in sorted(score.misses, key=lambda miss: miss.why):
        rank = f" (rank {miss.rank})" if miss.rank else ""
        click.echo(f"  {miss.why}{rank}: {_line(miss.question.question)}")
        wanted, got = _line(miss.question.url or "any page"), _line(miss.first_hit or "nothing")
        click.echo(f"      wanted {wanted}, got {got}")
