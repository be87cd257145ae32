"""Runs a notebook in a kernel of this Python, and writes it and its results to the trial's `out`."""

import json
import sys
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

# The value of the last cell, if that is a mapping or a list of them; or else the variables that columns name.
_COLLECT = """\
def _audit_results(last, names, path):
    import json

    is_records = isinstance(last, dict) or (isinstance(last, list) and last and isinstance(last[0], dict))
    has_them = is_records and set(names) <= set(last if isinstance(last, dict) else last[0])
    found = last if has_them else {{name: globals()[name] for name in names if name in globals()}}
    with open(path, "w", encoding="utf-8") as stream:
        json.dump(found, stream, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))


_audit_results(globals().get("Out", {{}}).get({last}), {names!r}, {path!r})
"""


def _cell(source: str) -> Any:
    return {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": source}


def _prepared(settings: dict[str, Any], given: dict[str, Any], out: Path) -> Any:
    document = json.loads(Path(settings["notebook"]).read_bytes())
    cells = document["cells"]
    after = max((number for number, cell in enumerate(cells, 1) if cell["metadata"]), default=0)
    cells.insert(after, _cell("\n".join(f"{name} = {value!r}" for name, value in {"out": str(out), **given}.items())))
    if settings["columns"]:
        path = str(out / "results.json")
        cells.append(_cell(_COLLECT.format(last=len(cells), names=settings["columns"], path=path)))
    return nbformat.reads(json.dumps(document), 4)  # type: ignore[no-untyped-call]


def main() -> None:
    settings, out = json.loads(sys.argv[1]), Path(sys.argv[2])
    notebook = _prepared(settings, json.loads(input()), out)
    # With no folders to search, the only kernel is that of this Python.
    manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    folder = {"metadata": {"path": str(Path(settings["notebook"]).parent)}}
    client = NotebookClient(notebook, manager, resources=folder, startup_timeout=300, shutdown_kernel="immediate")
    try:
        client.execute(cleanup_kc=True)
    except CellExecutionError as error:
        sys.exit(f"A cell raised {error.ename}: {error.evalue}")
    finally:
        for output in (output for cell in notebook.cells for output in cell.outputs if output.output_type == "stream"):
            (sys.stdout if output.name == "stdout" else sys.stderr).buffer.write(output.text.encode(errors="replace"))
        (out / "executed.ipynb").write_text(json.dumps(notebook, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main()
