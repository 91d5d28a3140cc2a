"""The whole fault campaign of test/campaign.py: runs with an injected fault, and runs with none."""

import argparse
import re
from collections import Counter

from side_by_side import Report

import campaign  # isort: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000, help="how many of each kind")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    args, report = parser.parse_args(), Report()
    broken, false, causes = 0, 0, Counter()
    for seed in range(args.first, args.first + args.runs):
        faulty, sound = (campaign.run(seed, faulty) for faulty in (True, False))
        causes[re.sub(r"'[^']*'|-?\d[\d.e+-]*", "…", faulty.cause)[:50] or "no fault"] += 1
        for result in (faulty, sound):
            if result.broken or (result is sound and result.cause):
                print(result.case, result.cause[:110], *result.broken, sep="; ", flush=True)
        broken, false = broken + bool(faulty.broken), false + bool(sound.cause or sound.broken)
        if (seed + 1) % 1000 == 0:
            print(f"after seed {seed}: {broken} broken, {false} false", flush=True)
    for cause, count in causes.most_common():
        print(f"{count:6} {cause}")
    report.line("with a fault: promises broken in silence", broken, f"of {args.runs} runs", 0)
    report.line("with none: false faults or broken promises", false, f"of {args.runs} runs", 0)
    report.finish()


if __name__ == "__main__":
    main()
