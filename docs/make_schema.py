"""Writes schema.md from the tables' own descriptions."""

from pathlib import Path

from carpyncho_like.catalog import schema, views
from carpyncho_like.catalog.models.base import Base

PAGE = Path(__file__).with_name("schema.md")


def page() -> str:
    about = {
        mapper.class_.__table__.name: mapper.class_.__doc__ for mapper in Base.registry.mappers
    }
    about |= {
        "catalog": "A view: one row for each source.",
        "observation": "A view: one row for each point.",
    }
    lines = ["# Schema", "", "Missing values are NULL. In PostgreSQL, quote names with capitals."]
    for table in [views.catalog, views.observation, *schema.metadata.tables.values()]:
        lines += ["", f"## `{table.name}`", "", about[table.name] or "", ""]
        lines += ["| column | unit | description |", "|---|---|---|"]
        lines += [f"| `{c.name}` | {c.info['unit']} | {c.info['description']} |" for c in table.c]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
