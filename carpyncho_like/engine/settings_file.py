"""Writes a workspace's `settings.py` so that it holds only the user's own choices.

A default that stood there as code would hide every better default of a later version.
"""

import ast
import os
import shutil
from contextlib import suppress
from pathlib import Path

from carpyncho_like.config import LUMINOSITY_SETTINGS
from carpyncho_like.support.files import replacing
from carpyncho_like.support.resources import DEFAULT_SETTINGS

# What `init` of version 0.1.0 wrote into every workspace. This table never changes.
DEFAULTS_OF_0_1_0 = {
    "DATABASE_URL": None,
    "WORKERS": None,
    "MIN_PERIOD_DAYS": 0.1,
    "MAX_PERIOD_DAYS": 200.0,
    "MIN_POINTS": 30,
    "CLIP": True,
    "REMOVE_TRENDS": True,
    "FEETS_FEATURES": [],
    "KNOWN_PRIORITY": ["OGLE-4", "OGLE-3", "Gaia-DR3"],
    "THRESHOLD": None,
    "FIT_BELOW_FAP": 0.001,
    "LUMINOSITY_KS": (-0.6365, -2.347, 0.1747),
    "LUMINOSITY_H": (-0.5539, -2.302, 0.1781),
    "LUMINOSITY_J": (-0.2361, -1.830, 0.1886),
    "LUMINOSITY_FEH_SCALE": "DG22",
    "A_KS_PER_E_JK": 0.428,
    "A_KS_PER_E_HK": 1.104,
    "ALERT_TO": [],
    "ALERTS": ["new_candidates", "failed_units"],
    "SMTP_URL": "smtp://localhost:25",
    "MAIL_FROM": "carpyncho-like@localhost",
}
HEADING_OF_0_1_0 = b"The values shown are the defaults."
HEADING = b"A default holds until you set another value."


def write_template(path: Path) -> None:
    """Every setting with its default, as comments."""
    source = DEFAULT_SETTINGS.read_bytes()
    assignments = [node for node in ast.parse(source).body if isinstance(node, ast.Assign)]
    with replacing(path) as draft:
        draft.write_bytes(_comment_out(source, assignments))


def has_heading_of_0_1_0(path: Path) -> bool:
    """Whether the file still has the heading that version 0.1.0 wrote into it."""
    return HEADING_OF_0_1_0 in path.read_bytes()


def retire_old_defaults(path: Path) -> Path | None:
    """Comment out the lines that equal 0.1.0's defaults. Returns a copy of the file as it was,
    or None if there was nothing to change."""
    source = path.read_bytes()
    edited = _comment_out(source, _old_defaults(ast.parse(source)))
    edited = edited.replace(HEADING_OF_0_1_0, HEADING)
    if edited == source:
        return None
    copy = path.with_name(f"{path.name}.0.1.0")
    while copy.exists() and copy.read_bytes() != source:
        copy = copy.with_name(f"{copy.name}~")
    _write_like(path, copy, source)
    _write_like(path, path.resolve(), edited)
    return copy


def _old_defaults(module: ast.Module) -> list[ast.Assign]:
    """The assignments of an old default that the rest of the file can do without."""
    needed = _names_read(module)
    # The bands' relations only make sense together, so a choice of one keeps the others too.
    choices = [statement for statement in module.body if not _is_old_default(statement)]
    if any(_names_set(statement) & set(LUMINOSITY_SETTINGS) for statement in choices):
        needed |= set(LUMINOSITY_SETTINGS)
    found = []
    for statement in module.body:
        if isinstance(statement, ast.Assign) and _is_old_default(statement):
            is_needed = bool(_names_set(statement) & needed)
            if not is_needed and not _shares_a_line(statement, module):
                found.append(statement)
                continue
        # A default below this statement overrides it, and so is a choice.
        needed |= _names_set(statement)
    return found


def _is_old_default(assignment: ast.stmt) -> bool:
    if not isinstance(assignment, ast.Assign):
        return False
    name = " = ".join(ast.unparse(target) for target in assignment.targets)
    try:
        return ast.literal_eval(assignment.value) == DEFAULTS_OF_0_1_0[name]
    except (KeyError, ValueError):  # Not a setting, or not a plain value.
        return False


def _names_read(module: ast.Module) -> set[str]:
    names = set()
    for node in ast.walk(module):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.AugAssign):
            names.add(ast.unparse(node.target))
    return names


def _names_set(statement: ast.stmt) -> set[str]:
    """The names that a statement may set."""
    names = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
    may_set_any = bool(names & {"*", "exec", "globals", "locals"})
    return set(DEFAULTS_OF_0_1_0) if may_set_any else names


def _shares_a_line(statement: ast.stmt, module: ast.Module) -> bool:
    others = (other for other in module.body if other is not statement)
    return any(_lines(statement) & _lines(other) for other in others)


def _lines(statement: ast.stmt) -> set[int]:
    last = statement.end_lineno or statement.lineno
    return set(range(statement.lineno, last + 1))


def _comment_out(source: bytes, assignments: list[ast.Assign]) -> bytes:
    lines = source.splitlines(keepends=True)
    for assignment in assignments:
        for number in _lines(assignment):
            lines[number - 1] = b"# " + lines[number - 1]
    return b"".join(lines)


def _write_like(original: Path, path: Path, content: bytes) -> None:
    """With the original's owner and permissions, since the file may hold a password."""
    status = original.stat()
    with replacing(path) as draft:
        draft.touch(mode=0o600)
        draft.write_bytes(content)
        with suppress(PermissionError):  # Only root can give a file to someone else.
            os.chown(draft, status.st_uid, status.st_gid)
        shutil.copymode(original, draft)
