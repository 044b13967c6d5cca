"""Lists every field that the database holds. `python -m tests.release.stored_format` renews `stored_format.txt`."""

from pathlib import Path

from termyard.composition import standard_product

LISTING = Path(__file__).with_suffix(".txt")


def describe(schema, definitions):
    if "$ref" in schema:
        return describe(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return " | ".join(describe(each, definitions) for each in schema["anyOf"])
    if "properties" in schema:
        required = schema.get("required", ())
        fields = (
            f"{name}{'' if name in required else '?'}: {describe(field, definitions)}"
            for name, field in sorted(schema["properties"].items())
        )
        return "{\n  " + "\n".join(fields).replace("\n", "\n  ") + "\n}"
    if members := schema.get("prefixItems") or ([schema["items"]] if "items" in schema else None):
        return f"[{', '.join(describe(each, definitions) for each in members)}]"
    return " | ".join(map(repr, schema.get("enum", ()))) or schema.get("format") or schema.get("type", "any")


def listing():
    schemas = {name: row.model_json_schema(mode="serialization") for row, name in standard_product().tables.items()}
    return "".join(f"{name}: {describe(each, each.get('$defs'))}\n" for name, each in sorted(schemas.items()))


if __name__ == "__main__":
    LISTING.write_text(listing())
