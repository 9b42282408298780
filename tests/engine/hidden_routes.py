"""Programs in which a value takes a route that the tracer does not model.

The source shows a harmless default, and the route swaps in a value that a direct rewrite would
break. So a tracer that overlooks the route makes a wrong edit.
"""

IMPORTS = """\
import bisect, contextlib, dataclasses, functools, operator, queue, threading

import openai
"""
BOX = "class Box:\n    held = DEFAULT\nbox = Box()\n"

# Each route ends with `value` as what was `HIDDEN`.
ROUTES = {
    "setattr": f"{BOX}setattr(box, 'HELD'.lower(), HIDDEN)\nvalue = box.held",
    "setattr as a value": f"{BOX}functools.partial(setattr, box)('held', HIDDEN)\nvalue = box.held",
    "vars": f"{BOX}operator.setitem(vars(box), 'held', HIDDEN)\nvalue = box.held",
    "attrgetter": f"{BOX}box.kept = HIDDEN\nvalue = operator.attrgetter('kept')(box) or DEFAULT",
    "class pattern": f"{BOX}box.kept = HIDDEN\nvalue = DEFAULT\nmatch box:\n"
    "    case Box(kept=value): ...",
    "class made at run time": "class Box:\n    held = DEFAULT\n    def get(self):\n"
    "        return self.held\nBox().get()\n"
    "value = type('Sub', (Box,), {'held': HIDDEN})().get()",
    "descriptor": "class Slot:\n    def __get__(self, *_):\n        return HIDDEN\n"
    f"{BOX}Box.held = Slot()\nvalue = box.held",
    "replace": "@dataclasses.dataclass\nclass Box:\n    held: object\n"
    "value = functools.partial(dataclasses.replace, held=HIDDEN)(Box(DEFAULT)).held",
    "globals": "value = DEFAULT\noperator.ior(globals(), {'value': HIDDEN})",
    "exec": "value, other = DEFAULT, HIDDEN\nexec('value = other')",
    "reduce": "value = DEFAULT\nfunctools.reduce(\n"
    "    lambda _, pair: globals().update([pair]), [('value', HIDDEN)], None\n)",
    "bound method": "kept = [DEFAULT]\nadd = kept.append\nadd(HIDDEN)\nvalue = kept[-1]",
    "unbound method": "kept = [DEFAULT]\nlist.append(kept, HIDDEN)\nvalue = kept[-1]",
    "library mutator": "kept = [DEFAULT]\nbisect.insort(kept, HIDDEN, key=bool)\nvalue = kept[-1]",
    "enclosing container": "kept = [DEFAULT]\n{0: kept}.popitem()[1].append(HIDDEN)\n"
    "value = kept[-1]",
    "timer": "kept = [DEFAULT]\n"
    "timer = threading.Timer(0, lambda into: into.append(HIDDEN), [kept])\n"
    "timer.start()\ntimer.join()\nvalue = kept[-1]",
    "queue": "waiting = queue.Queue()\nwaiting.put(HIDDEN)\nvalue = waiting.get() or DEFAULT",
    "operator": "class Box:\n    def __matmul__(self, other):\n        return other\n"
    "value = Box() @ HIDDEN or DEFAULT",
    "sent to a generator": "def echo():\n    got = DEFAULT\n    while True:\n"
    "        got = yield got\n"
    "running = echo()\nnext(running)\nvalue = running.send(HIDDEN)",
    "swallowed error": "class Quiet(contextlib.suppress): ...\nvalue = HIDDEN\n"
    "with Quiet(KeyError):\n    {}[0]\n    value = DEFAULT",
    "decorator": "def swap(function):\n    return lambda: function(HIDDEN)\n@swap\n"
    "def pick(given=DEFAULT):\n    return given\nvalue = pick()",
    "methodcaller": "class Box:\n    def keep(self, given):\n        self.held = given\n"
    "box = Box()\nbox.keep(DEFAULT)\noperator.methodcaller('keep', HIDDEN)(box)\nvalue = box.held",
}

_TEXT = "[{'role': 'user', 'content': 'Hello'}]"
_PARTS = "[{'type': 'text', 'text': 'Hello'}]"
_GEMINI = "https://generativelanguage.googleapis.com/v1beta/openai/"
_CALL = "{}.chat.completions.create(model='gpt-4.1', messages={}{})"


def _printed(client="openai.OpenAI()", messages=_TEXT, more=""):
    return f"print({_CALL.format(client, messages, more)}.choices[0].message.content)"


# Each place has its default, its hidden value, and what the program does with `value`.
PLACES = {
    "client": ("openai.OpenAI()", f"openai.OpenAI(base_url={_GEMINI!r})", _printed("value")),
    "messages": (_TEXT, f"[{{'role': 'user', 'content': {_PARTS}}}]", _printed(messages="value")),
    "content": ("'Hello'", _PARTS, _printed(messages="[{'role': 'user', 'content': value}]")),
    "keyword": ("None", "['END']", _printed(more=", stop=value")),
    "result": (
        "None",
        _CALL.format("openai.OpenAI()", _TEXT, ""),
        "print(value.usage.prompt_tokens)",
    ),
}


def hide(route, place):
    default, hidden, use = PLACES[place]
    body = ROUTES[route].replace("DEFAULT", default).replace("HIDDEN", "hidden")
    return {"main.py": f"{IMPORTS}\nhidden = {hidden}\n{body}\n{use}\n".encode()}
