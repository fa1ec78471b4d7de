"""This name has moved to `charts/spec_text.py`."""

from ..charts.spec_text import with_brief_specs as with_brief_specs
