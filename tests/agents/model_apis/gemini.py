"""Gemini's API, for the scripted model server."""

from tests.agents.model_steps import Call, hold

ROUTE = r"/models/(?P<model>[^/:]+):streamGenerateContent$"


def messages(body):
    return [("assistant" if each["role"] == "model" else each["role"], each["parts"]) for each in body["contents"]]


def results(body):
    return [part["functionResponse"] for _, parts in messages(body) for part in parts if "functionResponse" in part]


def error(step):
    return {"error": {"code": step.status, "message": step.message, "status": "INVALID_ARGUMENT"}}


def events(step, model):
    def chunk(part, **more):
        return {"candidates": [{"content": {"role": "model", "parts": [part]}, **more}], "modelVersion": model}

    if step.text:
        yield chunk({"text": step.text})
    hold(step)
    last = {"functionCall": {"name": step.tool, "args": step.input}} if isinstance(step, Call) else {"text": ""}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    yield chunk(last, finishReason="STOP") | {"usageMetadata": usage}
