"""No module of the tool may import itself by any detour, whether in a function or only for its types."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def circle_in(package):
    graph = grimp.build_graph(package, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    imports[package] = set()  # it only offers its modules' names, on first use
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1]
    return None


@pytest.mark.parametrize("package", ["audit", "probes", "sims", "stats"])
def test_there_is_no_import_circle(package):
    assert circle_in(package) is None


def test_a_circle_that_is_only_for_types_is_found(tmp_path, monkeypatch):
    (tmp_path / "ring").mkdir()
    (tmp_path / "ring/__init__.py").touch()
    (tmp_path / "ring/a.py").write_text("def later():\n    import ring.b\n")
    (tmp_path / "ring/b.py").write_text("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import ring.a\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert set(circle_in("ring")) == {"ring.a", "ring.b"}
