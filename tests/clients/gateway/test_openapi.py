import jsonschema
import openapi_spec_validator

from pie_contracts import Capability
from pie_gateway.http.openapi import describe
from rig import tidy_host, web


def validator(document, schema):
    """For a schema inside the document, whose references start at the document's top."""
    return jsonschema.Draft202012Validator(schema | {"components": document["components"]})


def arguments_of(document, path):
    return validator(document, document["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"])


async def test_the_document_is_valid_and_true_of_the_host():
    async with tidy_host(workers=["scene"]) as host, web(host) as http:
        document = (await http.get("/openapi.json")).json()
        openapi_spec_validator.validate(document)
        for each in (await host.call("manifest"))["capabilities"]:
            assert document["paths"][f"/{each['kind']}/{each['name']}"]["post"]["operationId"] == each["name"]
        edit = arguments_of(document, "/tool/scene_object_edit")
        assert edit.is_valid({"action": "create"}) and not edit.is_valid({"action": "explode"})

        for schema, response in [
            ("Health", await http.get("/health")),
            ("Instances", await http.get("/instances")),
            ("Manifest", await http.get("/manifest")),
            ("Envelope", await http.post(f"{document['servers'][0]['url']}/tool/scene_query")),
            ("Envelope", await http.post("/tool/scene_query", content="{")),
        ]:
            validator(document, {"$ref": f"#/components/schemas/{schema}"}).validate(response.json())
        assert (await http.get("/openapi.json", headers={"Authorization": ""})).status_code == 401


def test_a_schemas_references_still_lead_to_its_own_parts():
    def tree(leaf):
        return {
            "$id": "urn:tree",
            "type": "object",
            "properties": {
                "default": {"$ref": "#/$defs/Leaf"},
                "children": {"type": "array", "items": {"$ref": "#"}},
                "link": {"const": {"$ref": "#/data"}},
            },
            "$defs": {"Leaf": {"type": leaf}},
        }

    trees = [Capability(name=leaf, input_schema=tree(leaf)) for leaf in ("string", "number")]
    document = describe(trees, "http://127.0.0.1:1")
    openapi_spec_validator.validate(document)
    nested = {"children": [{"default": "a", "link": {"$ref": "#/data"}}]}
    assert arguments_of(document, "/tool/string").is_valid(nested)
    assert not arguments_of(document, "/tool/number").is_valid(nested)
