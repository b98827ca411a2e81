"""`previewbot enrich`: a user's table as the input of a crawl, with the store beside it."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass

from previewbot.errors import UsageError
from previewbot.options import Options
from previewbot.store.database import Database
from previewbot.store.enrich.columns import parse_fills
from previewbot.store.enrich.job import Run, TableStore
from previewbot.store.enrich.lock import HeldLock, run_lock
from previewbot.store.enrich.stores import TextColumnStore, UrlColumnStore, find_url_column
from previewbot.store.enrich.table import UserTable
from previewbot.store.freshness import Scope
from previewbot.store.tables import prepare


@dataclass(frozen=True, kw_only=True)
class Request:
    database: str
    table: str | None
    text_columns: list[str]
    where: str | None
    fills: list[str]
    replace_if: list[str]
    dry_run: bool


@contextmanager
def open_table_store(
    request: Request, scope: Scope, show: Callable[[str], None], deadline: float
) -> Iterator[TableStore | None]:
    """Gives None if another run has this work."""
    options = scope.options
    with closing(Database(request.database, must_exist=True, read_only=request.dry_run)) as database:
        table = UserTable(database, request.table, options.id_column, request.where)
        make_store = _for_texts(request, table, options) if request.text_columns else _for_urls(request, table, scope)
        with nullcontext(HeldLock()) if request.dry_run else run_lock(database, table.name, options.shard) as lock:
            yield make_store(Run(table, prepare(database), scope, lock, show, deadline)) if lock else None


def _for_urls(request: Request, table: UserTable, scope: Scope) -> Callable[[Run], TableStore]:
    options = scope.options
    if options.links == "all":
        raise UsageError("To preview every link of a column, give it as --text-column.")
    url_name = find_url_column(table, options.url_column)
    fills = parse_fills(request.fills, request.replace_if, table, url_name, options.fields)
    for fill in fills:
        if fill.key in ("image_path", "favicon_path") and not scope.copies:
            raise UsageError(f"--fill {fill.column}={fill.key} needs copies: add -s IMAGES_STORE=FOLDER.")
    return lambda run: UrlColumnStore(run, url_name, fills)


def _for_texts(request: Request, table: UserTable, options: Options) -> Callable[[Run], TableStore]:
    if options.url_column:
        raise UsageError("Give --url-column or --text-column, not both; a column of URLs may be a --text-column too.")
    if request.fills or request.replace_if:
        raise UsageError(
            "--fill and --replace-if need one link in each row, and a --text-column may have many: "
            "join previewbot_links to previewbot_previews instead."
        )
    names = list(dict.fromkeys(map(table.find, request.text_columns)))
    if table.id_name in names:
        raise UsageError("A --text-column cannot be the id too, which is stored; choose another with --id-column.")
    return lambda run: TextColumnStore(run, names)
