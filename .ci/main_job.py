"""Reads the demo table's audit log and expires its snapshots, with the release of paimon_go that is installed."""

import paimon_go
from paimon_go._boundary._native import call

table = paimon_go.demo_table()
before = table.audit_log().to_arrow().sort_by("id")
assert before["rowkind"].to_pylist() == ["+U", "-D", "+I", "+I"], before
assert table.expire_snapshots(retain_max=1, retain_min=1) == 5
assert table.audit_log().to_arrow().sort_by("id") == before
try:
    call("debug.read")
except paimon_go.InvalidArgument:
    pass
else:
    raise SystemExit("this build has the debug operations, which no release may have")
print(f"the main job works from {paimon_go.__file__}")
