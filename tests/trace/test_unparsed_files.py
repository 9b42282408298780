"""A trace skips a file by its bytes. Each of these routes must still bring a `2` to the print."""

import pytest

from migrator.trace.origins import OriginKind

BASE = "class Base:\n    x = 1\n    def show(self):\n        print(self.x)\n"
SHOW = "def show(x):\n    print(x)\nshow(1)\n"
CHILD = "class Child({}):\n    x = 2\nChild().show()\n"

ROUTES = {
    "a subclass by way of a plain module": {
        "main.py": BASE,
        "a.py": "from main import Base",
        "b.py": "from a import Base\n" + CHILD.format("Base"),
    },
    "by way of two": {
        "main.py": BASE,
        "a.py": "from main import Base",
        "b.py": "from a import Base",
        "c.py": "import b\n" + CHILD.format("b.Base"),
    },
    "by way of stars": {
        "main.py": BASE,
        "a.py": "from main import Base",
        "b.py": "from a import *",
        "c.py": "from b import Base\n" + CHILD.format("Base"),
    },
    "under a new name": {
        "main.py": BASE,
        "a.py": "from main import Base as Parent\n" + CHILD.format("Parent"),
    },
    "under an assigned name": {
        "main.py": BASE,
        "a.py": "import main\nParent = main.Base",
        "b.py": "from a import Parent\n" + CHILD.format("Parent"),
    },
    "out of a table": {
        "main.py": BASE,
        "a.py": "from main import Base\nBASES = [object, Base]\n" + CHILD.format("BASES[1]"),
    },
    "out of a table with numbers for keys": {
        "main.py": BASE,
        "a.py": "from main import Base\nBASES = {1: Base}\n" + CHILD.format("BASES[1]"),
    },
    "as a second argument": {
        "main.py": BASE,
        "a.py": "from main import Base\ndef make(name, base):\n"
        "    class Child(base):\n        x = 2\n    return Child\nmake('c', Base)().show()",
    },
    "a mixin's sibling": {
        "main.py": "class Base:\n    def show(self):\n        print(self.x)\n",
        "a.py": "import main\nclass Mixin:\n    def set(self):\n        self.x = 2\n"
        "class Both(Mixin, main.Base): ...\n",
    },
    "an import that spans lines": {
        "main.py": SHOW,
        "a.py": "from main import (\n show,\n)\nshow(2)",
    },
    "a `from` on the line before": {
        "main.py": SHOW,
        "a.py": "import main\nfrom main \\\n  import show\nshow(2)",
    },
    "two statements on a line": {
        "main.py": SHOW,
        "a.py": "import os; from main import show\nshow(2)",
    },
    "two imports on a line": {
        "main.py": SHOW,
        "b.py": "x = 1",
        "a.py": "from b import x; from main import show\nshow(2)",
    },
    "a module under a new name": {"main.py": SHOW, "a.py": "import main as m  # note\nm.show(2)"},
    "a module that is handed on": {
        "main.py": SHOW,
        "a.py": "import main\ndef run(module, name):\n    getattr(module, name)(2)\n"
        "run(main, input())",
    },
    "a module's attribute inside an f-string": {
        "main.py": SHOW,
        "a.py": "import main\ntext = f'{main.show(2)}'",
    },
    "another project that is installed": {
        "lib/pyproject.toml": "",
        "lib/src/shared.py": "X = 2",
        "app/requirements.txt": "",
        "app/values.py": "from shared import X",
        "main.py": "from app.values import X\nprint(X)",
    },
}


@pytest.mark.parametrize("files", ROUTES.values(), ids=ROUTES)
def test_the_value_arrives(traced, files):
    others = "".join(f"\n--- {path}\n{code}" for path, code in files.items() if path != "main.py")
    tracer, main = traced(files["main.py"] + others)
    origins = tracer.origins(main.named("print")[-1].parent["args"]["value"])
    assert "2" in {origin.node.text for origin in origins if origin.kind is OriginKind.BUILT}
