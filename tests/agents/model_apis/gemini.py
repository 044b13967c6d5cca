"""Gemini's API, for replies of text."""

ROUTE = r"/models/(?P<model>[^/:]+):streamGenerateContent$"


def messages(body):
    return [("assistant" if each["role"] == "model" else each["role"], each["parts"]) for each in body["contents"]]


def events(step, model):
    candidate = {"content": {"role": "model", "parts": [{"text": step.text}]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    yield {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}
