"""Finds changes that would break a client of a release, in a response or the OpenAPI document. Additions are fine."""

from math import inf

UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")


def answer_breaks(old, new, where):
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from answer_breaks(value, new[key], f"{where}.{key}") if key in new else [f"{where}.{key} is gone"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) != len(new):
        yield f"{where} had a length of {len(old)}, and has {len(new)}"
    elif isinstance(old, list) and isinstance(new, list):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from answer_breaks(*pair, f"{where}.{index}")
    elif old != new:
        yield f"{where} was {old!r}, and is {new!r}"


def api_breaks(old, new):
    """Schemas are compared by their structure, since their names are no part of the API."""
    inputs, outputs = SchemaComparer(old, new, is_input=True), SchemaComparer(old, new, is_input=False)
    for path, methods in old["paths"].items():
        for method, before in methods.items():
            route = f"{method.upper()} {path}"
            if not (after := new["paths"].get(path, {}).get(method)):
                yield f"{route} is gone"
                continue
            if before.get("operationId") not in (None, after.get("operationId")):
                yield f"{route} is no longer the operation {before['operationId']}"
            if before.get("x-for-agents") and not after.get("x-for-agents"):
                yield f"{route} is no longer for agents"
            if before.get("security") == [] and after.get("security") != []:
                yield f"{route} now needs a token"
            yield from inputs.compare(_parameters(before), _parameters(after), f"{route} parameters")
            yield from _body_breaks(
                inputs, before.get("requestBody", {}), after.get("requestBody", {}), f"{route} body"
            )
            for status, response in before["responses"].items():
                if status in after["responses"]:
                    yield from _body_breaks(outputs, response, after["responses"][status], f"{route} {status}")
                else:
                    yield f"{route} no longer answers {status}"
    yield from inputs.compare(_messages(old, "attach"), _messages(new, "attach"), "client message")
    yield from outputs.compare(_messages(old, "hello"), _messages(new, "hello"), "server message")


class SchemaComparer:
    """Compares two schemas.

    An input must accept all that it did, and an output must give all it did, in no new type.
    """

    def __init__(self, old_document, new_document, *, is_input):
        self._old_document, self._new_document, self._is_input = old_document, new_document, is_input

    def compare(self, old, new, where, parents=()):
        if (pair := (id(old), id(new))) in parents:  # A schema may contain itself.
            return
        before, after = _variants(self._old_document, old), _variants(self._new_document, new)
        if self._is_input and "any" in after:
            return
        if self._is_input and "number" in after:
            after.setdefault("integer", after["number"])
        for kind, variant in before.items():
            is_message = kind.startswith("`")
            if kind in after:
                place = f"{where} {kind}" if is_message else where
                yield from self._compare_variant(variant, after[kind], place, (*parents, pair))
            elif is_message:
                yield f"{where} {kind} is gone"
            elif self._is_input or kind not in ("null", "any"):
                yield f"{where} can no longer be {kind}"
        if not self._is_input and "any" not in before:
            yield from (f"{where} can now be {kind}" for kind in after if kind not in before and kind[0] != "`")

    def _compare_variant(self, old, new, where, parents):
        if values := _values(new):
            yield from (f"{where} can no longer be {each!r}" for each in _values(old) if each not in values)
        if self._is_input:
            yield from _narrowings(old, new, where)
        fields = new.get("properties", {})
        for name, field in old.get("properties", {}).items():
            if name not in fields:
                yield f"{where}.{name} is gone"
                continue
            yield from self.compare(field, fields[name], f"{where}.{name}", parents)
            if self._is_input and "default" in field and field["default"] != fields[name].get("default"):
                yield f"{where}.{name} has another default"
            if not self._is_input and name in old.get("required", ()) and name not in new.get("required", ()):
                yield f"{where}.{name} may now be left out"
        if (members := _members(old)) is not None:
            yield from self.compare(members, _members(new) or {}, f"{where}[]", parents)


def _narrowings(old, new, where):
    yield from (
        f"{where}.{name} is now required" for name in new.get("required", ()) if name not in old.get("required", ())
    )
    if _values(new) and not _values(old):
        yield f"{where} now takes only {_values(new)}"
    if new.get("pattern") not in (None, old.get("pattern")):
        yield f"{where} has another pattern"
    yield from (f"{where} has a lower {key}" for key in UPPER_LIMITS if new.get(key, inf) < old.get(key, inf))
    yield from (f"{where} has a higher {key}" for key in LOWER_LIMITS if new.get(key, -inf) > old.get(key, -inf))


def _body_breaks(comparer, old, new, where):
    if new.get("required") and not old.get("required"):
        yield f"{where} is now required"
    for media_type, content in old.get("content", {}).items():
        if media_type in new.get("content", {}):
            yield from comparer.compare(content["schema"], new["content"][media_type]["schema"], where)
        else:
            yield f"{where} is no longer {media_type}"


def _parameters(operation):
    """Returns an operation's parameters as the schema of one object."""
    named = {f"{each['in']}.{each['name']}": each for each in operation.get("parameters", ())}
    return {
        "type": "object",
        "properties": {name: each["schema"] for name, each in named.items()},
        "required": [name for name, each in named.items() if each.get("required")],
    }


def _messages(document, one_of_them):
    """No route refers to the socket's messages, so each direction's union is found by a message that it holds."""
    unions = (each for each in document["components"]["schemas"].values() if "anyOf" in each or "oneOf" in each)
    return next((each for each in unions if f"`{one_of_them}`" in _variants(document, each)), {"anyOf": []})


def _variants(document, schema):
    """The alternatives of a schema by their JSON types, or for messages by the value of their `type` field."""
    if "$ref" in schema:
        return _variants(document, document["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
    if (union := schema.get("anyOf", schema.get("oneOf"))) is not None:
        variants = {}
        for each in union:
            for kind, variant in _variants(document, each).items():
                variants[kind] = _either(variants[kind], variant) if kind in variants else variant
        return variants
    if tag := schema.get("properties", {}).get("type", {}).get("const"):
        return {f"`{tag}`": schema}
    return {schema.get("type", "any"): schema}


def _either(one, other):
    """Merges two alternatives of one type into one schema."""
    if _values(one) and _values(other):
        return {"enum": _values(one) + _values(other)}
    assert _values(one) or _values(other), f"The comparer cannot tell these alternatives apart: {one} and {other}"
    return other if _values(one) else one


def _values(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum", [])


def _members(schema):
    """The schema of an array's items, or of a map's values."""
    candidates = (
        schema.get("items"),
        schema.get("additionalProperties"),
        *schema.get("patternProperties", {}).values(),
    )
    return next((each for each in candidates if isinstance(each, dict)), None)
