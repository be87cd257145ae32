"""Small studies whose outcome is `y`."""

import json


def protocol(lab, name, *, rule="m > -1000", **keys):
    document = {
        "format": 1,
        "id": name,
        "title": name,
        "foreknowledge": "none",
        "acquire": {"python": "sim.py:trial"},
        "columns": {"y": "float"},
        "endpoints": {"m": {"method": "mean", "of": "y"}},
        "predictions": {"big": {"claim": "It is big.", "criteria": {"it": rule}}},
        **keys,
    }
    return lab.write(f"{name}.yaml", json.dumps({key: value for key, value in document.items() if value is not None}))


def amending(name):
    return {"amends": {"id": name, "reason": "Second thoughts."}}


def csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [rows[0].keys(), *(row.values() for row in rows)])


def imported(lab, name, rows, **keys):
    keys = {"acquire": "external", "stopping": {"records": len(rows)}, "unit": "record", **keys}
    lab.study.file(protocol(lab, name, **keys))
    return lab.study.import_(name, lab.write(f"{name}.csv", csv(rows)))


def warnings(lab, draft):
    return {warning.code for warning in lab.study.check(draft).warnings} & {"will-be-post-hoc", "old-data"}


def assert_verifies(lab):
    assert lab.study.verify().faults == []
