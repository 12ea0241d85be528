#!/bin/bash
# Counts the commonest last digit of the first 2,000 squares, through pipes that fill up.
set -euo pipefail

(sleep 5 && echo late >/tmp/late) &
for ((i = 1; i <= 2000; i++)); do printf '%050d\n' $((i * i)); done >/tmp/squares
commonest=$(sed 's/^0*//' /tmp/squares | grep -o '.$' | sort | uniq -c | sort -k1,1nr -k2 | sed -n 1p | tr -s ' ')
wait
echo "$commonest, $(</tmp/late)"
[[ $commonest == " 400 1" && $SECONDS -ge 5 ]]
