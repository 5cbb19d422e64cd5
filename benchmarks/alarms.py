"""False alarms: an agent is compared with itself, on tasks that it passes about half the time."""

from itertools import product

from timing import Figure, main

from doneness.evals.statistics import false_alarm_rate


def alarms(options, _folder):
    runs, designs = options.size(2000, 20), product((3, 8, 12, 16, 20, 50, 500), (1, 2, 5))
    rate, tasks, trials = max((false_alarm_rate(*design, runs, evenness=50), *design) for design in designs)
    what = f"hard alarms in {runs:,} comparisons with no true difference, the worst of 21 designs"
    yield Figure(what, f"{rate:.1%}", f"at {tasks} tasks and k = {trials}", "5%", rate <= 0.05)


PARTS = (alarms,)

if __name__ == "__main__":
    main(PARTS)
