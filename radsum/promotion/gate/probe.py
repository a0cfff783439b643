"""The gate's fresh process. Like a user's script, it knows MLflow and nothing of radsum."""

import json
import sys
from pathlib import Path
from typing import Any


def answer(request: dict[str, Any]) -> dict[str, object]:
    import mlflow.pyfunc

    try:
        drafts = mlflow.pyfunc.load_model(request["uri"]).predict(request["rows"])
        return {"impressions": [None if "error" in d else d["impression"] for d in drafts]}
    except Exception as error:
        return {"error": type(error).__name__}


if __name__ == "__main__":
    Path("answer.json").write_text(json.dumps(answer(json.load(sys.stdin))))
