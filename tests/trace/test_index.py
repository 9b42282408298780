"""Which files a trace may have to look into."""

import pytest

LOADER = "import importlib\nimportlib.import_module(f'{FOLDER}.{input()}')"


@pytest.mark.parametrize(
    ("loader", "code", "may_load"),
    [
        ("load.py", LOADER, True),
        ("shop/load.py", LOADER, True),
        ("blog/load.py", f"FOLDER = 'shop.plugins'\n{LOADER}", True),
        ("blog/load.py", f"FOLDER = 'themes'\n{LOADER}", False),
    ],
)
def test_a_loader_of_plugins_stays_in_its_program(traced, loader, code, may_load):
    tracer, _ = traced(f"\n--- shop/plugins/tax.py\nRATE = 1\n--- {loader}\n{code}")
    assert (loader in tracer.index.neighbours("shop/plugins/tax.py")) == may_load


@pytest.mark.parametrize(
    ("path", "is_found"),
    [("lib/util.py", True), ("lib/src/util.py", True), ("lib/scripts/util.py", False)],
)
def test_a_project_does_not_import_from_the_inner_folders_of_another(traced, path, is_found):
    files = {"app/requirements.txt": "", "app/run.py": "import util", "lib/setup.py": "", path: ""}
    tracer, _ = traced("".join(f"\n--- {name}\n{code}" for name, code in files.items()))
    assert tracer.index.imports_of("app/run.py") == ({path} if is_found else set())


@pytest.mark.parametrize("first", ["main.py", "a.py", "b.py", "c.py"])
def test_a_cycle_of_imports_has_one_reach_whichever_file_is_asked_first(traced, first):
    tracer, _ = traced("import a\n--- a.py\nimport b\n--- b.py\nimport a, c\n--- c.py\n")
    tracer.index.dependencies(first)
    tracer.index.dependents(first)
    assert tracer.index.dependencies("b.py") == {"a.py", "b.py", "c.py"}
    assert tracer.index.dependents("a.py") == {"main.py", "a.py", "b.py"}
