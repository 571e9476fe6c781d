"""demo: the main job, on a copy of a bundled table."""

from __future__ import annotations

import sys

from .._demo import demo_table
from .._display import _cells
from .._display._card import Rows
from .._display._cells import counted, size
from .._display._grid import grid
from . import _output
from ._common import Arguments, Commands, add_command
from ._formats import takes_colour


def add_commands(commands: Commands) -> None:
    """Add this group's commands."""
    parser = add_command(commands, "demo", demo, storage=False)
    parser.add_argument("--keep", metavar="DIRECTORY", help="also leave an untouched copy in this warehouse")


def demo(arguments: Arguments) -> None:
    """Tell what changed in a small table that Java Paimon wrote, and expire the snapshots of a copy."""
    kept = None if arguments.keep is None else demo_table(arguments.keep).location
    table = demo_table()
    exact = table.changes(columns=["_commit_snapshot", "rowkind", *table.schema.names])
    changes = Rows(exact.to_arrow(), updates=exact._updates())
    blame = table.blame("id = 1", columns=["status", "rowkind", "_old", "_new", "_commit_snapshot", "_commit_time"])
    cells, summary = blame.to_arrow(), exact.summary()
    history = table.audit_log(between=(None, None), commit_info=True).to_arrow()
    history = history.select(["_commit_snapshot", "rowkind", *table.schema.names])
    before = table.audit_log().to_arrow()
    plan = table.plan_expiry(retain_max=1, retain_min=1)
    expired = table.expire_snapshots(retain_max=1, retain_min=1)
    after = table.audit_log().to_arrow()

    facts = {
        "changes": _cells.records(changes.data),
        "blame": _cells.records(cells),
        "history": _cells.records(history),
        "audit_log": _cells.records(before),
        "plan": {"snapshots": plan.snapshots, "files": len(plan.files), "bytes": plan.bytes},
        "expired": expired,
        "audit_log_after": _cells.records(after),
        "kept": kept,
    }
    steps = [
        ("Every change to shop.orders", "table.changes()", changes.lines(colour=takes_colour(sys.stdout))),
        (
            "When did the status of order 1 change, and from what?",
            'table.blame("id = 1", columns=["status"])',
            grid(cells),
        ),
        ("How much changed in all", "table.changes().summary()", repr(summary).split("\n")),
        ("Java's audit log: each key's last change", "table.audit_log()", grid(before)),
        (
            "A preview of an expiry, which deletes nothing",
            "table.plan_expiry(retain_max=1, retain_min=1)",
            [f"snapshots {plan.snapshots} would go, with {counted(len(plan.files), 'file')} of {size(plan.bytes)}"],
        ),
        (
            "The expiry",
            "table.expire_snapshots(retain_max=1, retain_min=1)",
            [f"{counted(expired, 'snapshot')} expired"],
        ),
        ("The latest snapshot, read again", "table.audit_log()", grid(after)),
    ]
    lines = [line for title, call, shown in steps for line in (f"# {title}", f">>> {call}", *shown, "")]
    advice = "paimon_go.demo_table()" if kept is None else kept
    if arguments.json:
        _output.print_json(facts)
    else:
        # The grids have made the table's text printable, and what they add to it may be colours.
        print(*lines, sep="\n")
        _output.print_line(f"To try it yourself, there is a fresh copy: {advice}")
