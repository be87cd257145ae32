"""Evaluates an Inspect task on one model with one seed, and leaves its log in the trial's `out`."""

import json
import os
import sys

from inspect_ai import eval as evaluate


def main() -> None:
    settings, given = json.loads(sys.argv[1]), json.loads(input())
    seed, level = given.pop("seed"), str(given.pop("model", ""))
    model = settings["models"].get(level) or settings["models"].get("") or {"name": level}
    logs = evaluate(
        settings["task"],
        model=model["name"],
        model_base_url=os.environ.get(model.get("base_url_env") or "") or model.get("base_url"),
        model_args=model.get("args", {}),
        task_args=given,
        seed=seed,
        log_dir=sys.argv[2],
        log_format="eval",
        display="none",
        **settings["options"],
    )
    for log in logs:
        if log.status != "success":
            sys.exit(f"Inspect's task ended with the status `{log.status}`. {log.error.message if log.error else ''}")


if __name__ == "__main__":
    main()
