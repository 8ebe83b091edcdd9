"""Call one function in this fresh process: python -m timing.worker MODULE:FUNCTION, with its arguments on stdin."""

import json
import pkgutil
import sys

result = pkgutil.resolve_name(sys.argv[1])(*json.load(sys.stdin))
print(f"\n{json.dumps(result)}")  # on a line of its own, whatever a peer has printed
