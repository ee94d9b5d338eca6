"""Reads pairs of a model's name and a value's JSON. Prints what each way of validating gives."""

import json
import sys
import warnings

from pydantic import ValidationError

warnings.simplefilter("error")
sys.path.insert(0, sys.argv[1])
models = __import__("models")


def judge(validate, given):
    try:
        return [validate(given).model_dump(mode="json")]
    except ValidationError:
        return []


verdicts = []
for name, text in json.load(sys.stdin):
    model = getattr(models, name)
    from_python = judge(model.model_validate, json.loads(text))
    verdicts.append([from_python, judge(model.model_validate_json, text)])
json.dump(verdicts, sys.stdout)
