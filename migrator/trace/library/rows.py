"""What well-known functions and methods do with their arguments, one row each.

A name with a leading dot is a method that the project does not define. A name that ends in `*`
stands for all that start that way.
"""

from functools import partial
from operator import attrgetter

from migrator.syntax.literals import argument_at, dotted_name, keyword
from migrator.syntax.scopes import variable
from migrator.syntax.tree import Kind, Node
from migrator.trace.library import effects
from migrator.trace.library.effects import Callback, Row, Wraps, argument
from migrator.trace.memo import query
from migrator.trace.origins import OriginKind, Origins, unknown
from migrator.trace.steps import COPY, ELEMENT, ENTRY, KEY, Edge
from migrator.trace.tracer import Tracer
from migrator.trace.uses import UseKind

_FIRST, _RECEIVER = partial(argument_at, position=0), attrgetter("receiver")
_EACH = argument(0, (ELEMENT,), (ELEMENT,))
_READS = Row(looks=UseKind.PASSED, takes_stars=True)
_SHOWS = Row(looks=UseKind.SHOWN, takes_stars=True)
_RETRY_HOOKS = "stop wait retry before after before_sleep"
_BACKOFF_SETTINGS = (
    "wait_gen exception max_tries max_time jitter giveup factor base max_value interval logger "
    "backoff_log_level giveup_log_level"
)

_ROWS: dict[str, Row] = {
    # Containers
    "list tuple set frozenset collections.deque": Row(_EACH, is_container=True),
    "dict collections.OrderedDict": Row(effects.keyword_edges, is_container=True, takes_stars=True),
    "collections.defaultdict": Row(effects.default_entries, is_container=True),
    "reversed iter itertools.islice random.sample": Row(_EACH),
    "tqdm.tqdm tqdm.auto.tqdm tqdm.notebook.tqdm": Row(_EACH),
    "sorted": Row(_EACH, calls=effects.keyed(_FIRST)),
    "max min": Row(effects.extreme, calls=effects.keyed(_FIRST)),
    "filter": Row(argument(1, (ELEMENT,), (ELEMENT,)), calls=effects.filters),
    "map .map": Row(calls=effects.maps),
    "enumerate": Row(argument(0, (ELEMENT,), effects.column(1))),
    "zip": Row(effects.zipped),
    "next": Row(effects.following),
    "itertools.chain": Row(effects.chained),
    "random.choice": Row(argument(0, (ELEMENT,))),
    "copy.copy": Row(argument(0, (COPY,), (COPY,)), copies=_FIRST),
    "copy.deepcopy staticmethod": Row(argument(0)),
    "typing.cast": Row(argument(1), looks=UseKind.TYPE_TESTED),
    ".get .pop .popleft": Row(effects.looked_up),
    ".setdefault": Row(effects.looked_up, effects.default_as_entry),
    ".append .appendleft .add .insert": Row(inserts=effects.last_as_element),
    ".extend .extendleft": Row(inserts=_EACH),
    ".update": Row(inserts=effects.keyword_edges, takes_stars=True),
    ".copy": Row(effects.receiver((COPY,), (COPY,)), copies=_RECEIVER),
    ".values": Row(effects.receiver((ENTRY,), (ELEMENT,))),
    ".keys": Row(effects.receiver((KEY,), (ELEMENT,))),
    ".items": Row(effects.pairs),
    ".sort": Row(calls=effects.keyed(_RECEIVER)),
    ".index .count .remove .discard .clear .reverse .rotate .move_to_end": _READS,
    # Records
    "dataclasses.field attr.field attrs.field pydantic.Field pydantic.PrivateAttr": Row(
        effects.field_default, calls=effects.field_factory
    ),
    "dataclasses.replace copy.replace": Row(copies=_FIRST, takes_stars=True),
    "attr.evolve attrs.evolve": Row(copies=_FIRST, takes_stars=True),
    ".model_copy ._replace": Row(copies=_RECEIVER, takes_stars=True),
    # Concurrency. A coroutine, a task and a future stand for their result.
    "asyncio.run asyncio.create_task asyncio.ensure_future asyncio.wait_for asyncio.shield "
    ".run_until_complete .create_task": Row(argument(0)),
    ".result": Row(effects.receiver((), ())),
    "asyncio.gather tqdm.asyncio.tqdm.gather tqdm.asyncio.tqdm_asyncio.gather": Row(
        effects.gathered, takes_stars=True
    ),
    "asyncio.as_completed concurrent.futures.as_completed tqdm.asyncio.tqdm.as_completed "
    "tqdm.asyncio.tqdm_asyncio.as_completed": Row(_EACH),
    "asgiref.sync.sync_to_async asgiref.sync.async_to_sync": Row(
        argument(0), wraps=Wraps("thread_sensitive")
    ),
    "asyncio.to_thread anyio.to_thread.run_sync fastapi.concurrency.run_in_threadpool "
    "starlette.concurrency.run_in_threadpool .submit": Row(calls=effects.runs(0), takes_stars=True),
    ".run_in_executor": Row(calls=effects.runs(1), takes_stars=True),
    "threading.Thread multiprocessing.Process": Row(calls=effects.starts),
    "functools.partial": Row(calls=effects.runs(0, is_deferred=True), takes_stars=True),
    "fastapi.Depends fastapi.Security fastapi.params.Depends": Row(calls=effects.injects),
    # Readers
    "len": Row(looks=UseKind.COUNTED),
    "bool callable super": Row(looks=UseKind.TESTED),
    "isinstance issubclass .__new__": Row(looks=UseKind.TYPE_TESTED),
    "type": Row(looks=UseKind.TYPE_TESTED, is_text=True, most_arguments=1),
    "str repr json.dumps pprint.pformat .format": Row(
        looks=UseKind.PASSED, is_text=True, takes_stars=True
    ),
    "any all hash id int float format hasattr dir random.shuffle .join .write .writelines "
    ".writerow .writerows .encode .dump .dumps .render .assert* json.* orjson.* ujson.* pickle.* "
    "yaml.* toml.* hashlib.* textwrap.* dataclasses.asdict dataclasses.astuple attr.asdict "
    "attrs.asdict pandas.DataFrame requests.* httpx.* flask.jsonify flask.render_template "
    "fastapi.responses.* starlette.responses.* django.http.* django.shortcuts.render "
    "rest_framework.response.Response streamlit.write streamlit.json streamlit.markdown "
    "streamlit.code streamlit.text streamlit.dataframe streamlit.table": _READS,
    "print display pprint.pprint pprint.pp rich.print warnings.warn logging.* loguru.* "
    "structlog.* IPython.display.* icecream.* .print .debug .info .warning .warn .error "
    ".exception .critical": _SHOWS,
    # Decorators
    "classmethod property abc.* contextlib.contextmanager contextlib.asynccontextmanager "
    "functools.cached_property functools.wraps functools.cache typing.override typing.final "
    "typing.overload typing_extensions.override ratelimit.sleep_and_retry": Row(wraps=Wraps()),
    "functools.lru_cache": Row(wraps=Wraps("maxsize typed")),
    "streamlit.cache_resource streamlit.cache_data": Row(
        wraps=Wraps("ttl max_entries show_spinner show_time persist")
    ),
    "ratelimit.limits": Row(wraps=Wraps("calls period")),
    "tenacity.retry": Row(wraps=Wraps("reraise sleep retry_error_cls", _RETRY_HOOKS)),
    "backoff.on_exception": Row(wraps=Wraps(_BACKOFF_SETTINGS, "on_backoff on_giveup on_success")),
    "retry.retry": Row(wraps=Wraps("exceptions tries delay max_delay backoff jitter logger")),
    "stamina.retry": Row(
        wraps=Wraps("on attempts timeout wait_initial wait_max wait_jitter wait_exp_base")
    ),
    "retrying.retry": Row(
        wraps=Wraps(
            "stop_max_attempt_number stop_max_delay wait_fixed wait_random_min wait_random_max "
            "wait_exponential_multiplier wait_exponential_max retry_on_exception wrap_exception"
        )
    ),
}

_BY_NAME = {name: row for names, row in _ROWS.items() for name in names.split()}
_BY_PREFIX = {name[:-1]: row for name, row in _BY_NAME.items() if name.endswith("*")}
_PREFIXES = tuple(_BY_PREFIX)

# The hooks of tenacity that look at neither the arguments nor the result of an attempt.
BLIND_HOOKS = (
    "stop_", "wait_", "retry_if_exception", "retry_if_not_exception", "retry_unless_exception",
    "before_log", "after_log", "before_sleep_log",
)  # fmt: skip

_NO_ROW = Row()
_TYPED_DICT = Row(effects.keyword_edges, takes_stars=True)


def row_named(name: str) -> Row | None:
    if name in _BY_NAME or not name.startswith(_PREFIXES):
        return _BY_NAME.get(name)
    return next(row for prefix, row in _BY_PREFIX.items() if name.startswith(prefix))


def callee_origins(tracer: Tracer, function: Node) -> Origins:
    """A method that the project never defines needs no trace of its receiver."""
    name, root = function.name, function
    while root.kind is Kind.ATTRIBUTE:
        root = root["value"]
    if function.kind is Kind.ATTRIBUTE and name.islower() and name != "__class__":
        bindings = variable(root).bindings if root.kind is Kind.NAME else [root]
        is_imported = not bindings or any(node.kind is Kind.IMPORT_ALIAS for node in bindings)
        if not is_imported and not tracer.index.may_define(name, function.module.path):
            return unknown(function)
    return tracer.origins(function)


@query(empty="")
def library_name(tracer: Tracer, call: Node) -> str:
    """The dotted name of an imported callee, or `.method` for one that the project lacks."""
    if tracer.hints.is_opaque(call):
        return ""
    callees = callee_origins(tracer, call["func"])
    if callees and all(callee.kind is OriginKind.IMPORTED for callee in callees):
        names = {callee.name for callee in callees}
        return names.pop() if len(names) == 1 else ""
    if call.method and all(callee.is_opaque for callee in callees):
        return f".{call.method}"
    return ""


def _fitting(row: Row | None, call: Node) -> Row:
    if row is None:
        return _NO_ROW
    given = call.all("args")
    if row.most_arguments is not None and len(given) > row.most_arguments:
        return _NO_ROW
    return row if row.takes_stars or not any(argument.star for argument in given) else _NO_ROW


def row_of(tracer: Tracer, call: Node) -> Row:
    name = library_name(tracer, call)
    return _TYPED_DICT if tracer.hints.builds_dict(name) else _fitting(row_named(name), call)


def method_row(call: Node) -> Row:
    """The row of a method whose receiver is known to be a built-in container."""
    return _fitting(row_named(f".{call.method}"), call)


def insertions(row: Row, call: Node) -> tuple[Edge, ...]:
    return tuple(row.inserts(call)) if row.inserts else ()


def callback_of(tracer: Tracer, call: Node) -> Callback | None:
    calls = row_of(tracer, call).calls
    return calls(call) if calls else None


def receiver_edges(tracer: Tracer, call: Node) -> list[Edge]:
    """What a method passes on from its receiver. Only a container holds anything to take out."""
    passes = method_row(call).passes
    own = [edge for edge in passes(call) if edge.source is call.receiver] if passes else []
    return own if all(edge.taken for edge in own) or library_name(tracer, call) else []


def shows(tracer: Tracer, call: Node) -> bool:
    """Whether the call only puts its arguments on a screen or in a log."""
    if row_of(tracer, call).looks is not UseKind.SHOWN:
        return False
    if stream := keyword(call, "file"):
        return dotted_name(stream) in ("sys.stdout", "sys.stderr")
    return call.parent.kind is Kind.EXPR or not library_name(tracer, call).startswith(".")
