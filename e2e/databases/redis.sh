#!/bin/sh
# A power loss can leave zeros at the end of the log, where a write was not yet synced. Redis then waits for its operator to cut them off.
for log in appendonlydir/*.manifest; do
  if [ -e "$log" ]; then echo y | redis-check-aof --fix "$log" >/dev/null; fi
done
exec redis-server --protected-mode no "$@"
