"""JSON Schemas of the model, for schemas/ and for the OpenAPI document."""

from typing import Any

from pydantic import ConfigDict, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def dataclass_schema(self, schema: Any) -> dict[str, Any]:
        described = super().dataclass_schema(schema)
        return described | {"description": " ".join(schema["cls"].__doc__.split())}


def definitions_of(*models: Any, kept_at: str = "#/$defs/") -> dict[str, dict[str, Any]]:
    """By name, the schemas of `models` and of all that they hold."""
    # pydantic takes no configuration for a dataclass itself, only for something around it.
    adapter: TypeAdapter[Any] = TypeAdapter(
        tuple[*models],  # type: ignore[valid-type]
        config=ConfigDict(use_attribute_docstrings=True),
    )
    schema = adapter.json_schema(ref_template=kept_at + "{model}", schema_generator=_Generator)
    definitions: dict[str, dict[str, Any]] = schema["$defs"]
    return definitions
