"""Prints the OpenAPI document without starting a server. `make types` turns it into the page's types."""

import json

from termyard.assembly import STANDARD
from termyard.transports.openapi import openapi_document

print(json.dumps(openapi_document(STANDARD.operations)))
